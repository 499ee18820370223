"""Weighing and emptying the folders that code can write to, however it has arranged them."""

import os
import stat
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

_MAX_ENTRIES = 50_000
_BLOCK = 4096
"""Even an empty file takes room."""


def bytes_used(folders: Sequence[Path]) -> int:
    """What cannot be weighed, being too deep or too many, counts as too much."""
    total = entries = 0
    waiting = [str(folder) for folder in folders]
    while waiting:
        try:
            for entry in _list(waiting.pop()):
                with suppress(FileNotFoundError):
                    total += max(_BLOCK, entry.stat(follow_symlinks=False).st_blocks * 512)
                entries += 1
                if entry.is_dir(follow_symlinks=False):
                    if not os.access(entry.path, os.R_OK | os.X_OK):
                        Path(entry.path).chmod(stat.S_IRWXU)  # Or it could hide any amount.
                    waiting.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            return sys.maxsize
        if entries > _MAX_ENTRIES:
            return sys.maxsize
    return total


def empty(folder: Path) -> None:
    """Subfolders are moved to the top one level at a time, since a path or a recursion can be too deep."""
    waiting = [str(folder)]
    while waiting:
        current = waiting.pop()
        with suppress(OSError):
            for entry in _list(current):
                if entry.is_dir(follow_symlinks=False):
                    Path(entry.path).chmod(stat.S_IRWXU)
                    waiting.append(str(Path(entry.path).rename(folder / f".{os.urandom(8).hex()}")))
                else:
                    Path(entry.path).unlink()
            if current != str(folder):
                Path(current).rmdir()


def _list(folder: str) -> "list[os.DirEntry[str]]":
    with os.scandir(folder) as entries:
        return list(entries)
