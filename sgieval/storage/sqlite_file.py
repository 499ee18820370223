"""Opening one of the SQLite files in SGIEVAL_HOME."""

import sqlite3
from pathlib import Path

from sgieval.errors import LaterFormat, SetupError


def open_file(path: Path, version: int, schema: str, *, holds: str, or_else: str = "") -> sqlite3.Connection:
    """Threads may take turns on the connection, and processes may share the file."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        db = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
        (found,) = db.execute("PRAGMA user_version").fetchone()
        if found > version:
            db.close()
            raise LaterFormat(
                f"{path} has format {found}, and this sgieval reads up to {version}. "
                "Upgrade sgieval, or set SGIEVAL_HOME to another folder."
            )
        db.executescript(f"""
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = NORMAL;
            {schema};
            PRAGMA user_version = {version};
        """)
    except (OSError, sqlite3.Error) as error:
        raise SetupError(
            f"Cannot open {holds} {path}: {error}. "
            f"Set SGIEVAL_HOME to a folder that you can write to{or_else}."
        ) from error
    return db
