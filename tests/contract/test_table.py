"""What the engine relies on in a `Table`, checked on SQLite and on DynamoDB."""

import asyncio
import time
from contextlib import closing

import pytest

from vouchflow.local.table import SqliteTable
from vouchflow.storage.ports import ABSENT, MOST_WRITES, Add, Delete, Key, Put, Require, WriteConflictError
from vouchflow.storage.records import retry_on_conflict, version_of


@pytest.fixture(params=["sqlite", pytest.param("dynamodb", marks=pytest.mark.aws)])
def table(request, tmp_path):
    if request.param == "sqlite":
        with closing(SqliteTable(tmp_path / "store.db")) as table:
            yield table
    else:
        yield request.getfixturevalue("emulator").new_table()


A, B, C = (Key("letters", name) for name in "abc")


def past():
    return int(time.time()) - 5


def future():
    return int(time.time()) + 600


async def sorts(table, partition="letters", *, limit=100, **options):
    return [row.key.sort for row in await table.page(partition, limit=limit, **options)]


async def fill(table, names, partition="letters", body=b"{}", **options):
    await table.write([Put(Key(partition, name), body, **options) for name in names])


@pytest.mark.parametrize("body", [b"", b"\x00\xff", "京都".encode(), b"x" * 300_000], ids=len)
async def test_a_row_comes_back_as_it_was_stored(table, body):
    key = Key("所有者:ada", "名 #1")
    await table.write([Put(key, body)])

    row = await table.get(key)
    assert (row.key, row.body) == (key, body)
    assert row.version != ABSENT
    assert await table.peek(key) == row


async def test_a_missing_row_is_none_and_may_be_deleted(table):
    await table.write([Delete(A)])
    await table.write([Delete(A, expect=ABSENT)])
    await table.write([])

    assert await table.get(A) is None
    assert await table.get_many([]) == {}


async def test_every_write_gives_a_new_version(table):
    versions = set()
    for write in (Put(A, b"1"), Put(A, b"1"), Delete(A), Put(A, b"1")):
        await table.write([write])
        versions.add(version_of(await table.get(A)))

    assert len(versions) == 4


@pytest.mark.parametrize("others", [[], [Put(B, b"other")]], ids=["alone", "with another"])
async def test_a_write_needs_the_version_that_it_expects(table, others):
    await table.write([Put(A, b"first", expect=ABSENT)])
    first = (await table.get(A)).version
    await table.write([Put(A, b"second", expect=first)])

    stale = [Put(A, b"x", expect=first), Put(A, b"x", expect=ABSENT), Delete(A, first), Delete(A, ABSENT)]
    for write in [*stale, Put(C, b"x", expect=first), Require(C)]:
        with pytest.raises(WriteConflictError):
            await table.write([*others, write])

    assert {key: row.body for key, row in (await table.get_many([A, B, C])).items()} == {A: b"second"}
    await table.write([*others, Delete(A, expect=(await table.get(A)).version)])
    assert await table.get(A) is None


async def test_a_required_row_is_left_as_it_is(table):
    await table.write([Put(A, b"kept")])
    before = await table.get(A)

    await table.write([Require(A)])
    await table.write([Require(A), Put(B, b"new")])

    assert await table.get(A) == before
    assert (await table.get(B)).body == b"new"


async def test_an_expired_row_is_absent_for_every_purpose(table):
    await table.write([Put(A, b"old", expires_at=past()), Put(B, b"live", expires_at=future())])

    assert await table.get(A) is None
    assert list(await table.get_many([A, B])) == [B]
    assert await sorts(table) == ["b"]
    with pytest.raises(WriteConflictError):
        await table.write([Require(A)])
    with pytest.raises(WriteConflictError):
        await table.write([Put(B, b"new", expect=ABSENT)])
    await table.write([Put(A, b"new", expect=ABSENT)])
    assert (await table.get(A)).body == b"new"


