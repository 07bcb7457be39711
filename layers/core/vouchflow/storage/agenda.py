"""Work that must be done at or after a time. It is stored with the change that calls for it, so no crash loses it."""

from collections.abc import AsyncIterator

from vouchflow.storage.ports import Delete, Key, Put, Row, Table
from vouchflow.storage.scans import rows_of


class Agenda:
    def __init__(self, table: Table, kind: str) -> None:
        self._table = table
        self._partition = f"agenda:{kind}"

    def add(self, subject: str, due_at: float = 0, body: bytes = b"{}") -> Put:
        return Put(self._key(subject, due_at), body)

    def remove(self, subject: str, due_at: float = 0) -> Delete:
        return Delete(self._key(subject, due_at))

    async def due(self, now: float) -> AsyncIterator[tuple[str, Row]]:
        """Each subject that is due, with its row, earliest first."""
        async for row in rows_of(self._table, self._partition):
            due_at, _, subject = row.key.sort.partition(":")
            if float(due_at) > now:
                return
            yield subject, row

    def _key(self, subject: str, due_at: float) -> Key:
        return Key(self._partition, f"{due_at:016.3f}:{subject}")
