"""Removes what a deleted workflow left, in the background and in an order that survives a crash."""

import asyncio
import time

from vouchflow.base.model import Failure
from vouchflow.execution import events
from vouchflow.execution.assembly import Runtime
from vouchflow.execution.results import Results
from vouchflow.execution.reuse import CacheEntry, cache_key
from vouchflow.service.timekeeper import Timekeeper
from vouchflow.storage import executions, schedules, workflows
from vouchflow.storage.ports import Key
from vouchflow.storage.scans import delete_keys, delete_partition, rows_of
from vouchflow.storage.schedules import ScheduleRecord
from vouchflow.storage.state import ExecutionState

_WORK_SECONDS = 45
_CLAIM_SECONDS = 60
_AT_ONCE = 25

_DELETED = events.Stopped("cancelled", Failure(code="cancelled", message="Its workflow was deleted."))


class Purge:
    def __init__(self, runtime: Runtime, timekeeper: Timekeeper) -> None:
        self._store = runtime.store
        self._table = runtime.store.table
        self._engine = runtime.engine
        self._dispatcher = runtime.dispatcher
        self._timekeeper = timekeeper

    async def run(self) -> None:
        """Work for a bounded time, and defer what is left."""
        agenda = self._store.deleted_workflows
        started = time.time()
        claimed_until = started + _CLAIM_SECONDS
        async for workflow_id, row in agenda.due(started):
            if not await agenda.claim(workflow_id, row, claimed_until):
                continue
            if not await self._purge_workflow(workflow_id, started + _WORK_SECONDS):
                await self._table.write([agenda.remove(workflow_id, claimed_until), agenda.add(workflow_id)])
                await self._dispatcher.defer("purge")
                return
            await self._table.write([agenda.remove(workflow_id, claimed_until)])

    async def _purge_workflow(self, workflow_id: str, until: float) -> bool:
        async for listed in rows_of(self._table, schedules.listing(workflow_id=workflow_id)):
            await self._purge_schedule(listed.key.sort)
        while rows := await self._table.page(executions.listing(workflow_id=workflow_id), limit=_AT_ONCE):
            if time.time() > until:
                return False
            await asyncio.gather(*(self._purge_execution(row.key) for row in rows))
        await self._store.blobs.delete_folder(workflows.folder(workflow_id))
        await delete_partition(self._table, workflows.partition(workflow_id))
        return True

    async def _purge_schedule(self, schedule_id: str) -> None:
        if row := await self._table.get(schedules.schedule_key(schedule_id)):
            await self._table.write(
                [*schedules.deleting(ScheduleRecord.decode(row)), self._timekeeper.noting(schedule_id)]
            )
            await self._timekeeper.follow(schedule_id)

    async def _purge_execution(self, listed: Key) -> None:
        """The row that lists it under its workflow goes last, so a crash leaves it to be found again."""
        execution_id = listed.sort
        if state := await self._engine.state(execution_id):
            if not state.has_ended:
                # It started between the check that none was active and the deletion.
                await self._engine.apply(execution_id, _DELETED)
                return
            lists = [*executions.listed_at(state, None), *executions.listed_at(state, state.status)]
            lists.remove(listed)
            await delete_keys(self._table, await self._cache_entries(state))
            await delete_keys(self._table, [executions.state_key(execution_id), *lists])
        await self._store.blobs.delete_folder(executions.folder(execution_id))
        rest = [row.key async for row in rows_of(self._table, executions.partition(execution_id))]
        await delete_keys(self._table, [*rest, listed])

    async def _cache_entries(self, state: ExecutionState) -> list[Key]:
        cached = {step.id for step in (await self._engine.plan(state)).steps if step.definition.cache_seconds}
        results = await Results(self._table).every(state.id) if cached else []
        keys = {
            cache_key(each.fingerprint) for each in results if each.fingerprint and each.step_id in cached
        }
        rows = await self._table.get_many(list(keys))
        return [key for key, row in rows.items() if CacheEntry.decode(row).origin.execution_id == state.id]
