"""The `local` backend: a warm interpreter on this machine, whose children confine themselves."""

import os
import shutil
import site
import subprocess
import sys
import tempfile
from contextlib import suppress
from typing import Any

from sgieval.tools.sandbox import bundle
from sgieval.tools.sandbox.jobs import Limits
from sgieval.tools.sandbox.runner.wire import receive, write_all

_ADVICE = "Code is never run unconfined: use SGIEVAL_SANDBOX=docker (after `make sandbox-image`) or e2b."
_PASSED_ON = ("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
"""An interpreter may not start, or may compute wrongly, without these."""
_CLOSE_SECONDS = 10


class LocalBackend:
    name = "local"
    reuses_runners = True
    retires_at_limit = False

    def __init__(self, python: str | None) -> None:
        self._python = python

    def launch(self, limits: Limits) -> "LocalRunner":
        if sys.platform != "linux":
            raise bundle.unavailable(f"The local sandbox needs Linux. {_ADVICE}")
        python = shutil.which(os.path.expanduser(self._python)) if self._python else sys.executable  # noqa: PTH111
        if python is None:
            raise bundle.unavailable(f"SGIEVAL_SANDBOX_PYTHON: there is no interpreter {self._python}.")
        runner = LocalRunner(os.path.abspath(python))  # noqa: PTH100 - Resolving links would leave its venv.
        try:
            runner.greet()
        except BaseException:
            runner.close()
            raise
        return runner


class LocalRunner:
    def __init__(self, python: str) -> None:
        self._python = python
        environment = {
            **bundle.ENVIRONMENT,
            **{name: os.environ[name] for name in _PASSED_ON if name in os.environ},
            "PATH": f"{python.rpartition('/')[0]}:/usr/bin:/bin:/usr/sbin:/sbin",
            "PYTHONUSERBASE": site.getuserbase(),
        }
        self._process = subprocess.Popen(
            bundle.command(python),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            cwd="/",
            env=environment,
            start_new_session=True,
        )
        assert self._process.stdin and self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout

    def greet(self) -> None:
        bindings = {
            **bundle.sources_of("landlock", "landlock"),
            **bundle.sources_of("pyseccomp", "pyseccomp"),
        }
        try:
            write_all(
                self._input.write, bundle.greeting({"confine": True, "root": tempfile.gettempdir()}, bindings)
            )
            bundle.await_ready(self._output.read, _ADVICE)
        except (BrokenPipeError, EOFError):
            raise bundle.unavailable(f"{self._python} did not start as Python 3.10 or later.") from None

    def exchange(self, job: bytes, seconds: float) -> dict[str, Any]:
        write_all(self._input.write, job)
        reply: dict[str, Any] = receive(self._output.read)
        return reply

    def close(self) -> None:
        """The end of its input tells the runner to kill the code and remove its folder."""
        self._input.close()
        self._output.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_CLOSE_SECONDS)
        self._process.kill()
        self._process.wait()
