"""Locks for `multiprocessing` that need no /dev/shm, which every process on the machine shares."""

import importlib
import os
import select
import threading
import time

_RECURSIVE = 0


def install() -> None:
    vars(importlib.import_module("_multiprocessing"))["SemLock"] = _EventLock
    importlib.import_module("multiprocessing.heap").Arena._dir_candidates = []  # Shared arrays go in TMPDIR.
    os.environ["JOBLIB_MULTIPROCESSING"] = "0"  # Its workers are not forks, so it has to work serially.


class _EventLock:
    """`_multiprocessing.SemLock` on an eventfd, which forked children inherit."""

    SEM_VALUE_MAX = 2**31 - 1

    def __init__(self, kind: int, value: int, maxvalue: int, name: str, unlink: bool) -> None:
        self.kind, self.maxvalue, self.name = kind, maxvalue, None
        self.handle = os.eventfd(value, os.EFD_SEMAPHORE | os.EFD_NONBLOCK | os.EFD_CLOEXEC)
        self._held, self._owner = 0, 0

    def acquire(self, block: bool = True, timeout: float | None = None) -> bool:
        deadline = None if timeout is None else time.monotonic() + timeout
        while not (self.kind == _RECURSIVE and self._is_mine()):
            try:
                os.eventfd_read(self.handle)
                break
            except BlockingIOError:
                left = None if deadline is None else deadline - time.monotonic()
                if not block or (left is not None and left <= 0):
                    return False
                select.select([self.handle], [], [], left)
        self._held, self._owner = self._held + 1, threading.get_ident()
        return True

    def release(self) -> None:
        self._held -= 1
        if self.kind != _RECURSIVE or self._held == 0:
            os.eventfd_write(self.handle, 1)

    __enter__ = acquire

    def __exit__(self, *_: object) -> None:
        self.release()

    def __del__(self) -> None:
        os.close(self.handle)

    def _count(self) -> int:
        return self._held

    def _is_mine(self) -> bool:
        return self._held > 0 and self._owner == threading.get_ident()

    def _is_zero(self) -> bool:
        return not select.select([self.handle], [], [], 0)[0]

    def _after_fork(self) -> None:
        self._held = 0
