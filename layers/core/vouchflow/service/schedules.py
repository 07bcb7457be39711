"""Managing schedules. What happens when one fires is in `ticks`."""

import time
from datetime import UTC, datetime
from typing import Any

from pydantic import Field

from vouchflow.base import jsondata
from vouchflow.base.errors import UnavailableError
from vouchflow.base.ids import is_id, new_id
from vouchflow.base.jsondata import JsonObject
from vouchflow.base.model import Model
from vouchflow.execution.assembly import Runtime
from vouchflow.execution.engine import left_to_the_sweep
from vouchflow.service import views
from vouchflow.service.access import Access
from vouchflow.service.callers import Caller
from vouchflow.service.cron import Cron
from vouchflow.service.paging import PageRequest, read_slice
from vouchflow.service.readiness import uses_of
from vouchflow.service.starts import Starts
from vouchflow.service.ticks import Ticks
from vouchflow.service.timekeeper import Timekeeper
from vouchflow.service.workflows import Workflows
from vouchflow.storage import schedules, workflows
from vouchflow.storage.bodies import Body
from vouchflow.storage.ports import Put, Require, Row
from vouchflow.storage.records import retry_on_conflict
from vouchflow.storage.schedules import ScheduleRecord, schedule_key


class ScheduleRequest(Model):
    cron: str
    timezone: str = "UTC"
    input: JsonObject = Field(default_factory=dict)
    enabled: bool = True
    webhook_url: str | None = None


class Schedules:
    def __init__(
        self, runtime: Runtime, access: Access, saved: Workflows, starts: Starts, timekeeper: Timekeeper
    ) -> None:
        self._plans = runtime.engine.plans
        self._store = runtime.store
        self._access = access
        self._workflows = saved
        self._starts = starts
        self._timekeeper = timekeeper
        self.tick = Ticks(runtime, access, starts, timekeeper).tick

    async def create(self, caller: Caller, workflow_id: str, request: ScheduleRequest) -> views.Schedule:
        schedule_id = new_id("sch")

        async def attempt() -> ScheduleRecord:
            body = await self._accept(caller, caller.name, workflow_id, schedule_id, request)
            fields: dict[str, Any] = dict(request) | {"input": body, "created_at": time.time()}
            schedule = ScheduleRecord(id=schedule_id, workflow_id=workflow_id, owner=caller.name, **fields)
            await self._store.table.write(
                [
                    Require(workflows.head_key(workflow_id)),
                    Put(schedule_key(schedule_id), schedule.encode()),
                    *(Put(key, b"{}") for key in schedules.listed_at(schedule)),
                    *self._changed(caller, "schedule.create", schedule),
                ]
            )
            return schedule

        schedule = await retry_on_conflict(attempt)
        try:
            await self._timekeeper.follow(schedule.id)
        except UnavailableError:
            # The caller is told that it failed, so it must not stay and begin to fire later.
            await self._remove(caller, schedule)
            raise
        return await self._view(schedule)

    async def replace(self, caller: Caller, schedule_id: str, request: ScheduleRequest) -> views.Schedule:
        async def attempt() -> ScheduleRecord:
            current, row = await self._find(caller, schedule_id)
            body = await self._accept(caller, current.owner, current.workflow_id, schedule_id, request)
            schedule = current.model_copy(update=dict(request) | {"input": body})
            stored = Put(row.key, schedule.encode(), expect=row.version)
            await self._store.table.write([stored, *self._changed(caller, "schedule.update", schedule)])
            return schedule

        schedule = await retry_on_conflict(attempt)
        await self._timekeeper.follow(schedule.id)
        return await self._view(schedule)

    async def delete(self, caller: Caller, schedule_id: str) -> None:
        schedule, _ = await self._find(caller, schedule_id)
        await self._remove(caller, schedule)
        with left_to_the_sweep("A schedule was deleted, but not its timer"):
            await self._timekeeper.follow(schedule.id)

    async def get(self, caller: Caller, schedule_id: str) -> views.Schedule:
        return await self._view((await self._find(caller, schedule_id))[0])

    async def list(
        self, caller: Caller, page: PageRequest, workflow_id: str | None = None
    ) -> views.Page[views.Schedule]:
        if workflow_id is not None:
            await self._workflows.head(caller, workflow_id)
        listing = schedules.listing(owner=caller.sees_only, workflow_id=workflow_id)
        found = await read_slice(self._store.table, listing, "sch", page)
        rows = await self._store.table.get_many([schedule_key(schedule_id) for schedule_id in found.ids])
        stored = [ScheduleRecord.decode(row) for row in rows.values()]
        existing = await self._store.workflows.heads([schedule.workflow_id for schedule in stored])
        shown = {
            each.id: each
            for each in stored
            if each.workflow_id in existing and caller.sees_only in (None, each.owner)
        }
        found = found.fitting(shown[each].input.size if each in shown else 0 for each in found.ids)
        items = [await self._view(shown[each]) for each in found.ids if each in shown]
        return views.Page(items=items, next_cursor=found.next_cursor)

    async def _find(self, caller: Caller, schedule_id: str) -> tuple[ScheduleRecord, Row]:
        row = await self._store.table.get(schedule_key(schedule_id)) if is_id(schedule_id, "sch") else None
        schedule = ScheduleRecord.decode(row) if row else None
        if schedule and not await self._store.workflows.head(schedule.workflow_id):
            schedule = None
        schedule = await self._access.owned(caller, "schedule", schedule)
        assert row
        return schedule, row

    async def _accept(
        self, caller: Caller, owner: str, workflow_id: str, schedule_id: str, request: ScheduleRequest
    ) -> Body:
        """Refuse now what every tick would refuse. Gives the input, without the defaults of today's version."""
        head = await self._workflows.head(caller, workflow_id)
        Cron(request.cron, request.timezone)
        jsondata.check(request.input, "The input")
        # Switching a schedule off must work even when its workflow has changed under it.
        if request.enabled:
            plan = await self._plans.get(head.id, head.version)
            await self._access.require_capabilities(caller, (name for name, _ in uses_of(plan)), head.id)
            await self._starts.checked_input(plan, request.input, owner)
            await self._starts.check_webhook_url(request.webhook_url)
        return await self._store.bodies.store(
            schedules.folder(head.id, schedule_id), jsondata.encode(request.input)
        )

    def _changed(self, caller: Caller, action: str, schedule: ScheduleRecord) -> tuple[Put, Put]:
        details = {"workflowId": schedule.workflow_id, "cron": schedule.cron, "enabled": schedule.enabled}
        return caller.did(action, schedule.id, **details), self._timekeeper.noting(schedule.id)

    async def _remove(self, caller: Caller, schedule: ScheduleRecord) -> None:
        writes = [*schedules.deleting(schedule), *self._changed(caller, "schedule.delete", schedule)]
        await retry_on_conflict(lambda: self._store.table.write(writes))
        await self._store.blobs.delete_folder(schedules.folder(schedule.workflow_id, schedule.id))

    async def _view(self, schedule: ScheduleRecord) -> views.Schedule:
        cron = Cron(schedule.cron, schedule.timezone)
        return views.Schedule.model_validate(
            {
                **dict(schedule),
                "input": await self._store.bodies.load(schedule.input),
                "next_run_at": cron.next_after(datetime.now(UTC)) if schedule.enabled else None,
                "recent_ticks": [dict(tick) for tick in schedule.ticks],
            }
        )
