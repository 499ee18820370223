"""The `e2b` backend: a hosted virtual machine for each submission, with internet access off."""

import json
import uuid
from contextlib import suppress
from typing import Any

from sgieval.errors import Outage
from sgieval.redaction import redacted
from sgieval.settings import variable
from sgieval.tools.sandbox import bundle
from sgieval.tools.sandbox.jobs import Limits

_LIFETIME_SECONDS = 3600
"""The most that every plan allows. It bounds the bill if this process is killed."""


class E2BBackend:
    name = "e2b"
    reuses_runners = False  # An idle machine is paid for.
    retires_at_limit = False

    def __init__(self, template: str | None, python: str | None) -> None:
        self._template, self._python = template, python

    def launch(self, limits: Limits) -> "E2BRunner":
        try:
            from e2b_code_interpreter import Sandbox
        except ImportError:
            raise bundle.unavailable("The e2b sandbox needs an extra: pip install 'sgieval[e2b]'") from None
        key = variable("E2B_API_KEY")
        if not key:
            raise bundle.unavailable("The e2b sandbox needs E2B_API_KEY.")
        try:
            machine = Sandbox.create(
                self._template, timeout=_LIFETIME_SECONDS, allow_internet_access=False, api_key=key
            )
        except Exception as error:
            message = redacted(f"E2B did not start a sandbox: {error}", key)
            raise Outage("sandbox_failed", message, retryable=True) from None
        return E2BRunner(machine, self._python)


class E2BRunner:
    def __init__(self, machine: Any, python: str | None) -> None:
        self._machine, self._python = machine, python

    def exchange(self, job: bytes, seconds: float) -> dict[str, Any]:
        """The job goes in a file, since Jupyter keeps the text of every cell on disk."""
        path = f"/tmp/{uuid.uuid4().hex}"
        relay = bundle.sources_of(f"{__package__}.runner", "_runner")["_runner.relay"]
        cell = f"{relay}\nrelay({path!r}, {bundle.command(self._python or '')!r}, {bundle.ENVIRONMENT!r})"
        try:
            self._machine.files.write(
                path, bundle.greeting({"root": "/tmp", "isolate": True, "one_job": True}) + job
            )
            execution = self._machine.run_code(cell, timeout=seconds)
            if execution.error:
                return {"failure": f"{execution.error.name}: {execution.error.value}"}
            reply: dict[str, Any] = json.loads("".join(execution.logs.stdout))
        except Exception as error:
            # The runner times the code itself, so a TimeoutException here is never the code's fault.
            raise OSError(f"{type(error).__name__}: {error}") from error
        return reply

    def close(self) -> None:
        with suppress(Exception):  # Its lifetime ends it anyway.
            self._machine.kill()
