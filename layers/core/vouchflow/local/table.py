"""`Table` on SQLite.

Writes made in one turn of the event loop share one transaction and one sync. The transaction is opened and
committed without a pause, so no other process ever waits on this one's loop.
"""

import asyncio
import random
import sqlite3
import time
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

from msgspec import Struct

from vouchflow.base.limits import KIB
from vouchflow.local import database
from vouchflow.storage.ports import (
    ABSENT,
    LAST_CHARACTER,
    Add,
    Delete,
    Key,
    Put,
    Require,
    Row,
    Write,
    WriteConflictError,
    new_version,
)

_LOCK_WAIT_SECONDS = 30
_TIDY_EVERY_SECONDS = 60
_MOST_SWAPPED_ROWS = 500

_LIVE = "(expires_at IS NULL OR expires_at > ?)"
_GET = f"SELECT body, version FROM rows WHERE partition = ? AND sort = ? AND {_LIVE}"
_VERSION = f"SELECT version FROM rows WHERE partition = ? AND sort = ? AND {_LIVE}"
_PAGE = f"SELECT sort, body, version FROM rows WHERE partition = ? AND sort >= ? AND sort < ? AND {_LIVE}"
_COUNTERS = (
    f"SELECT sort, name, total FROM counters WHERE partition = ? AND sort >= ? AND sort < ? AND {_LIVE}"
)
# Python binds None many times slower than a number, so 0 stands for no expiry.
_PUT = """INSERT INTO rows VALUES (?, ?, ?, nullif(?, 0), ?) ON CONFLICT DO UPDATE
          SET version = excluded.version, expires_at = excluded.expires_at, body = excluded.body"""
_DELETE = "DELETE FROM rows WHERE partition = ? AND sort = ?"
_ADD = """INSERT INTO counters VALUES (?, ?, ?, nullif(?, 0), ?) ON CONFLICT DO UPDATE
          SET total = total + excluded.total"""
_TOTALS = "SELECT name, total FROM counters WHERE partition = ? AND sort = ?"

_Changes: TypeAlias = dict[Key, tuple[Put | Delete, int]]
"""The last change to each row in a commit, with the version that it leaves."""
_Amounts: TypeAlias = defaultdict[tuple[Key, str, int], int]
"""What a commit adds, by key, name and expiry."""


@cache
def _get_many(count: int) -> str:
    return f"SELECT sort, body, version FROM rows WHERE partition = ? AND sort IN ({','.join('?' * count)}) AND {_LIVE}"


class _Batch(Struct, gc=False):
    """One call to `write`. Its rows get `version`, and `totals` receives the counters that it added to."""

    writes: Sequence[Write]
    version: int
    totals: dict[str, int] | None
    done: asyncio.Future[None]


