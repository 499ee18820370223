"""What a sandbox is asked to run, and what comes back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

Limit = Literal["time", "output", "processes", "memory", "disk", "tampering"]

MAX_JOB_SECONDS = 3 * 3600
"""However a job's own clocks are set or restarted, it ends by then."""

_LIMITS: dict[Limit, str] = {
    "time": "ran out of time",
    "output": "printed more than the output limit",
    "processes": "started too many processes or threads",
    "memory": "used more than the memory limit",
    "disk": "wrote more than the disk limit",
    "tampering": "killed or stopped the process that watched it",
}


@dataclass(frozen=True, kw_only=True)
class Limits:
    memory_bytes: int
    disk_bytes: int
    output_bytes: int = 8 * 2**20
    tasks: int = 128
    """Processes and threads together."""


@dataclass(frozen=True)
class Script:
    """A file of the job, run as `python NAME` would run it."""

    name: str
    seconds: float


@dataclass(frozen=True, kw_only=True)
class Pair:
    """Two processes joined by a socket on descriptor 3, each running `main()` of a module of `package`.

    The checker alone is given `secret`, and only after the subject has started, so that the secret is never
    on disk or in the subject's memory. Each time the checker prints, the clock restarts.
    """

    package: str
    subject: str
    checker: str
    secret: object
    seconds: float


@dataclass(frozen=True, kw_only=True)
class Job:
    """Steps that run in turn in one new folder, up to the first that fails."""

    steps: Sequence[Script] | Pair
    files: Mapping[str, bytes] = field(default_factory=dict)
    """By relative path. One that ends in a slash is an empty folder."""


@dataclass(frozen=True, kw_only=True)
class Execution:
    """How a script, or the checker of a pair, ended."""

    returncode: int
    """Negative for a signal, as when a limit ended it."""
    stdout: str
    stderr: str
    seconds: float
    limit: Limit | None

    @property
    def succeeded(self) -> bool:
        return self.returncode == 0 and self.limit is None

    @property
    def ending(self) -> str:
        if self.limit:
            return _LIMITS[self.limit]
        return (
            f"exited with status {self.returncode}"
            if self.returncode >= 0
            else f"died of signal {-self.returncode}"
        )
