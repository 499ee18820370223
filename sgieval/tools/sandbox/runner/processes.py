"""This process's descendants: counting, weighing and killing them. It adopts orphans, so none can hide."""

import os
import re
import signal
import stat
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

_RESIDENT = re.compile(r"(?m)^(?:RssAnon|RssShmem|VmSwap):\s*(\d+)")
_PROPORTIONAL = re.compile(r"(?m)^(?:Pss_Anon|Pss_Shmem|SwapPss):\s*(\d+)")


def require_proc() -> None:
    if not Path(f"/proc/self/task/{os.getpid()}/children").exists():
        raise OSError("this kernel does not list a process's children in /proc")


class Census:
    def __init__(self) -> None:
        self.pids: list[int] = []
        self.tasks = -1  # This process is not counted.
        self._living: list[Path] = []
        """For each process, a thread that has not ended. The first may have, and then shows no memory."""
        waiting = [os.getpid()]
        while waiting:
            pid = waiting.pop()
            with suppress(OSError):
                threads = list(Path(f"/proc/{pid}/task").iterdir())
                self.tasks += len(threads)
                self._living += threads[-1:] if pid != os.getpid() else []
                children = [int(child) for thread in threads for child in _read(thread / "children").split()]
                self.pids += children
                waiting += children

    def holds_more_than(self, limit: int) -> bool:
        """Forks share most of their pages. Counting those once is slow, so it waits until it matters."""
        resident = [_kilobytes(_RESIDENT, thread / "status") for thread in self._living]
        if sum(resident) * 1024 <= limit:
            return False
        shares = (_kilobytes(_PROPORTIONAL, thread / "smaps_rollup") for thread in self._living)
        return sum(share or whole for share, whole in zip(shares, resident, strict=True)) * 1024 > limit

    def deleted_bytes(self) -> int:
        """The size of the files that are open but have no name, and so are in no folder."""
        sizes = {}
        for thread in self._living:
            with suppress(OSError):
                for descriptor in (thread / "fd").iterdir():
                    with suppress(OSError):
                        facts = descriptor.stat()
                        if stat.S_ISREG(facts.st_mode) and descriptor.readlink().name.endswith(" (deleted)"):
                            sizes[facts.st_dev, facts.st_ino] = max(facts.st_size, facts.st_blocks * 512)
        return sum(sizes.values())


def kill_descendants(groups: Sequence[int] = ()) -> dict[int, int]:
    """Returns the status of each one that was waited for."""
    for group in groups:  # A whole group dies at once, however fast it forks.
        with suppress(OSError):
            os.killpg(group, signal.SIGKILL)
    statuses = {}
    while True:
        for pid in Census().pids:
            with suppress(OSError):
                os.kill(pid, signal.SIGKILL)
        try:
            pid, status = os.waitpid(-1, os.WNOHANG)
            while pid:
                statuses[pid] = status
                pid, status = os.waitpid(-1, os.WNOHANG)
        except ChildProcessError:
            return statuses
        time.sleep(0.001)


def _kilobytes(fields: re.Pattern[str], path: Path) -> int:
    return sum(map(int, fields.findall(_read(path))))


def _read(path: Path) -> str:
    try:
        return path.read_bytes().decode(errors="replace")
    except OSError:  # It has just ended.
        return ""
