"""Guards the paid part of a step.

Step Functions may deliver a step twice at once, so a delivery first takes a lease, or waits for its holder.
Stopping an execution does not stop its functions, so the delivery also watches the execution's state.
"""

import asyncio
import logging
import math
import os
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

from vouchflow.base.errors import UnavailableError
from vouchflow.execution.engine import Engine
from vouchflow.storage.ports import ABSENT, Key, Put, Table, WriteConflictError
from vouchflow.storage.records import version_of

logger = logging.getLogger(__name__)

_WATCH_SECONDS = 1.0
LEASE_SECONDS = 15


class Guard:
    def __init__(
        self, table: Table, engine: Engine, execution_id: str, lease_seconds: int = LEASE_SECONDS
    ) -> None:
        self._table = table
        self._engine = engine
        self._execution_id = execution_id
        self._lease_seconds = lease_seconds
        self._holder = os.urandom(16)

    async def __call__(self, unit: str, work: Callable[[], Awaitable[None]]) -> None:
        lease = Key(f"leases:{self._execution_id}", unit)
        working = asyncio.create_task(self._work_under(lease, work))
        try:
            while not (await asyncio.wait([working], timeout=_WATCH_SECONDS))[0]:
                if await self._is_over():
                    break
        finally:
            working.cancel()
            await asyncio.wait([working])
        if working.cancelled():
            await self._engine.expire(self._execution_id)
        else:
            working.result()

    async def _is_over(self) -> bool:
        with _carrying_on("An execution could not be watched"):
            state = await self._engine.state(self._execution_id)
            # After any other end, this very work may still be releasing turns and admitting the queue.
            return state is None or state.was_stopped or state.is_overdue(time.time())
        return False

    async def _work_under(self, lease: Key, work: Callable[[], Awaitable[None]]) -> None:
        """The lease is left to expire: giving it back would cost every step a write, to spare a rare wait."""
        while not await self._hold(lease, over=ABSENT):  # noqa: ASYNC110 - its holder is another process
            await asyncio.sleep(_WATCH_SECONDS)
        renewing = asyncio.create_task(self._renew(lease))
        try:
            await work()
        finally:
            renewing.cancel()
            await asyncio.wait([renewing])

    async def _renew(self, lease: Key) -> None:
        while True:
            await asyncio.sleep(self._lease_seconds / 3)
            with _carrying_on("A lease could not be renewed"):
                row = await self._table.get(lease)
                if row is None or row.body == self._holder:
                    await self._hold(lease, over=version_of(row))

    async def _hold(self, lease: Key, over: int) -> bool:
        expires_at = math.ceil(time.time()) + self._lease_seconds
        try:
            await self._table.write([Put(lease, self._holder, expect=over, expires_at=expires_at)])
        except WriteConflictError:
            return False
        return True


@contextmanager
def _carrying_on(failure: str) -> Iterator[None]:
    """A call in flight is already paid for, so trouble with the table must not end it."""
    try:
        yield
    except UnavailableError as error:
        logger.warning(failure, extra={"cause": error.message})
