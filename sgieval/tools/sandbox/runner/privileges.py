"""What a process gives up, through libc. The numbers are from prctl(2), capset(2) and unshare(2)."""

import ctypes
import os
import signal

LIBC = ctypes.CDLL(None, use_errno=True)

_PR_SET_PDEATHSIG = 1
PR_SET_DUMPABLE = 4
_PR_SET_CHILD_SUBREAPER = 36
_PR_SET_NO_NEW_PRIVS = 38
_CAPABILITY_VERSION_3 = 0x20080522
_CLONE_NEWNET = 0x40000000
_NOBODY = 65534


def drop_all() -> None:
    """No capabilities, even for root, and no way to regain any by running a program."""
    _prctl(_PR_SET_NO_NEW_PRIVS, 1)
    _check(LIBC.capset((ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0), (ctypes.c_uint32 * 6)()), "capset")


def become_nobody() -> None:
    os.setgroups([])
    os.setgid(_NOBODY)
    os.setuid(_NOBODY)


def leave_network() -> None:
    """A virtual machine's own services, such as Jupyter, would run code as root for anyone who connects."""
    _check(LIBC.unshare(_CLONE_NEWNET), "unshare")


def adopt_orphans() -> None:
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)


def die_with_parent() -> None:
    _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def set_inspectable(allowed: bool) -> None:
    """Whether other processes of the same user may trace this one, or open its memory and descriptors."""
    _prctl(PR_SET_DUMPABLE, allowed)


def _prctl(option: int, value: int) -> None:
    _check(LIBC.prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0))), "prctl")


def _check(result: int, call: str) -> None:
    if result != 0:
        raise OSError(f"{call}: {os.strerror(ctypes.get_errno())}")
