"""The `sgieval` command in a fork of a process that has its imports, which take longer than most tests."""

import multiprocessing
import os
import subprocess
from pathlib import Path

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    [
        "sgieval.cli.main",
        "sgieval.api.processes",
        "sgieval.judge.graph",
        "langchain_openai",
        "genai_prices",
        "pint",
    ]
)


class Fork:
    """As much of `subprocess.Popen` as the tests use."""

    def __init__(self, arguments, log):
        self._child = _CONTEXT.Process(target=_run, args=(arguments, log, dict(os.environ)))
        self._child.start()
        self.pid = self._child.pid

    def poll(self):
        return self._child.exitcode

    def wait(self, timeout=None):
        self._child.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired("sgieval", timeout)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)


def _run(arguments, log, variables):
    from sgieval.cli.main import app

    os.environ.clear()
    os.environ.update(variables)
    with Path(log).open("ab") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    app(arguments)
