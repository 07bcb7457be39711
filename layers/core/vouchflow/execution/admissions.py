"""Gives free slots to the executions that have been queued longest."""

import asyncio
from collections.abc import Awaitable, Callable

from vouchflow.base.errors import UnavailableError
from vouchflow.execution.bookkeeping import read_load
from vouchflow.storage.executions import LOAD_KEY, listing
from vouchflow.storage.store import Store


class Admissions:
    """A process does one round at a time. If everyone who freed a slot went through the queue, they would collide."""

    def __init__(self, store: Store, slots: int, admit_one: Callable[[str], Awaitable[object]]) -> None:
        self._table = store.table
        self._executions = store.executions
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
        """One at a time, or a later one could win the race for a slot."""
        room, after = await self._room(), None
        while room and (rows := await self._table.page(listing("queued"), after=after, limit=1)):
            after = execution_id = rows[0].key.sort
            try:
                if await self._admit_one(execution_id):
                    room -= 1
                elif (state := await self._executions.state(execution_id)) and state.status == "queued":
                    return  # The slots are taken after all, and whoever frees one starts another round.
            except UnavailableError as error:
                # A damaged one would hold up the queue for ever. The sweep logs it.
                if error.code != "store_corrupt":
                    raise

    async def _room(self) -> int:
        load = read_load(await self._table.get(LOAD_KEY))
        return max(min(load.queued, self._slots - load.running), 0)
