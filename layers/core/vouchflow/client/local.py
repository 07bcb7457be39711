"""The operations, answered by a service in this process, as the home's admin."""

import os
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from vouchflow.base.errors import InvalidError
from vouchflow.base.jsondata import Json, JsonObject
from vouchflow.base.settings import Role
from vouchflow.client.operations import PAGE_SIZE, paged
from vouchflow.client.vouchflow import Vouchflow, opened
from vouchflow.local.deployment import local_caller, open_local
from vouchflow.local.home import Home
from vouchflow.providers.status import ProbeResult
from vouchflow.service import views
from vouchflow.service.assembly import Service
from vouchflow.service.paging import PageRequest
from vouchflow.service.schedules import ScheduleRequest
from vouchflow.storage.state import ExecutionStatus

_Item = TypeVar("_Item")


def _all(read: Callable[..., Awaitable[views.Page[_Item]]], **filters: Any) -> AsyncIterator[_Item]:
    return paged(lambda cursor: read(local_caller(), PageRequest(limit=PAGE_SIZE, cursor=cursor), **filters))


def _checked(request: JsonObject) -> ScheduleRequest:
    try:
        return ScheduleRequest.model_validate(request)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InvalidError(f"{fault['loc'][0]}: {fault['msg']}.", code="invalid_request") from None


class LocalVouchflow(Vouchflow):
    def __init__(self, home: str | os.PathLike[str] | None, **options: Any) -> None:
        self._home = None if home is None else Path(home)
        self._options = options
        self._running: Service | None = None

    async def _open(self, resources: AsyncExitStack) -> None:
        self._running = await resources.enter_async_context(open_local(Home(self._home), **self._options))
        resources.callback(setattr, self, "_running", None)

    @property
    def _service(self) -> Service:
        return opened(self._running)

    async def me(self) -> views.Me:
        return await self._service.access.me(local_caller())

    async def providers(self) -> views.ProviderListing:
        return await self._service.providers.list(local_caller())

    async def probe(self) -> list[ProbeResult]:
        return await self._service.providers.probe(local_caller())

    async def _validate(self, definition: Json) -> views.Validation:
        return await self._service.workflows.validate(local_caller(), definition)

    async def _create(self, definition: Json) -> views.Workflow:
        return await self._service.workflows.create(local_caller(), definition)

    async def _replace(self, workflow_id: str, definition: Json, if_version: int | None) -> views.Workflow:
        return await self._service.workflows.replace(local_caller(), workflow_id, definition, if_version)

    async def workflow(self, workflow_id: str, version: int | None = None) -> views.Workflow:
        return await self._service.workflows.get(local_caller(), workflow_id, version)

    def workflows(self, name: str | None = None) -> AsyncIterator[views.Workflow]:
        return _all(self._service.workflows.list, name=name)

    async def delete_workflow(self, workflow_id: str) -> None:
        await self._service.workflows.delete(local_caller(), workflow_id)

    async def start(
        self,
        workflow_id: str,
        values: JsonObject | None = None,
        *,
        version: int | None = None,
        webhook_url: str | None = None,
        idempotency_key: str | None = None,
    ) -> str:
        return await self._service.executions.start(
            local_caller(),
            workflow_id,
            {} if values is None else values,
            workflow_version=version,
            webhook_url=webhook_url,
            idempotency_key=idempotency_key,
        )

    async def _read(self, execution_id: str, wait: int = 0, after: int | None = None) -> views.Execution:
        return await self._service.executions.get(
            local_caller(), execution_id, wait=wait, after=after, early_outputs=not wait
        )

    async def _complete(self, execution: views.Execution) -> views.Execution:
        return execution

    def executions(
        self, workflow_id: str | None = None, status: ExecutionStatus | None = None
    ) -> AsyncIterator[views.ExecutionSummary]:
        return _all(self._service.executions.list, workflow_id=workflow_id, status=status)

    async def step(self, execution_id: str, step_id: str, index: int | None = None) -> views.StepDetail:
        return await self._service.executions.step(local_caller(), execution_id, step_id, index)

    async def cancel(self, execution_id: str) -> views.ExecutionSummary:
        return await self._service.executions.cancel(local_caller(), execution_id)

    async def resume(
        self,
        execution_id: str,
        *,
        workflow_id: str | None = None,
        version: int | None = None,
        idempotency_key: str | None = None,
    ) -> str:
        return await self._service.executions.resume(
            local_caller(),
            execution_id,
            workflow_id=workflow_id,
            workflow_version=version,
            idempotency_key=idempotency_key,
        )

    async def decide(
        self, execution_id: str, step_id: str, *, approved: bool, comment: str | None = None
    ) -> views.ExecutionSummary:
        return await self._service.executions.decide(local_caller(), execution_id, step_id, approved, comment)

    async def verification(self, verification_id: str) -> views.Verification:
        return await self._service.executions.verification(local_caller(), verification_id)

    async def _add_schedule(self, workflow_id: str, request: JsonObject) -> views.Schedule:
        return await self._service.schedules.create(local_caller(), workflow_id, _checked(request))

    async def _replace_schedule(self, schedule_id: str, request: JsonObject) -> views.Schedule:
        return await self._service.schedules.replace(local_caller(), schedule_id, _checked(request))

    async def schedule(self, schedule_id: str) -> views.Schedule:
        return await self._service.schedules.get(local_caller(), schedule_id)

    def schedules(self, workflow_id: str | None = None) -> AsyncIterator[views.Schedule]:
        return _all(self._service.schedules.list, workflow_id=workflow_id)

    async def delete_schedule(self, schedule_id: str) -> None:
        await self._service.schedules.delete(local_caller(), schedule_id)

    async def _upload(self, name: str, content_type: str, data: bytes) -> str:
        return await self._service.files.upload(local_caller(), name, content_type, data)

    async def delete_file(self, file_id: str) -> None:
        await self._service.files.delete(local_caller(), file_id)

    async def create_token(self, name: str, role: Role = "user") -> views.NewToken:
        return await self._service.tokens.create(local_caller(), name, role)

    def tokens(self) -> AsyncIterator[views.Token]:
        return _all(self._service.tokens.list)

    async def revoke_token(self, token_id: str) -> None:
        await self._service.tokens.revoke(local_caller(), token_id)

    async def metrics(self, window_hours: int = 24) -> views.Metrics:
        return await self._service.metrics.read(local_caller(), window_hours)

    def audit_events(self) -> AsyncIterator[views.AuditEvent]:
        return _all(self._service.audit.list)
