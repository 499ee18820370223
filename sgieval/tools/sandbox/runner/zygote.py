"""The warm interpreter. It forks a warden for each job, and cleans up after it."""

import gc
import importlib
import os
import signal
import tempfile
import traceback
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from . import privileges
from .folders import empty
from .processes import kill_descendants, require_proc
from .program import Confinement
from .warden import Warden
from .wire import pack, write_all

_PRELOADED = ["numpy", "numpy.random", "scipy", "pandas"]
_PRELOADED_IF_REUSED = [
    *(
        f"scipy.{name}"
        for name in ("fft", "integrate", "interpolate", "linalg", "optimize", "signal", "stats")
    ),
    "pytest",
]
"""Worth their start-up time only where the interpreter serves many submissions."""
_INPUT_ENDED = 3


def serve(options: dict[str, Any], modules: dict[str, str]) -> NoReturn:
    # Nothing that an import prints may be taken for a message.
    jobs, replies = os.dup(0), os.dup(1)
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1):
        os.dup2(nothing, descriptor)
    send = partial(_send, replies)
    try:
        confinement = _prepare(options)
    except Exception as error:
        send({"failure": f"The sandbox cannot confine code here: {error}"})
        os._exit(1)
    send({"ready": True})

    scratch = [Path(name) for name in options.get("scratch", ())]
    status, pristine = 0, _shared_state(scratch)
    while status == 0 and _shared_state(scratch) == pristine:
        folder = Path(tempfile.mkdtemp(prefix="sgieval-", dir=options["root"]))
        pid = os.fork()
        if pid == 0:
            _ward(Warden(jobs, folder, scratch or [folder], confinement, modules), replies)
        status = os.waitpid(pid, os.WUNTRACED)[1]
        kill_descendants()
        if not os.WIFEXITED(status):
            # Only code that shares its user can do this. Where it is confined, something else did.
            ending = {"returncode": -9, "stdout": "", "stderr": "", "seconds": 0, "limit": "tampering"}
            send({"failure": "its warden was killed"} if confinement else {"executions": [ending]})
        for place in scratch or [folder]:
            empty(place)
        with suppress(OSError):
            folder.rmdir()
    os._exit(0)


def _shared_state(scratch: list[Path]) -> object:
    """In a container, what else one job could change for the next. If it does, the container retires."""
    if not scratch:
        return None
    tables = [Path("/proc/self/limits"), *Path("/proc/sysvipc").glob("*")]
    entries = [entry for folder in (*scratch, Path("/dev/mqueue")) for entry in folder.glob("*")]
    scheduling = os.getpriority(os.PRIO_PROCESS, 0), os.sched_getaffinity(0), os.sched_getscheduler(0)
    return [table.read_text() for table in tables], entries, scheduling


def _prepare(options: dict[str, Any]) -> Confinement | None:
    require_proc()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # A container's first process then ignores it.
    if options.get("isolate"):
        privileges.leave_network()
        privileges.become_nobody()
    confinement = None
    if options.get("confine"):
        from .confinement import Confined

        confinement = Confined()
    for name in _PRELOADED + ([] if options.get("one_job") else _PRELOADED_IF_REUSED):
        with suppress(Exception):  # A program that needs it will meet the same error.
            importlib.import_module(name)
    privileges.drop_all()
    privileges.adopt_orphans()
    privileges.set_inspectable(False)
    if confinement:
        confinement.restrict_runner()
    gc.collect()
    gc.freeze()  # Otherwise each child's collector would touch, and so copy, every page.
    return confinement


def _ward(warden: Warden, replies: int) -> NoReturn:
    status = 0
    try:
        privileges.adopt_orphans()
        _send(replies, {"executions": warden.run()})
    except EOFError:
        status = _INPUT_ENDED
    except BaseException as error:
        status = 1
        kill_descendants()
        _send(replies, {"failure": "".join(traceback.format_exception_only(error)).strip()})
    finally:
        os._exit(status)


def _send(descriptor: int, message: object) -> None:
    with suppress(BrokenPipeError):
        write_all(partial(os.write, descriptor), pack(message))
