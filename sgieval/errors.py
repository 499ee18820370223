"""The failures that sgieval expects, and reports without a traceback."""


class InvalidSubmission(ValueError):
    """The submission is malformed, or its reference is unusable."""

    def __init__(self, field: str | None, problem: str) -> None:
        super().__init__(f"{field}: {problem}" if field else problem)
        self.field, self.problem = field, problem


class SetupError(ValueError):
    """A setting, option or file is wrong, so that no grading can start."""


class UnscoredError(RuntimeError):
    """A response has no score, and a harness or trainer was told to stop for that."""


class LaterFormat(SetupError):
    """A store was written by a later release."""


class StoreDown(Exception):
    """The store of jobs cannot be used just now."""


class StoreFull(StoreDown):
    """It takes no new job, and still serves those that it has."""


class Outage(Exception):
    """Something that grading depends on failed. It becomes an `error`, never a score."""

    def __init__(self, code: str, message: str, *, retryable: bool, raw_reply: str | None = None) -> None:
        super().__init__(message.encode(errors="replace").decode())  # A provider may send half of an emoji.
        self.code = code
        self.retryable = retryable
        self.raw_reply = raw_reply
