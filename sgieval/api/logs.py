"""The service's log: one JSON object a line on standard error, with the job that it concerns and no key."""

import json
import logging
from contextvars import ContextVar
from datetime import UTC, datetime

from redis import RedisError

from sgieval.redaction import redactor
from sgieval.schemas import Grade
from sgieval.settings import Settings

subject: ContextVar[dict[str, object] | None] = ContextVar("subject", default=None)
"""Fields for every line that the running request or task causes."""

_log = logging.getLogger("sgieval.api")


def mention(job_id: str) -> None:
    if (fields := subject.get()) is not None:
        fields["job_id"] = job_id


def graded(grade: Grade) -> None:
    """Nothing of the submission is logged. An invalid row's message may quote it."""
    fields: dict[str, object] = {"status": grade.status, "cost_usd": grade.usage.cost_usd}
    if grade.error:
        fields["error"] = grade.error.code
    _log.log(logging.WARNING if grade.status == "error" else logging.INFO, "Graded", extra={"fields": fields})


def start_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Json(settings))
    handler.addFilter(_is_news)
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("sgieval").setLevel(logging.INFO)


def _is_news(record: logging.LogRecord) -> bool:
    """An outage of Redis is logged once. pydocket would repeat it several times a second."""
    error = record.exc_info and record.exc_info[1]
    is_about_redis = "Redis" in str(record.msg) or (
        isinstance(error, Exception) and ExceptionGroup("", [error]).split(RedisError)[1] is None
    )
    return not (record.name.startswith("docket") and is_about_redis)


class _Json(logging.Formatter):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._redact = redactor(settings)

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": self._redact(record.getMessage()),
            **(subject.get() or {}),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["exception"] = self._redact(self.formatException(record.exc_info))
        return json.dumps(line)
