"""A forked child that locks itself in, and then starts and ends as a fresh interpreter would."""

import atexit
import builtins
import gc
import importlib
import os
import resource
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import NoReturn, Protocol

from . import privileges

CHANNEL = 3

_READY = b"ready"
_OPEN_FILES = 512
_ADDRESS_SPACE_FACTOR = 4
"""Libraries reserve far more than they touch. The warden keeps the real limit; this stops one huge leap."""


class Confinement(Protocol):
    def restrict_runner(self) -> None: ...

    def restrict_program(self, folder: Path) -> int:
        """Returns the descriptor on which the program's forks and signals wait for an answer."""

    def answer(self, requests: int, group: int, most_tasks: int) -> bool:
        """Answer one request. False if it was for one task too many."""


@dataclass(frozen=True)
class Child:
    pid: int
    stdout: int
    stderr: int
    requests: int | None


def start(
    main: Callable[[], None],
    folder: Path,
    limits: dict[str, int],
    confinement: Confinement | None,
    *,
    channel: socket.socket | None,
    guarded: bool,
) -> Child:
    """A `guarded` child's memory cannot be read by the others, though they share its user."""
    (stdout, stdout_end), (stderr, stderr_end) = os.pipe(), os.pipe()
    report, reporter = socket.socketpair()
    pid = os.fork()
    if pid == 0:
        try:
            os.dup2(stdout_end, 1)
            os.dup2(stderr_end, 2)
            _settle_in(folder, limits, guarded)
            requests = [confinement.restrict_program(folder)] if confinement else []
            socket.send_fds(reporter, [_READY], requests)
            if channel:
                os.dup2(channel.detach(), CHANNEL)
            for unused in (report, reporter):
                unused.close()
            os.closerange(CHANNEL + bool(channel), _OPEN_FILES)
        except BaseException as error:
            reporter.send(repr(error).encode())
            os._exit(1)
        _live(main)
    for descriptor in (stdout_end, stderr_end, reporter.detach()):
        os.close(descriptor)
    with report:
        word, requests, _, _ = socket.recv_fds(report, 4096, 1)
    if word != _READY:
        raise OSError(f"a program could not confine itself: {word.decode()}")
    return Child(pid, stdout, stderr, requests[0] if requests else None)


def run_script(name: str) -> None:
    path = Path(name).absolute()
    main = ModuleType("__main__")
    loader = SourceFileLoader("__main__", str(path))
    vars(main).update(__file__=str(path), __builtins__=builtins, __loader__=loader, __cached__=None)
    sys.modules["__main__"], sys.argv = main, [name]
    sys.path.insert(0, str(path.parent))
    exec(compile(path.read_bytes(), name, "exec", dont_inherit=True), vars(main))


def run_module(name: str, *arguments: object) -> None:
    importlib.import_module(name).main(*arguments)


def _settle_in(folder: Path, limits: dict[str, int], guarded: bool) -> None:
    os.setpgid(0, 0)
    os.chdir(folder / "work")
    os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = str(folder / "home")
    privileges.die_with_parent()
    if not guarded:
        privileges.set_inspectable(True)
        with suppress(OSError):  # If the kernel has to kill something for memory, it should be this.
            Path("/proc/self/oom_score_adj").write_text("1000")
    for kind, most in (
        (resource.RLIMIT_DATA, limits["memory_bytes"] * _ADDRESS_SPACE_FACTOR),
        (resource.RLIMIT_FSIZE, limits["disk_bytes"]),
        (resource.RLIMIT_NOFILE, _OPEN_FILES),
        (resource.RLIMIT_CORE, 0),
    ):
        hard = resource.getrlimit(kind)[1]
        resource.setrlimit(kind, (most if hard == resource.RLIM_INFINITY else min(most, hard),) * 2)
    os.nice(5)  # The warden and the service come first.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed()  # `random` reseeds itself after a fork, and NumPy does not.


def _live(main: Callable[[], None]) -> NoReturn:
    status = 1
    try:
        warm = set(sys.modules) - {"__main__"}
        status = _status_of(main)
        _shut_down(warm)
    finally:
        os._exit(status)


def _status_of(main: Callable[[], None]) -> int:
    try:
        main()
    except SystemExit as leaving:
        if leaving.code is None or isinstance(leaving.code, int):
            return (leaving.code or 0) & 0xFF
        print(leaving.code, file=sys.stderr)
        return 1
    except BaseException as error:
        trace = error.__traceback__
        while trace and trace.tb_frame.f_code.co_filename.startswith("<_runner"):
            trace = trace.tb_next
        sys.excepthook(type(error), error.with_traceback(trace), trace)
        return 1
    return 0


def _shut_down(warm: set[str]) -> None:
    """What a program can observe of the interpreter's exit, without tearing down the warm modules."""
    threading._shutdown()  # type: ignore[attr-defined]
    atexit._run_exitfuncs()
    _flush()
    # A file that was left open is flushed when the last reference to it goes.
    here = os.getcwd()  # noqa: PTH109
    for name in sys.modules.keys() - warm:
        if name == "__main__" or str(vars(sys.modules[name]).get("__file__")).startswith(here):
            namespace = vars(sys.modules[name])
            for key in reversed([key for key in namespace if key != "__builtins__"]):
                namespace[key] = None
    gc.collect()
    _flush()


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr, sys.__stdout__):
        with suppress(Exception):
            stream.flush()  # type: ignore[union-attr]
    privileges.LIBC.fflush(None)
