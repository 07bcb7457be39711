"""Work that must be done at or after a time. It is stored with the change that calls for it, so no crash loses it."""

import math
from collections.abc import AsyncIterator

from vouchflow.storage.ports import Delete, Key, Put, Row, Table, WriteConflictError
from vouchflow.storage.scans import rows_of


class Agenda:
    def __init__(self, table: Table, kind: str) -> None:
        self._table = table
        self._partition = f"agenda:{kind}"

    def add(self, subject: str, due_at: float = 0, body: bytes = b"{}") -> Put:
        return Put(self.key(subject, due_at), body)

    def remove(self, subject: str, due_at: float = 0) -> Delete:
        return Delete(self.key(subject, due_at))

    async def due(self, now: float) -> AsyncIterator[tuple[str, Row]]:
        """Each subject that is due, with its row, earliest first."""
        async for row in rows_of(self._table, self._partition):
            if _due_at(row) > now:
                return
            yield row.key.sort.partition(":")[2], row

    async def claim(self, subject: str, row: Row, until: float, body: bytes | None = None) -> bool:
        """Take due work by putting it off: whoever dies while doing it leaves it due again at `until`."""
        try:
            await self._table.write(
                [Delete(row.key, expect=row.version), self.add(subject, until, body or row.body)]
            )
        except WriteConflictError:
            return False
        return True

    async def has_due(self, now: float) -> bool:
        return any(_due_at(row) <= now for row in await self._table.page(self._partition, limit=1))

    def key(self, subject: str, due_at: float = 0) -> Key:
        return Key(self._partition, f"{math.ceil(due_at * 1000):016}:{subject}")


def _due_at(row: Row) -> float:
    return int(row.key.sort.partition(":")[0]) / 1000
