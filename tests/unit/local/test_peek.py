"""`peek` starts from what this process last stored, which another process may since have replaced."""

from contextlib import closing

import pytest

from vouchflow.local.table import SqliteTable
from vouchflow.storage.ports import ABSENT, Delete, Key, Put, WriteConflictError

KEY = Key("letters", "a")


@pytest.fixture
async def table(tmp_path):
    with closing(SqliteTable(tmp_path / "store.db")) as table:
        await table.write([Put(KEY, b"ours", expect=ABSENT)])
        yield table


@pytest.fixture
async def overtaken(table, tmp_path):
    with closing(SqliteTable(tmp_path / "store.db")) as other:
        await other.write([Put(KEY, b"theirs")])
    return table


async def test_a_write_based_on_an_old_row_is_refused_and_the_next_try_is_not(overtaken):
    old = await overtaken.peek(KEY)
    with pytest.raises(WriteConflictError):
        await overtaken.write([Put(KEY, b"lost", expect=old.version)])

    new = await overtaken.peek(KEY)
    await overtaken.write([Put(KEY, new.body + b" and ours", expect=new.version)])
    assert (await overtaken.get(KEY)).body == b"theirs and ours"


@pytest.mark.parametrize("read", [lambda table: table.get(KEY), lambda table: table.get_many([KEY])])
async def test_it_is_never_behind_a_read(overtaken, read):
    await read(overtaken)

    assert (await overtaken.peek(KEY)).body == b"theirs"


@pytest.mark.parametrize("write", [Put(KEY, b"later"), Put(KEY, b"expired", expires_at=1), Delete(KEY)])
async def test_it_is_never_behind_its_own_process(table, write):
    await table.write([write])

    assert await table.peek(KEY) == await table.get(KEY)
