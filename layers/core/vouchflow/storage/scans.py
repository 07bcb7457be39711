"""Walking a whole partition, a page at a time."""

from collections.abc import AsyncIterator, Sequence

from vouchflow.storage.ports import MOST_WRITES, Delete, Key, Row, Table


async def rows_of(table: Table, partition: str, prefix: str = "") -> AsyncIterator[Row]:
    after = None
    while True:
        rows = await table.page(partition, prefix=prefix, after=after, limit=MOST_WRITES)
        for row in rows:
            yield row
        if len(rows) < MOST_WRITES:
            return
        after = rows[-1].key.sort


async def delete_keys(table: Table, keys: Sequence[Key]) -> None:
    for first in range(0, len(keys), MOST_WRITES):
        await table.write([Delete(key) for key in keys[first : first + MOST_WRITES]])


async def delete_partition(table: Table, partition: str) -> None:
    while rows := await table.page(partition, limit=MOST_WRITES):
        await delete_keys(table, [row.key for row in rows])
