"""The `local` backend's walls: Landlock for files, and seccomp for all that Landlock leaves open."""

import ctypes
import os
import site
import sys
from pathlib import Path

import landlock
from landlock import FSAccess

from . import semaphores, syscalls

# Not all of /usr or /etc: services are installed in /usr/src/app, and keep their secrets in /etc.
_SYSTEM = """
    /bin /lib /lib32 /lib64 /usr/bin /usr/lib /usr/lib32 /usr/lib64 /usr/libexec /usr/local/lib /usr/share
    /etc/fonts /etc/ld.so.cache /etc/localtime /etc/mime.types /etc/os-release
    /dev/random /dev/urandom /dev/zero /proc/cpuinfo /proc/meminfo /sys/devices/system/cpu
""".split()
_OF_A_PREFIX = ["bin", "lib", "lib64", "share", "pyvenv.cfg"]


class Confined:
    def __init__(self) -> None:
        ctypes.set_errno(0)  # The binding takes any value left here for a failure of its own call.
        try:
            self._abi = landlock.landlock_abi_version()
        except OSError as error:
            raise OSError(f"Landlock is missing or switched off in this kernel ({error.strerror})") from None
        prefixes = {sys.prefix, sys.base_prefix, sys.exec_prefix, sys.base_exec_prefix}
        places = [
            *_SYSTEM,
            *site.getsitepackages(),
            *(f"{p}/{name}" for p in prefixes for name in _OF_A_PREFIX),
        ]
        places += [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
        self._readable = [Path(place) for place in places if Path(place).exists()]
        # An editable install puts a project's folder on the path, with its .env and its answer keys.
        sys.path[:] = [
            entry for entry in sys.path if any(Path(entry).is_relative_to(p) for p in self._readable)
        ]
        self._program_filter = syscalls.program_filter()
        semaphores.install()

    def restrict_runner(self) -> None:
        syscalls.runner_filter(self._abi).load()

    def restrict_program(self, folder: Path) -> int:
        ctypes.set_errno(0)
        rules = landlock.Ruleset()
        read = FSAccess.READ_FILE | FSAccess.EXECUTE
        for path in [*self._readable, Path("/proc/self")]:
            rules.allow(path, rules=read | FSAccess.READ_DIR if path.is_dir() else read)
        rules.allow(os.devnull, rules=FSAccess.all_file())
        rules.allow(folder, rules=FSAccess.all() & ~(FSAccess.MAKE_CHAR | FSAccess.MAKE_BLOCK))
        rules.apply()
        return syscalls.load_with_requests(self._program_filter)

    def answer(self, requests: int, group: int, most_tasks: int) -> bool:
        return syscalls.answer(requests, group, most_tasks)
