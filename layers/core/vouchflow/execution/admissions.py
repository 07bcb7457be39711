"""Gives free slots to the executions that have been queued longest."""

import asyncio
from collections.abc import Awaitable, Callable

from vouchflow.base.errors import UnavailableError
from vouchflow.execution.bookkeeping import read_load
from vouchflow.storage.executions import LOAD_KEY, listing
from vouchflow.storage.ports import Table


class Admissions:
    """A process does one round at a time. If everyone who freed a slot went through the queue, they would collide."""

    def __init__(self, table: Table, slots: int, admit_one: Callable[[str], Awaitable[object]]) -> None:
        self._table = table
        self._slots = slots
        self._admit_one = admit_one
        self._turn = asyncio.Lock()
        self._is_round_waiting = False

    async def fill_slots(self) -> None:
        # A round that has yet to begin will see the caller's change too.
        if not await self._room() or self._is_round_waiting:
            return
        self._is_round_waiting = True
        try:
            await self._turn.acquire()
        finally:
            self._is_round_waiting = False
        try:
            await self._round()
        finally:
            self._turn.release()

    async def _round(self) -> None:
        after = None
        while (room := await self._room()) and (
            rows := await self._table.page(listing("queued"), after=after, limit=room)
        ):
            after = rows[-1].key.sort
            # Together, so that they share a commit. Lambda freezes what is in flight, so all end before one raises.
            outcomes = await asyncio.gather(
                *(self._admit_one(row.key.sort) for row in rows), return_exceptions=True
            )
            failures = [outcome for outcome in outcomes if isinstance(outcome, BaseException)]
            for failure in failures:
                # A damaged execution would hold up the queue for ever. The sweep logs it.
                if not (isinstance(failure, UnavailableError) and failure.code == "store_corrupt"):
                    raise failure
            if all(outcomes) and not failures:
                return

    async def _room(self) -> int:
        load = read_load(await self._table.get(LOAD_KEY))
        return max(min(load.queued, self._slots - load.running), 0)