async def test_a_version_read_before_its_row_expired_is_stale(table):
    expires_at = int(time.time()) + 2
    await table.write([Put(A, b"lease", expires_at=expires_at)])
    row = await table.get(A)
    await asyncio.sleep(expires_at - time.time() + 0.01)

    with pytest.raises(WriteConflictError):
        await table.write([Put(A, b"renewed", expect=row.version)])


async def test_racing_writers_lose_no_update(table):
    async def increment():
        row = await table.peek(A)
        total = b"%d" % (int(row.body if row else 0) + 1)
        await table.write([Put(A, total, expect=version_of(row)), Put(B, total)])

    await asyncio.gather(*(retry_on_conflict(increment) for _ in range(20)))

    assert [row.body for row in await table.page("letters", limit=5)] == [b"20", b"20"]


async def test_many_rows_are_read_at_once(table):
    names = [f"{number:03}" for number in range(250)]
    for at in range(0, len(names), MOST_WRITES):
        await fill(table, names[at : at + MOST_WRITES])
    keys = [Key("letters", name) for name in names]

    assert (await table.get_many([*keys, *keys[:3], A])).keys() == set(keys)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "B a a:1 a:2 a:3 b é"),
        ({"descending": True}, "é b a:3 a:2 a:1 a B"),
        ({"limit": 2}, "B a"),
        ({"limit": 2, "after": "a"}, "a:1 a:2"),
        ({"limit": 2, "after": "a:0"}, "a:1 a:2"),
        ({"limit": 2, "after": "a:3", "descending": True}, "a:2 a:1"),
        ({"prefix": "a:"}, "a:1 a:2 a:3"),
        ({"prefix": "a"}, "a a:1 a:2 a:3"),
        ({"prefix": "a:", "after": "a:1"}, "a:2 a:3"),
        ({"prefix": "a:", "after": "B"}, "a:1 a:2 a:3"),
        ({"prefix": "a:", "after": "b"}, ""),
        ({"prefix": "a:", "after": "b", "descending": True}, "a:3 a:2 a:1"),
        ({"prefix": "a:", "after": "B", "descending": True}, ""),
        ({"after": "", "limit": 1}, "B"),
        ({"after": "", "descending": True}, ""),
        ({"after": "é"}, ""),
    ],
    ids=str,
)
async def test_a_page_is_in_the_order_of_its_keys(table, options, expected):
    await fill(table, ["a:2", "é", "b", "a", "B", "a:3", "a:1"])
    await fill(table, ["a:0"], partition="others")

    assert await sorts(table, **options) == expected.split()


async def test_a_page_is_short_only_at_the_end(table):
    await fill(table, [f"a{number}" for number in range(30)], expires_at=past())
    await fill(table, [f"b{number}" for number in range(9)], body=b"x" * 300_000)

    assert await sorts(table, limit=8) == [f"b{number}" for number in range(8)]


async def test_counters_add_up(table):
    first, second = Key("counts", "01"), Key("counts", "02")

    assert await table.add(Add(first, {"calls": 2, "within:5": 1})) == {"calls": 2, "within:5": 1}
    assert await table.add(Add(first, {"calls": -1})) == {"calls": 1}
    await asyncio.gather(*(table.add(Add(second, {"pk": 10**15, "version": 1}, future())) for _ in range(10)))
    await table.add(Add(Key("counts", "03"), {"calls": 1}, expires_at=past()))

    later = {"02": {"pk": 10**16, "version": 10}}
    assert await table.counters("counts") == {"01": {"calls": 1, "within:5": 1}, **later}
    assert await table.counters("counts", start="02") == later


async def test_a_write_counts_only_if_it_succeeds(table):
    writes = [Put(A, b"once", expect=ABSENT), Add(Key("counts", "01"), {"writes": 1})]

    await table.write(writes)
    with pytest.raises(WriteConflictError):
        await table.write(writes)

    assert await table.counters("counts") == {"01": {"writes": 1}}
