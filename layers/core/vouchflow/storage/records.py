"""Typed records in rows, and the compare-and-swap loop that every shared record is changed in."""

import asyncio
import logging
import random
import time
from collections.abc import Awaitable, Callable, Iterable
from typing import Self, TypeVar

import msgspec

from vouchflow.base import jsondata
from vouchflow.base.errors import UnavailableError
from vouchflow.base.model import Model
from vouchflow.storage.ports import ABSENT, Delete, Row, Write, WriteConflictError

_T = TypeVar("_T")
_log = logging.getLogger(__name__)

_MOST_TRIES = 40
_LONGEST_PAUSE_SECONDS = 1.0


class Record(msgspec.Struct, rename="camel", gc=False):
    """A stored shape. Changing one changes the store's format: see `vouchflow.storage.format`.

    Every step reads and writes several, so they are msgspec's, at a fraction of the cost of a pydantic model.
    None may lead back to itself, as the garbage collector is spared them.
    """

    def encode(self) -> bytes:
        return jsondata.encode(self)

    @classmethod
    def decode(cls, row: Row) -> Self:
        try:
            return msgspec.json.decode(row.body, type=cls, dec_hook=_read_model)
        except ValueError as error:
            raise UnavailableError(
                f"The stored record {row.key.partition} {row.key.sort} is damaged.", code="store_corrupt"
            ) from error

    @classmethod
    def from_json(cls, value: jsondata.Json) -> Self:
        return msgspec.convert(value, cls, dec_hook=_read_model)


def _read_model(shape: type[Model], value: object) -> Model:
    return shape.model_validate(value)


def version_of(row: Row | None) -> int:
    return row.version if row else ABSENT


def while_unchanged(row: Row, deletions: Iterable[Write]) -> list[Write]:
    """Delete a record only as it was read, so that of two requests just one succeeds and is audited."""
    return [Delete(row.key, expect=row.version), *(each for each in deletions if each.key != row.key)]


async def retry_on_conflict(attempt: Callable[[], Awaitable[_T]]) -> _T:
    """Run a read followed by a conditional write again, with jitter, until it wins its race."""
    for tries in range(_MOST_TRIES):
        started = time.monotonic()
        try:
            return await attempt()
        except WriteConflictError:
            # The losers must spread out over several tries' time, or they only collide again.
            window = (time.monotonic() - started) * 4 * 2**tries
            await asyncio.sleep(random.uniform(0, min(window, _LONGEST_PAUSE_SECONDS)))
    raise UnavailableError("The store is too busy to take this change. Try again.", code="store_busy")


async def outlast_outage(
    attempt: Callable[[], Awaitable[_T]],
    until: float,
    on_trouble: Callable[[UnavailableError], None] | None = None,
) -> _T:
    """Repeat a write that must not be lost while the store is unavailable, until a time in epoch seconds."""
    pause = 0.05
    while True:
        try:
            return await attempt()
        except UnavailableError as error:
            if time.time() >= until:
                raise
            _log.info("The store is unavailable; trying again", extra={"cause": error.message})
            if on_trouble and pause > 1:
                on_trouble(error)
        await asyncio.sleep(pause)
        pause = min(pause * 2, 5)
