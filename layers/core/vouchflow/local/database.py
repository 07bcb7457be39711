"""The SQLite file: how it is opened, and what its failures mean to a person."""

import sqlite3
from pathlib import Path

from filelock import FileLock

from vouchflow.base.errors import UnavailableError

_LAYOUT_VERSION = 1
_LAYOUT = f"""
    BEGIN IMMEDIATE;
    CREATE TABLE rows (
        partition TEXT NOT NULL, sort TEXT NOT NULL, version INTEGER NOT NULL, expires_at INTEGER,
        body BLOB NOT NULL, PRIMARY KEY (partition, sort)
    );
    CREATE TABLE counters (
        partition TEXT NOT NULL, sort TEXT NOT NULL, name TEXT NOT NULL, expires_at INTEGER,
        total INTEGER NOT NULL, PRIMARY KEY (partition, sort, name)
    ) WITHOUT ROWID;
    CREATE INDEX rows_by_expiry ON rows (expires_at) WHERE expires_at IS NOT NULL;
    CREATE INDEX counters_by_expiry ON counters (expires_at) WHERE expires_at IS NOT NULL;
    PRAGMA user_version = {_LAYOUT_VERSION};
    COMMIT;
"""


def connect(path: Path) -> sqlite3.Connection:
    """Open the store, creating it if need be. The connection never waits for a lock: its caller does."""
    try:
        # Switching to WAL ignores the busy timeout, so processes that start together take turns.
        with FileLock(path.with_suffix(".lock"), mode=0o600):
            # Closing any handle on an open database would drop this process's locks on it.
            if not path.exists():
                path.touch(mode=0o600)
            connection = sqlite3.connect(path, isolation_level=None, timeout=30)
            try:
                _prepare(connection, path)
            except BaseException:
                connection.close()
                raise
    except (sqlite3.Error, OSError) as error:
        raise explain(error, path) from error
    return connection


def _prepare(connection: sqlite3.Connection, path: Path) -> None:
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version > _LAYOUT_VERSION:
        raise UnavailableError(
            f"{path} was written by a newer release of Vouchflow. Upgrade to open it.", code="store_too_new"
        )
    connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;")
    if version == 0:
        connection.executescript(_LAYOUT)
    connection.execute("PRAGMA busy_timeout = 0")


def is_busy(error: sqlite3.Error) -> bool:
    return _primary_code(error) == sqlite3.SQLITE_BUSY


def explain(error: sqlite3.Error | OSError, path: Path) -> UnavailableError:
    code = _primary_code(error)
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        return UnavailableError(
            f"The store {path} is damaged ({error}). Restore a backup, or move it aside to start afresh.",
            code="store_corrupt",
        )
    if code == sqlite3.SQLITE_BUSY:
        return UnavailableError(f"Another process keeps the store {path} locked.", code="store_busy")
    return UnavailableError(
        f"Cannot use {path}: {error}. Check that its disk has free space and can be written to.",
        code="store_unavailable",
    )


def _primary_code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
