"""What a batch has done so far, kept on disk beside its results. The results file is written from this."""

from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout

from vouchflow.base.errors import ConflictError
from vouchflow.base.jsondata import Json, JsonObject
from vouchflow.base.model import Failure, Model
from vouchflow.local.table import SqliteTable
from vouchflow.service.views import Verdict
from vouchflow.storage.ports import Delete, Key, Put
from vouchflow.storage.records import Record
from vouchflow.storage.state import ExecutionStatus

_HEADER = Key("batch", "header")
_ROWS = "rows"
_PAGE = 32


class Header(Record):
    """`basis` holds a hash of each thing that all rows share, by the words for its having changed."""

    basis: dict[str, str]
    written: list[str] = []
    """Hashes of the results file as it was last written, and the time before."""


class Result(Model):
    """One line of the results. `line` is where the row starts in its file."""

    line: int
    input: JsonObject
    other_columns: JsonObject = {}
    status: ExecutionStatus | Literal["pending", "invalid"] = "pending"
    output: Json = None
    verifications: dict[str, Verdict] = {}
    error: Failure | None = None
    cost_usd: float | None = 0.0
    is_mock: bool = False
    execution_id: str | None = None


class Order(Model):
    """Recorded before a start. Sent again after a kill, it names the same execution and starts no other."""

    idempotency_key: str
    values: JsonObject


class Entry(Record):
    """`position` counts the rows, and `digest` is a hash of this one's input."""

    position: int
    digest: str
    result: Result
    order: Order | None = None
    earlier_cost_usd: float | None = 0.0
    """What the executions that this one resumed had cost."""


def _key(position: int) -> Key:
    return Key(_ROWS, f"{position:012}")


class Journal:
    def __init__(self, table: SqliteTable) -> None:
        self._table = table

    async def header(self) -> Header | None:
        row = await self._table.get(_HEADER)
        return Header.decode(row) if row else None

    async def save_header(self, header: Header) -> None:
        await self._table.write([Put(_HEADER, header.encode())])

    async def entry(self, position: int) -> Entry | None:
        row = await self._table.get(_key(position))
        return Entry.decode(row) if row else None

    async def entries(self, start: int = 0) -> AsyncIterator[Entry]:
        after = _key(start - 1).sort if start else None
        while rows := await self._table.page(_ROWS, limit=_PAGE, after=after):
            for row in rows:
                yield Entry.decode(row)
            after = rows[-1].key.sort

    async def save(self, entries: Sequence[Entry]) -> None:
        await self._table.write([Put(_key(entry.position), entry.encode()) for entry in entries])

    async def drop_from(self, position: int) -> None:
        async for entry in self.entries(position):
            await self._table.write([Delete(_key(entry.position))])


def folder_for(results: Path) -> Path:
    return results.with_name(f"{results.name}.progress")


@contextmanager
def open_journal(results: Path, *, afresh: bool) -> Iterator[Journal]:
    folder = folder_for(results)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder / ".gitignore").write_text("*\n")
    try:
        lock = FileLock(folder / "batch.lock", mode=0o600).acquire(blocking=False)
    except Timeout:
        raise ConflictError(f"Another batch is writing {results}.") from None
    with lock:
        if afresh:
            for stale in (results, *folder.glob("journal.db*")):
                stale.unlink(missing_ok=True)
        with closing(SqliteTable(folder / "journal.db")) as table:
            yield Journal(table)
