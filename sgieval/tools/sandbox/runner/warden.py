"""One job: its folder, its programs, and their limits. No code of the job runs in this process."""

import base64
import os
import select
import socket
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from .folders import bytes_used
from .processes import Census, kill_descendants
from .program import Child, Confinement, run_module, run_script, start
from .wire import receive

_POLL_SECONDS = 0.02
"""Code can take about 50 MB more memory or disk between two looks."""
_POLL_SHARE = 5
"""Looking takes at most a fifth of a core, however many files there are.

It is counted in processor time. By the clock, code that starves one look would put off the next.
"""


class Warden:
    def __init__(
        self,
        jobs: int,
        folder: Path,
        writable: Sequence[Path],
        confinement: Confinement | None,
        modules: dict[str, str],
    ) -> None:
        self._jobs, self._folder, self._writable = jobs, folder, writable
        self._confinement, self._modules = confinement, modules
        self._limits: dict[str, int] = {}
        self._deadline = 0.0

    def run(self) -> list[dict[str, Any]]:
        job = receive(partial(os.read, self._jobs))
        self._limits, self._deadline = job["limits"], time.monotonic() + job["most_seconds"]
        self._lay_out(job.pop("files"))
        if "pair" in job:
            return [self._run_pair(job["pair"])]
        executions: list[dict[str, Any]] = []
        for script in job["scripts"]:
            executions.append(
                self._watch([self._start(partial(run_script, script["name"]))], script["seconds"])
            )
            if executions[-1]["returncode"] or executions[-1]["limit"]:
                break
        return executions

    def _lay_out(self, files: dict[str, str]) -> None:
        for name, content in {"../home/": "", "./": "", **files}.items():
            path = Path(os.path.normpath(self._folder / "work" / name))
            (path if name.endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
            if not name.endswith("/"):
                path.write_bytes(base64.b64decode(content))

    def _run_pair(self, pair: dict[str, Any]) -> dict[str, Any]:
        self._modules.update(pair["modules"])
        one_end, other_end = socket.socketpair()
        with one_end:
            subject = self._start(partial(run_module, f"_pair.{pair['subject']}"), channel=one_end)
        secret = receive(partial(os.read, self._jobs))
        with other_end:
            main = partial(run_module, f"_pair.{pair['checker']}", secret)
            checker = self._start(main, channel=other_end, guarded=True)
        return self._watch([checker, subject], pair["seconds"], renewed_by=checker.stdout)

    def _start(
        self, main: Callable[[], None], channel: socket.socket | None = None, guarded: bool = False
    ) -> Child:
        return start(main, self._folder, self._limits, self._confinement, channel=channel, guarded=guarded)

    def _watch(
        self, children: Sequence[Child], seconds: float, renewed_by: int | None = None
    ) -> dict[str, Any]:
        """Wait until the first child ends or a limit is passed, and then end everything."""
        lead, started = children[0], time.monotonic()
        output = {
            descriptor: bytearray() for child in children for descriptor in (child.stdout, child.stderr)
        }
        requests = {child.requests: child for child in children if child.requests is not None}
        events = select.poll()
        for descriptor in (*output, *requests):
            events.register(descriptor, select.POLLIN)
        events.register(self._jobs, 0)  # Only to hear that the service has gone.

        deadline, next_look = started + seconds, started + _POLL_SECONDS
        limit, running, ending = None, True, False
        while running and not limit:
            # A child's output closes just before it ends. (Not every build of Python has `pidfd_open`.)
            for descriptor, event in events.poll(
                1 if ending else max(0, next_look - time.monotonic()) * 1000
            ):
                if descriptor == self._jobs:
                    raise EOFError
                if not event & select.POLLIN:
                    events.unregister(descriptor)
                    ending |= descriptor == lead.stderr
                elif descriptor in requests and self._confinement:
                    allowed = self._confinement.answer(
                        descriptor, requests[descriptor].pid, self._limits["tasks"]
                    )
                    limit = limit or (None if allowed else "processes")
                else:
                    output[descriptor] += os.read(descriptor, 2**16)
                    deadline = time.monotonic() + seconds if descriptor == renewed_by else deadline
            running = os.waitid(os.P_PID, lead.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None
            now = time.monotonic()
            if sum(map(len, output.values())) > self._limits["output_bytes"]:
                limit = "output"
            elif running and now > min(deadline, self._deadline):
                limit = limit or self._passed_limit() or "time"
            elif not limit and (now >= next_look or not running):
                before = time.process_time()
                limit = self._passed_limit()
                effort = time.process_time() - before
                next_look = time.monotonic() + max(_POLL_SECONDS, _POLL_SHARE * effort)

        elapsed = time.monotonic() - started
        status = kill_descendants([child.pid for child in children])[lead.pid]
        texts = {descriptor: self._drain(descriptor, data) for descriptor, data in output.items()}
        for descriptor in requests:
            os.close(descriptor)
        return {
            "returncode": os.waitstatus_to_exitcode(status),
            "stdout": texts[lead.stdout],
            "stderr": texts[lead.stderr],
            "seconds": elapsed,
            "limit": limit,
        }

    def _passed_limit(self) -> str | None:
        census = Census()
        if census.tasks > self._limits["tasks"]:
            return "processes"
        if census.holds_more_than(self._limits["memory_bytes"]):
            return "memory"
        if bytes_used(self._writable) + census.deleted_bytes() >= self._limits["disk_bytes"]:
            return "disk"
        return None

    def _drain(self, descriptor: int, data: bytearray) -> str:
        with os.fdopen(descriptor, "rb") as rest:
            return (data + rest.read())[: self._limits["output_bytes"]].decode(errors="replace")
