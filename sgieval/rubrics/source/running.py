"""What the rubrics that run code share: its files, its time limit, and packages that the sandbox lacks."""

import base64
from pathlib import PurePosixPath
from typing import Annotated

from pydantic import Field

from sgieval.errors import InvalidSubmission, Outage
from sgieval.schemas import Submission
from sgieval.tools.sandbox.jobs import Execution

Seconds = Annotated[float, Field(gt=0, le=3600)]

_TRACEBACK_CHARS = 1500
_MAX_NAME_BYTES = 255


def attached_files(submission: Submission, reserved: set[str]) -> dict[str, bytes]:
    """The attachments, by the relative path at which the code finds each."""
    files: dict[str, bytes] = {}
    taken, folders = (
        {name.rstrip("/") for name in reserved},
        {name[:-1] for name in reserved if name.endswith("/")},
    )
    for number, attachment in enumerate(submission.attachments):
        path = PurePosixPath(attachment.name.replace("\\", "/"))
        parents = {str(parent) for parent in path.parents}
        if path.is_absolute() or ".." in path.parts or not path.name or "\0" in attachment.name:
            raise InvalidSubmission(
                f"attachments.{number}.name", "should be a relative path, such as data/x.csv"
            )
        if len(str(path).encode()) > _MAX_NAME_BYTES:
            raise InvalidSubmission(f"attachments.{number}.name", f"is longer than {_MAX_NAME_BYTES} bytes")
        if str(path) in taken or parents & (taken - folders):
            raise InvalidSubmission(f"attachments.{number}.name", f"{path} is taken by another file")
        files[str(path)] = base64.b64decode(attachment.data)
        taken |= {str(path), *parents}
        folders |= parents
    return files


def missing_package(complaint: str, sandbox: str) -> Outage:
    """`complaint` is the ImportError's message."""
    advice = {
        "local": "Install it, or name an interpreter that has it in SGIEVAL_SANDBOX_PYTHON",
        "docker": "Name an image that has it in SGIEVAL_SANDBOX_IMAGE",
        "e2b": "Name a template that has it in SGIEVAL_SANDBOX_TEMPLATE",
    }[sandbox]
    message = f"The {sandbox} sandbox lacks what the task's own code imports: {complaint}. {advice}."
    return Outage("missing_package", message, retryable=False)


def traceback_of(execution: Execution) -> str:
    return execution.stderr.strip()[-_TRACEBACK_CHARS:]
