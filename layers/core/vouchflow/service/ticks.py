"""A schedule firing. However often a tick is delivered, it starts one execution or records why it started none."""

from datetime import datetime
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from vouchflow.base.errors import ConflictError, UnavailableError, VouchflowError
from vouchflow.base.ids import new_id
from vouchflow.base.model import Failure
from vouchflow.execution.assembly import Runtime
from vouchflow.execution.failures import failure_of
from vouchflow.service.access import Access
from vouchflow.service.starts import Order, Starts
from vouchflow.service.timekeeper import Timekeeper
from vouchflow.storage import audit
from vouchflow.storage.ports import Put, Row
from vouchflow.storage.records import retry_on_conflict
from vouchflow.storage.schedules import ScheduleRecord, TickRecord, schedule_key

_TICKS_KEPT = 20


class Ticks:
    def __init__(self, runtime: Runtime, access: Access, starts: Starts, timekeeper: Timekeeper) -> None:
        self._store = runtime.store
        self._access = access
        self._starts = starts
        self._timekeeper = timekeeper

    async def tick(self, schedule_id: str, scheduled_at: datetime, *, missed: bool = False) -> None:
        """`missed` records a tick that came too long ago to run now."""
        await retry_on_conflict(lambda: self._try(schedule_id, scheduled_at, missed))

    async def _try(self, schedule_id: str, scheduled_at: datetime, missed: bool) -> None:
        row = await self._store.table.get(schedule_key(schedule_id))
        if row is None:
            await self._timekeeper.follow(schedule_id)
            return
        schedule = ScheduleRecord.decode(row)
        at = scheduled_at.timestamp()
        if _has_been_seen(schedule, at):
            return
        request_id, execution_id = new_id("req"), new_id("exe")
        try:
            await self._refuse_unless_due(schedule, missed)
            order = Order(
                workflow_id=schedule.workflow_id,
                input=await self._store.bodies.load(schedule.input),
                webhook_url=schedule.webhook_url,
                trigger="schedule",
                schedule_id=schedule.id,
                date=scheduled_at.astimezone(ZoneInfo(schedule.timezone)).date().isoformat(),
            )
            owner = await self._access.acting_for(schedule.owner, request_id)
            await self._starts.create(
                owner, order, execution_id, _noting(row, schedule, at, execution_id, None)
            )
        except UnavailableError:
            raise
        except VouchflowError as error:
            reason = failure_of(error)
            audited = audit.recording(
                audit.SYSTEM, "schedule.skip", schedule.id, request_id, reason.model_dump()
            )
            await self._store.table.write([_noting(row, schedule, at, None, reason), audited])

    async def _refuse_unless_due(self, schedule: ScheduleRecord, missed: bool) -> None:
        if not schedule.enabled:
            raise ConflictError("The schedule is switched off.", code="disabled")
        if missed:
            raise ConflictError("No server was running at this time.", code="missed")
        last = (
            await self._store.executions.state(schedule.last_execution_id)
            if schedule.last_execution_id
            else None
        )
        if last and not last.has_ended:
            raise ConflictError(
                f"The last execution, {last.id}, is still {last.status}.", code="still_active"
            )


def _has_been_seen(schedule: ScheduleRecord, at: float) -> bool:
    is_before_those_kept = len(schedule.ticks) == _TICKS_KEPT and at < schedule.ticks[-1].at
    return is_before_those_kept or any(tick.at == at for tick in schedule.ticks)


def _noting(
    row: Row, schedule: ScheduleRecord, at: float, execution_id: str | None, skipped: Failure | None
) -> Put:
    """The write that notes a tick. Its condition is what lets only one of two deliveries through."""
    ticks = [TickRecord(at=at, execution_id=execution_id, skipped=skipped), *schedule.ticks]
    changes = {
        "ticks": sorted(ticks, key=lambda tick: -tick.at)[:_TICKS_KEPT],
        "last_execution_id": execution_id or schedule.last_execution_id,
    }
    return Put(row.key, replace(schedule, **changes).encode(), expect=row.version)