class SqliteTable:
    # A file costs two more syncs. But whoever watches an execution reads its rows whole, again and again.
    inline_bytes = 64 * KIB

    def __init__(self, path: Path) -> None:
        self._path = path
        self._connection = database.connect(path)
        self._queue: list[_Batch] = []
        self._queued_rows: dict[Key, Row | None] = {}
        self._swapped_rows: dict[Key, Row] = {}
        """What conditional writes have lately stored. The next write to such a row starts from there."""
        self._locked_out_since: float | None = None
        self._tidied_at = 0.0

    def close(self) -> None:
        self._connection.close()

    async def get(self, key: Key) -> Row | None:
        self._swapped_rows.pop(key, None)
        found = await self._select(_GET, (key.partition, key.sort, time.time()))
        return Row(key, *found[0]) if found else None

    async def peek(self, key: Key) -> Row | None:
        if key in self._queued_rows:
            return self._queued_rows[key]
        return self._swapped_rows.get(key) or await self.get(key)

    async def get_many(self, keys: Sequence[Key]) -> dict[Key, Row]:
        if not self._queued_rows.keys().isdisjoint(keys):
            await self._enqueue(())
        sorts: dict[str, list[str]] = {}
        for key in keys:
            self._swapped_rows.pop(key, None)
            sorts.setdefault(key.partition, []).append(key.sort)
        found = {}
        for partition, wanted in sorts.items():
            for sort, body, version in await self._select(
                _get_many(len(wanted)), (partition, *wanted, time.time())
            ):
                key = Key(partition, sort)
                found[key] = Row(key, body, version)
        return found

    async def page(
        self,
        partition: str,
        *,
        limit: int,
        prefix: str = "",
        after: str | None = None,
        descending: bool = False,
    ) -> list[Row]:
        first, end = prefix, prefix + LAST_CHARACTER
        if after is not None and descending:
            end = min(end, after)
        elif after is not None:
            first = max(first, after + "\x01")
        query = f"{_PAGE} ORDER BY sort {'DESC' if descending else 'ASC'} LIMIT ?"
        found = await self._select(query, (partition, first, end, time.time(), limit))
        return [Row(Key(partition, sort), body, version) for sort, body, version in found]

    async def write(self, writes: Sequence[Write]) -> None:
        await self._enqueue(writes)

    async def add(self, add: Add) -> dict[str, int]:
        totals: dict[str, int] = {}
        await self._enqueue([add], totals)
        return totals

    async def counters(self, partition: str, *, start: str = "") -> dict[str, dict[str, int]]:
        found: dict[str, dict[str, int]] = {}
        for sort, name, total in await self._select(
            _COUNTERS, (partition, start, LAST_CHARACTER, time.time())
        ):
            found.setdefault(sort, {})[name] = total
        return found

    async def _select(self, query: str, parameters: Sequence[object]) -> list[Any]:
        waited = 0.0
        while True:
            try:
                return self._connection.execute(query, parameters).fetchall()
            except sqlite3.Error as error:
                # A reader is only locked out while another process recovers or removes the log.
                if not database.is_busy(error) or waited > _LOCK_WAIT_SECONDS:
                    raise database.explain(error, self._path) from error
            await asyncio.sleep(0.01)
            waited += 0.01

    def _enqueue(self, writes: Sequence[Write], totals: dict[str, int] | None = None) -> asyncio.Future[None]:
        loop = asyncio.get_running_loop()
        batch = _Batch(writes, new_version(), totals, loop.create_future())
        if not self._queue:
            loop.call_soon(self._flush)
        self._queue.append(batch)
        for write in writes:
            if isinstance(write, Put):
                self._queued_rows[write.key] = Row(write.key, write.body, batch.version)
            elif isinstance(write, Delete):
                self._queued_rows[write.key] = None
        return batch.done

    def _flush(self) -> None:
        outcomes: Sequence[Exception | None]
        try:
            with self._connection:
                self._connection.execute("BEGIN IMMEDIATE")
                outcomes = self._apply(self._queue)
        except sqlite3.Error as error:
            if database.is_busy(error) and self._may_wait_for_lock():
                asyncio.get_running_loop().call_later(random.uniform(0, 0.002), self._flush)
                return
            outcomes = [database.explain(error, self._path) for _ in self._queue]
        except Exception as error:
            # Raised in a callback, it would leave every writer waiting for ever.
            outcomes = [error] * len(self._queue)
        if any(outcomes) or len(self._swapped_rows) > _MOST_SWAPPED_ROWS:
            self._swapped_rows.clear()
        for batch, outcome in zip(self._queue, outcomes, strict=True):
            if batch.done.cancelled():
                continue
            if outcome:
                batch.done.set_exception(outcome)
            else:
                batch.done.set_result(None)
        self._queue, self._queued_rows, self._locked_out_since = [], {}, None

    def _may_wait_for_lock(self) -> bool:
        self._locked_out_since = self._locked_out_since or time.monotonic()
        return time.monotonic() - self._locked_out_since < _LOCK_WAIT_SECONDS

    def _apply(self, batches: Sequence[_Batch]) -> list[WriteConflictError | None]:
        """Apply each batch whose conditions hold. A row that several of them change is stored once."""
        now = time.time()
        changes: _Changes = {}
        amounts: _Amounts = defaultdict(int)
        outcomes: list[WriteConflictError | None] = []
        for batch in batches:
            writes, version, totals = batch.writes, batch.version, batch.totals
            if not self._holds(writes, changes, now):
                outcomes.append(WriteConflictError())
                continue
            outcomes.append(None)
            for write in writes:
                if isinstance(write, Put):
                    changes[write.key] = write, version
                elif isinstance(write, Delete):
                    changes[write.key] = write, ABSENT
                elif isinstance(write, Add):
                    key, expires_at = write.key, write.expires_at or 0
                    for name, amount in write.amounts.items():
                        amounts[key, name, expires_at] += amount
                    if totals is not None:
                        stored = dict(self._connection.execute(_TOTALS, (key.partition, key.sort)))
                        for name in write.amounts:
                            totals[name] = stored.get(name, 0) + amounts[key, name, expires_at]
        self._store(changes, amounts)
        self._tidy(now)
        return outcomes

    def _holds(self, writes: Sequence[Write], changes: _Changes, now: float) -> bool:
        for write in writes:
            if isinstance(write, Require):
                if self._version(write.key, changes, now) == ABSENT:
                    return False
            elif (
                not isinstance(write, Add)
                and write.expect is not None
                and self._version(write.key, changes, now) != write.expect
            ):
                return False
        return True

    def _version(self, key: Key, changes: _Changes, now: float) -> int:
        if key in changes:
            return changes[key][1]
        found = self._connection.execute(_VERSION, (key.partition, key.sort, now)).fetchone()
        return found[0] if found else ABSENT

    def _store(self, changes: _Changes, amounts: _Amounts) -> None:
        puts, deletions = [], []
        for key, (change, version) in changes.items():
            self._swapped_rows.pop(key, None)
            if isinstance(change, Delete):
                deletions.append((key.partition, key.sort))
                continue
            # As with None, binding `bytes` is slow.
            puts.append((key.partition, key.sort, version, change.expires_at or 0, bytearray(change.body)))
            if change.expect is not None and change.expires_at is None:
                self._swapped_rows[key] = Row(key, change.body, version)
        additions = [
            (key.partition, key.sort, name, expires_at, amount)
            for (key, name, expires_at), amount in amounts.items()
        ]
        for statement, rows in (_PUT, puts), (_DELETE, deletions), (_ADD, additions):
            if rows:
                self._connection.executemany(statement, rows)

    def _tidy(self, now: float) -> None:
        if now - self._tidied_at > _TIDY_EVERY_SECONDS:
            self._tidied_at = now
            self._connection.execute("DELETE FROM rows WHERE expires_at <= ?", (now,))
            self._connection.execute("DELETE FROM counters WHERE expires_at <= ?", (now,))
