from __future__ import annotations

from typing import Annotated

from fastapi import Query
from pydantic import Field

from vouchflow.api.operations import Routes
from vouchflow.api.parameters import Deleted, Id, Paging, RequestBody, SignedIn, UseCases
from vouchflow.service import schedules
from vouchflow.service.views import Page, Schedule

routes = Routes()


class ScheduleRequest(schedules.ScheduleRequest, RequestBody):
    """When a workflow runs, and with what input."""

    cron: str = Field(description="Five fields, as in Unix. 0 and 7 are Sunday.", examples=["0 9 * * 1-5"])


class ScheduleFilter(Paging):
    workflow_id: str | None = None


@routes("POST", "/workflows/{id}/schedules", "owner", status=201, errors=(403, 409))
async def create_schedule(
    service: UseCases, caller: SignedIn, workflow_id: Id, body: ScheduleRequest
) -> Schedule:
    """Run a workflow on a schedule."""
    return await service.schedules.create(caller, workflow_id, body)


@routes("GET", "/schedules", "user", errors=(404,))
async def list_schedules(
    service: UseCases, caller: SignedIn, query: Annotated[ScheduleFilter, Query()]
) -> Page[Schedule]:
    """List schedules."""
    return await service.schedules.list(caller, query.page, workflow_id=query.workflow_id)


@routes("GET", "/schedules/{id}", "owner")
async def get_schedule(service: UseCases, caller: SignedIn, schedule_id: Id) -> Schedule:
    """Read a schedule, with its next run and its recent ticks."""
    return await service.schedules.get(caller, schedule_id)


@routes("PUT", "/schedules/{id}", "owner", errors=(403, 409))
async def replace_schedule(
    service: UseCases, caller: SignedIn, schedule_id: Id, body: ScheduleRequest
) -> Schedule:
    """Replace a schedule."""
    return await service.schedules.replace(caller, schedule_id, body)


@routes("DELETE", "/schedules/{id}", "owner")
async def delete_schedule(service: UseCases, caller: SignedIn, schedule_id: Id) -> Deleted:
    """Delete a schedule."""
    await service.schedules.delete(caller, schedule_id)
    return Deleted(id=schedule_id)
