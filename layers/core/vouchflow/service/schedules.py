"""Managing schedules. What happens when one fires is in `ticks`."""

import time
from datetime import UTC, datetime

from msgspec.structs import asdict, replace
from pydantic import Field

from vouchflow.base import jsondata, limits
from vouchflow.base.errors import UnavailableError
from vouchflow.base.ids import is_id, new_id
from vouchflow.base.jsondata import JsonObject
from vouchflow.base.model import Model
from vouchflow.execution.assembly import Runtime
from vouchflow.execution.engine import LeftToTheSweep
from vouchflow.service import views
from vouchflow.service.access import Access
from vouchflow.service.callers import Caller
from vouchflow.service.cron import Cron
from vouchflow.service.inputs import checked_input
from vouchflow.service.paging import PageRequest, read_slice
from vouchflow.service.ticks import Ticks
from vouchflow.service.timekeeper import Timekeeper
from vouchflow.service.webhooks import Webhooks, check_spelling
from vouchflow.service.workflows import Workflows
from vouchflow.storage import schedules, workflows
from vouchflow.storage.bodies import Body
from vouchflow.storage.ports import Put, Require, Row
from vouchflow.storage.records import retry_on_conflict, while_unchanged
from vouchflow.storage.schedules import ScheduleRecord, schedule_key
from vouchflow.storage.workflows import WorkflowHead


class ScheduleRequest(Model):
    cron: str
    timezone: str = "UTC"
    input: JsonObject = Field(default_factory=dict)
    enabled: bool = True
    webhook_url: str | None = None


class Schedules:
    def __init__(
        self,
        runtime: Runtime,
        access: Access,
        saved: Workflows,
        webhooks: Webhooks,
        timekeeper: Timekeeper,
        ticks: Ticks,
    ) -> None:
        self._plans = runtime.engine.plans
        self._store = runtime.store
        self._access = access
        self._workflows = saved
        self._webhooks = webhooks
        self._timekeeper = timekeeper
        self.tick = ticks.tick

    async def create(self, caller: Caller, workflow_id: str, request: ScheduleRequest) -> views.Schedule:
        head, schedule_id = await self._workflows.head(caller, workflow_id), new_id("sch")
        body = await self._accept(caller, head, schedule_id, request)
        fields: JsonObject = dict(request) | {"input": body}
        # It runs whatever the workflow's owner saves next, so it must not run with an admin's rights.
        schedule = ScheduleRecord(
            id=schedule_id, workflow_id=head.id, owner=head.owner, created_at=time.time(), **fields
        )

        async def attempt() -> None:
            await self._workflows.head(caller, workflow_id)
            await self._store.table.write(
                [
                    Require(workflows.head_key(workflow_id)),
                    Put(schedule_key(schedule_id), schedule.encode()),
                    *(Put(key, b"{}") for key in schedules.listed_at(schedule)),
                    *self._changed(caller, "schedule.create", schedule),
                ]
            )

        await retry_on_conflict(attempt)
        try:
            await self._timekeeper.follow(schedule.id)
        except UnavailableError:
            # The caller is told that it failed, so it must not stay and begin to fire later.
            await self._remove(caller, schedule.id)
            raise
        return await self._view(schedule)

    async def replace(self, caller: Caller, schedule_id: str, request: ScheduleRequest) -> views.Schedule:
        found, _ = await self._find(caller, schedule_id)
        head = await self._workflows.head(caller, found.workflow_id)
        body = await self._accept(caller, head, schedule_id, request)
        fields: JsonObject = dict(request) | {"input": body}

        async def attempt() -> ScheduleRecord:
            current, row = await self._find(caller, schedule_id)
            schedule = replace(current, **fields)
            stored = Put(row.key, schedule.encode(), expect=row.version)
            await self._store.table.write([stored, *self._changed(caller, "schedule.update", schedule)])
            return schedule

        schedule = await retry_on_conflict(attempt)
        await self._timekeeper.follow(schedule.id)
        return await self._view(schedule)

    async def delete(self, caller: Caller, schedule_id: str) -> None:
        await self._remove(caller, schedule_id)
        with LeftToTheSweep("A schedule was deleted, but not its timer"):
            await self._timekeeper.follow(schedule_id)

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
        shown = {each.id: each for each in stored if each.workflow_id in existing}
        sizes = {each.id: len(each.encode()) + each.input.size for each in shown.values()}
        found = found.fitting(sizes.get(each, 0) for each in found.ids)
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
        self, caller: Caller, head: WorkflowHead, schedule_id: str, request: ScheduleRequest
    ) -> Body:
        """Refuse now what every tick would refuse. Gives the input, without the defaults of today's version."""
        Cron(request.cron, request.timezone)
        jsondata.check(request.input, "The input")
        data = jsondata.encode_within(request.input, "The input", limits.DOCUMENT_BYTES)
        check_spelling(request.webhook_url or "")
        # Switching a schedule off must work even when its workflow has changed under it.
        if request.enabled:
            owner = await self._access.on_behalf_of(caller, head.owner)
            plan = await self._plans.get(head.id, head.version)
            await self._access.require_capabilities(owner, (name for name, _ in plan.uses), head.id)
            await checked_input(self._store.uploads, plan, request.input, owner.name)
            if request.webhook_url is not None:
                await self._webhooks.check_url(request.webhook_url)
        return await self._store.bodies.store(schedules.folder(head.id, schedule_id), data)

    def _changed(self, caller: Caller, action: str, schedule: ScheduleRecord) -> tuple[Put, Put]:
        details = {"workflowId": schedule.workflow_id, "cron": schedule.cron, "enabled": schedule.enabled}
        return caller.did(action, schedule.id, **details), self._timekeeper.noting(schedule.id)

    async def _remove(self, caller: Caller, schedule_id: str) -> None:
        async def attempt() -> ScheduleRecord:
            schedule, row = await self._find(caller, schedule_id)
            deletions = while_unchanged(row, schedules.deleting(schedule))
            await self._store.table.write([*deletions, *self._changed(caller, "schedule.delete", schedule)])
            return schedule

        schedule = await retry_on_conflict(attempt)
        await self._store.blobs.delete_folder(schedules.folder(schedule.workflow_id, schedule.id))

    async def _view(self, schedule: ScheduleRecord) -> views.Schedule:
        cron = Cron(schedule.cron, schedule.timezone)
        return views.Schedule.model_validate(
            {
                **asdict(schedule),
                "input": await self._store.bodies.load(schedule.input),
                "next_run_at": cron.next_after(datetime.now(UTC)) if schedule.enabled else None,
                "recent_ticks": [asdict(tick) for tick in schedule.ticks],
            }
        )
