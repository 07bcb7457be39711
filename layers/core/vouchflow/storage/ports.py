"""What a deployment must provide to store things. Both ports raise `UnavailableError` when they cannot."""

import random
from collections.abc import Mapping, Sequence
from typing import Protocol, TypeAlias

from msgspec import Struct

ABSENT = 0
"""The version of a row that does not exist, or has expired."""

LAST_CHARACTER = "\U0010ffff"
"""Sorts after every character, so a prefix followed by it closes the range of keys with that prefix."""

MOST_WRITES = 100
"""How many writes one call to `Table.write` takes."""


def new_version() -> int:
    """A version for a row being stored. It is random, so a row deleted and stored again gets another."""
    return random.getrandbits(62) + 1


class Key(Struct, frozen=True, gc=False):
    partition: str
    sort: str


class Row(Struct, frozen=True, gc=False):
    key: Key
    body: bytes
    version: int


class Put(Struct, frozen=True, gc=False):
    """Store a row. With `expect`, only over that version. `expires_at` is in epoch seconds."""

    key: Key
    body: bytes
    expect: int | None = None
    expires_at: int | None = None


class Delete(Struct, frozen=True, gc=False):
    key: Key
    expect: int | None = None


class Require(Struct, frozen=True, gc=False):
    """Change nothing, but fail the write unless this row exists."""

    key: Key


class Add(Struct, frozen=True, gc=False):
    """Add to named counters. Counters live in partitions of their own, apart from rows."""

    key: Key
    amounts: Mapping[str, int]
    expires_at: int | None = None


Write: TypeAlias = Put | Delete | Require | Add


class WriteConflictError(Exception):
    """A condition did not hold, or another writer came first. Nothing was written."""


class Table(Protocol):
    """Keyed rows. Every read sees every finished write, and no read sees an expired row."""

    inline_bytes: int
    """The largest value that is better kept in a row, which holds a few, than in a blob."""

    async def get(self, key: Key) -> Row | None: ...

    async def peek(self, key: Key) -> Row | None:
        """A guess at the row that a write made now would meet. Only base conditional writes on it.

        It may show a write that is not durable yet. It may also miss another process's write, but not after
        a conflict, or after `get` or `get_many` has read the row.
        """
        ...

    async def get_many(self, keys: Sequence[Key]) -> dict[Key, Row]:
        """The rows that exist. It first lets writes to them that `peek` may have seen become durable."""
        ...

    async def page(
        self,
        partition: str,
        *,
        limit: int,
        prefix: str = "",
        after: str | None = None,
        descending: bool = False,
    ) -> list[Row]:
        """Rows in the order of their sort keys, past `after`. Fewer than `limit` means there are no more."""
        ...

    async def write(self, writes: Sequence[Write]) -> None:
        """Durably apply all the writes, each to a different key, or none and raise `WriteConflictError`.

        `Add`s follow only a write that succeeded. They are statistics, which a crash may lose.
        """
        ...

    async def add(self, add: Add) -> dict[str, int]:
        """Add to counters, and give the new totals of those named."""
        ...

    async def counters(self, partition: str, *, start: str = "") -> dict[str, dict[str, int]]:
        """Every set of counters whose sort key is `start` or later, by sort key."""
        ...


class Blobs(Protocol):
    """Large bodies, by a key of safe path segments joined with `/`."""

    async def put(self, key: str, data: bytes) -> None: ...

    async def get(self, key: str) -> bytes | None: ...

    async def delete_folder(self, folder: str) -> None:
        """Remove every blob whose key starts with `folder/`."""
        ...

    def upload_url(self, key: str, size: int) -> str | None:
        """A short-lived URL for a PUT of exactly `size` bytes, or None if uploads go through the API."""
        ...

    def download_url(self, key: str) -> str | None:
        """A short-lived URL that serves the blob as JSON, or None if downloads go through the API."""
        ...
