"""The system calls that confined code may make. Any other fails, including those that a later kernel adds."""

import ctypes
import errno
import fcntl
import os
import socket
import termios
from contextlib import suppress
from typing import Any

import pyseccomp as seccomp
from pyseccomp import ALLOW, EQ, ERRNO, MASKED_EQ, NE, NOTIFY, Arg

from .privileges import PR_SET_DUMPABLE
from .processes import Census

_ALLOWED = """
    read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 lseek sendfile copy_file_range
    open openat creat close close_range dup dup2 dup3 pipe pipe2 ftruncate fsync fdatasync flock fadvise64
    stat fstat lstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat
    getdents64 getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 link linkat
    symlink symlinkat umask chmod fchmod fchmodat
    brk mmap munmap mremap mprotect madvise msync mincore membarrier mbind get_mempolicy
    clone fork vfork execve execveat exit exit_group wait4 waitid kill tkill tgkill setpgid pidfd_open
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait sigaltstack pause
    futex set_robust_list set_tid_address rseq arch_prctl prctl restart_syscall sched_yield sched_getaffinity
    sched_getparam sched_getscheduler sched_get_priority_max sched_get_priority_min getcpu getpriority
    getpid getppid gettid getuid geteuid getgid getegid getresuid getresgid getgroups getpgid getpgrp getsid
    capget uname sysinfo getrandom getrlimit setrlimit getrusage times
    time gettimeofday clock_gettime clock_getres nanosleep clock_nanosleep alarm getitimer setitimer
    poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd eventfd2
    sendto recvfrom sendmsg recvmsg shutdown getsockname getpeername getsockopt seccomp
""".split()
_LANDLOCK = (444, 445, 446)
"""By number, since an older libseccomp has no names for them. They are the same on every architecture."""
# Landlock does not govern other ioctls, such as chattr's, or F_SETOWN, which aims SIGIO at any process.
_IOCTLS = ["TCGETS", "TIOCGWINSZ", "FIONREAD", "FIONBIO", "FIOCLEX", "FIONCLEX"]
_FCNTLS = "F_DUPFD F_DUPFD_CLOEXEC F_GETFD F_SETFD F_GETFL F_SETFL F_GETLK F_SETLK F_SETLKW".split()
_FORKS = ("clone", "fork", "vfork")
_SIGNALS = ("kill", "tkill", "tgkill")

_GOVERNS_TRUNCATION = 3
_NEW_NAMESPACES = 0x7E020000
_CONTINUE = 1
_LOW_32_BITS = 0xFFFFFFFF
"""The kernel ignores the rest of an `int` argument, so a rule that denies must ignore it too."""


def runner_filter(landlock_abi: int) -> Any:
    """Loaded once and inherited. With no `socket`, there is no network of any kind."""
    rules = seccomp.SyscallFilter(ERRNO(errno.ENOSYS))
    for call in (*_ALLOWED, *_LANDLOCK, *["truncate"] * (landlock_abi >= _GOVERNS_TRUNCATION)):
        with suppress(OSError):  # This architecture has no such call.
            rules.add_rule(ALLOW, call)
    for name in _IOCTLS:
        rules.add_rule(ALLOW, "ioctl", Arg(1, EQ, getattr(termios, name)))
    rules.add_rule(ALLOW, "ioctl", Arg(1, MASKED_EQ, 0xFF00, ord("!") << 8))  # The warden's answers.
    for name in _FCNTLS:
        rules.add_rule(ALLOW, "fcntl", Arg(1, EQ, getattr(fcntl, name)))
    rules.add_rule(ALLOW, "prlimit64", Arg(0, EQ, 0))
    rules.add_rule(ALLOW, "setpriority", Arg(0, EQ, os.PRIO_PROCESS), Arg(1, EQ, 0))
    # A datagram socket could send to any address; a connected stream cannot.
    rules.add_rule(
        ALLOW, "socketpair", Arg(0, EQ, socket.AF_UNIX), Arg(1, MASKED_EQ, 0xF, socket.SOCK_STREAM)
    )
    rules.add_rule(ERRNO(errno.EACCES), "socket")
    # Times and attributes cannot be set, but copying a file must seem to work. `touch` passes no times.
    rules.add_rule(ERRNO(0), "utimensat", Arg(2, NE, 0))
    for call in ("listxattr", "llistxattr", "flistxattr"):
        rules.add_rule(ERRNO(0), call)
    return rules


def program_filter() -> Any:
    """What the runner needs, and a program may not have."""
    rules = seccomp.SyscallFilter(ALLOW)
    for call in (*_FORKS, *_SIGNALS):
        rules.add_rule(NOTIFY, call)
    for call in ("chmod", "fchmod", "fchmodat"):
        rules.add_rule(ERRNO(0), call)  # Landlock does not govern modes, so this succeeds and does nothing.
    rules.add_rule(ERRNO(errno.EPERM), "setpgid")
    rules.add_rule(ERRNO(errno.EPERM), "seccomp")
    rules.add_rule(ERRNO(errno.EPERM), "prctl", Arg(0, MASKED_EQ, _LOW_32_BITS, PR_SET_DUMPABLE))
    # Before Linux 6.2, Landlock lets a file that is opened for reading be truncated.
    for call, flags in (("open", 1), ("openat", 2)):
        for mode in (os.O_RDONLY, os.O_ACCMODE):
            rules.add_rule(
                ERRNO(errno.EACCES), call, Arg(flags, MASKED_EQ, os.O_ACCMODE | os.O_TRUNC, mode | os.O_TRUNC)
            )
    return rules


# pyseccomp answers requests only in the process that loaded the filter.
# So these two use its own handle on libseccomp, which is why its version is capped.


def load_with_requests(rules: Any) -> int:
    rules.load()
    return int(seccomp._libseccomp.seccomp_notify_fd(rules._filter))


def answer(requests: int, group: int, most_tasks: int) -> bool:
    """Let a program fork up to its limit, and signal only its own process group."""
    request = seccomp._Notif()
    if seccomp._libseccomp.seccomp_notify_receive(requests, ctypes.byref(request)) != 0:
        return True  # The caller has died meanwhile.
    call = seccomp.resolve_syscall(seccomp.Arch.NATIVE, request.data.nr).decode()
    first = request.data.args[0]
    has_room = call in _SIGNALS or Census().tasks < most_tasks
    if call in _SIGNALS:
        error = _refusal_to_signal(ctypes.c_int(first).value, group)
    else:
        error = 0 if has_room and not (call == "clone" and first & _NEW_NAMESPACES) else errno.EAGAIN
    reply = seccomp._NotifResp(id=request.id, error=-error, flags=0 if error else _CONTINUE)
    seccomp._libseccomp.seccomp_notify_respond(requests, ctypes.byref(reply))
    return has_room


def _refusal_to_signal(target: int, group: int) -> int:
    try:
        return 0 if target in (0, -group) or (target > 0 and os.getpgid(target) == group) else errno.EPERM
    except ProcessLookupError:
        return errno.ESRCH
