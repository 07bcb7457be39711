"""Schedules, each with its latest ticks."""

from vouchflow.base.model import Failure
from vouchflow.storage import workflows
from vouchflow.storage.bodies import Body
from vouchflow.storage.ports import Delete, Key, Write
from vouchflow.storage.records import Record


class TickRecord(Record):
    at: float
    execution_id: str | None = None
    skipped: Failure | None = None


class ScheduleRecord(Record, kw_only=True):
    id: str
    workflow_id: str
    owner: str
    cron: str
    timezone: str
    input: Body
    enabled: bool
    webhook_url: str | None = None
    created_at: float
    ticks: list[TickRecord] = []
    """Newest first."""
    last_execution_id: str | None = None


def schedule_key(schedule_id: str) -> Key:
    return Key(f"schedule:{schedule_id}", "schedule")


def folder(workflow_id: str, schedule_id: str) -> str:
    return f"{workflows.folder(workflow_id)}/{schedule_id}"


def listing(*, owner: str | None = None, workflow_id: str | None = None) -> str:
    """The partition that lists schedule ids: a workflow's, else an owner's, else everyone's."""
    if workflow_id:
        return f"schedules:workflow:{workflow_id}"
    return f"schedules:owner:{owner}" if owner else "schedules"


def deleting(schedule: ScheduleRecord) -> list[Write]:
    return [Delete(key) for key in (schedule_key(schedule.id), *listed_at(schedule))]


def listed_at(schedule: ScheduleRecord) -> list[Key]:
    listings = listing(), listing(owner=schedule.owner), listing(workflow_id=schedule.workflow_id)
    return [Key(where, schedule.id) for where in listings]
