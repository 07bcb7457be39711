"""Pages of a list, newest first. A cursor is the id of the last record given."""

from collections.abc import Iterable
from typing import NamedTuple

from vouchflow.base import limits
from vouchflow.base.errors import InvalidError
from vouchflow.base.ids import is_id
from vouchflow.storage.ports import Row, Table

MOST_PER_PAGE = 100
MOST_OFFSET = 10_000


class PageRequest(NamedTuple):
    limit: int = 50
    cursor: str | None = None
    offset: int = 0


class Slice(NamedTuple):
    rows: list[Row]
    next_cursor: str | None

    @property
    def ids(self) -> list[str]:
        return [row.key.sort for row in self.rows]

    def fitting(self, sizes: Iterable[int]) -> "Slice":
        """Cut short where the records, of these sizes, would make the reply too large."""
        total = 0
        for count, size in enumerate(sizes):
            total += size
            if count and total > limits.REPLY_BYTES // 2:
                return Slice(self.rows[:count], self.rows[count - 1].key.sort)
        return self


async def read_slice(table: Table, listing: str, kind: str, page: PageRequest) -> Slice:
    """`listing` is a partition whose sort keys are ids of one `kind`."""
    rows = await read_rows(table, listing, kind, page)
    end = page.offset + page.limit
    return Slice(rows[page.offset : end], rows[end - 1].key.sort if len(rows) > end else None)


async def read_rows(table: Table, listing: str, kind: str, page: PageRequest) -> list[Row]:
    """The rows that the page skips, its own, and one more if there is one."""
    if not (1 <= page.limit <= MOST_PER_PAGE and 0 <= page.offset <= MOST_OFFSET):
        raise InvalidError(
            f"A page takes a limit of 1 to {MOST_PER_PAGE}, and an offset of 0 to {MOST_OFFSET}."
        )
    if page.cursor is not None and not is_id(page.cursor, kind):
        raise InvalidError("The cursor is not one that this list gave.", code="invalid_cursor")
    return await table.page(listing, after=page.cursor, limit=page.offset + page.limit + 1, descending=True)
