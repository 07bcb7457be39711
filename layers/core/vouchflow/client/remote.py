"""The operations, answered by a deployment's HTTP API."""

import re
import uuid
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from string import punctuation
from typing import Any, TypeVar
from urllib.parse import quote

from vouchflow.base.errors import NotFoundError
from vouchflow.base.jsondata import Json, JsonObject
from vouchflow.base.model import Model
from vouchflow.base.settings import Role
from vouchflow.client.connection import Connection
from vouchflow.client.operations import PAGE_SIZE, paged
from vouchflow.client.vouchflow import Vouchflow, opened
from vouchflow.providers.status import ProbeResult
from vouchflow.service import views
from vouchflow.storage.state import ExecutionStatus

_View = TypeVar("_View", bound=Model)


def _path(*segments: str) -> str:
    for segment in segments:
        # An id such as `../tokens` must not reach another route.
        if not re.fullmatch(r"\w[\w.@-]*", segment):
            raise NotFoundError(f"Nothing has the id {segment!r}.")
    return "/" + "/".join(segments)


class RemoteVouchflow(Vouchflow):
    def __init__(self, url: str, token: str) -> None:
        self._url = url
        self._token = token
        self._connection: Connection | None = None

    async def _open(self, resources: AsyncExitStack) -> None:
        self._connection = Connection(self._url, self._token)
        resources.push_async_callback(self._connection.close)
        resources.callback(setattr, self, "_connection", None)

    @property
    def _api(self) -> Connection:
        return opened(self._connection)

    async def _get(self, view: type[_View], path: str, **query: str | int | None) -> _View:
        return view.model_validate((await self._api.call("GET", path, query=query))["data"])

    async def _send(self, view: type[_View], method: str, path: str, body: Json, **options: Any) -> _View:
        return view.model_validate((await self._api.call(method, path, body, **options))["data"])

    def _all(self, view: type[_View], path: str, **filters: str | None) -> AsyncIterator[_View]:
        async def read(cursor: str | None) -> views.Page[_View]:
            reply = await self._api.call("GET", path, query={**filters, "limit": PAGE_SIZE, "cursor": cursor})
            items = [view.model_validate(item) for item in reply["data"]]
            return views.Page(items=items, next_cursor=reply["meta"]["page"].get("nextCursor"))

        return paged(read)

    async def _start_once(self, path: str, body: JsonObject, idempotency_key: str | None) -> str:
        # With a key, a start whose answer was lost can be sent again without running twice.
        # A header holds only ASCII, and a caller's key may be any text.
        headers = {"idempotency-key": quote(idempotency_key or uuid.uuid4().hex, safe=punctuation)}
        reply = await self._api.call("POST", path, body, headers=headers, repeatable=True)
        return str(reply["data"]["id"])

    async def _fetch_output(self, record: views.Execution | views.Step) -> None:
        if record.output_url:
            record.output, record.output_url = await self._api.download(record.output_url), None

    async def me(self) -> views.Me:
        return await self._get(views.Me, "/me")

    async def providers(self) -> views.ProviderListing:
        return await self._get(views.ProviderListing, "/providers")

    async def probe(self) -> list[ProbeResult]:
        reply = await self._api.call("POST", "/providers/health/probe", {})
        return [ProbeResult.model_validate(result) for result in reply["data"]]

    async def _validate(self, definition: Json) -> views.Validation:
        return await self._send(views.Validation, "POST", "/workflows/validate", definition, repeatable=True)

    async def _create(self, definition: Json) -> views.Workflow:
        return await self._send(views.Workflow, "POST", "/workflows", definition)

    async def _replace(self, workflow_id: str, definition: Json, if_version: int | None) -> views.Workflow:
        headers = {} if if_version is None else {"if-match": f'"{if_version}"'}
        return await self._send(
            views.Workflow, "PUT", _path("workflows", workflow_id), definition, headers=headers
        )

    async def workflow(self, workflow_id: str, version: int | None = None) -> views.Workflow:
        return await self._get(views.Workflow, _path("workflows", workflow_id), version=version)

    def workflows(self, name: str | None = None) -> AsyncIterator[views.Workflow]:
        return self._all(views.Workflow, "/workflows", name=name)

    async def delete_workflow(self, workflow_id: str) -> None:
        await self._api.call("DELETE", _path("workflows", workflow_id))

    async def start(
        self,
        workflow_id: str,
        values: JsonObject | None = None,
        *,
        version: int | None = None,
        webhook_url: str | None = None,
        idempotency_key: str | None = None,
    ) -> str:
        body = {
            "input": {} if values is None else values,
            "workflowVersion": version,
            "webhookUrl": webhook_url,
        }
        return await self._start_once(_path("workflows", workflow_id, "executions"), body, idempotency_key)

    async def _read(self, execution_id: str, wait: int = 0, after: int | None = None) -> views.Execution:
        path = _path("executions", execution_id)
        return await self._get(views.Execution, path, wait=wait, after=after, earlyOutputs=not wait)

    async def _complete(self, execution: views.Execution) -> views.Execution:
        await self._fetch_output(execution)
        for step in execution.steps:
            await self._fetch_output(step)
        return execution

    def executions(
        self, workflow_id: str | None = None, status: ExecutionStatus | None = None
    ) -> AsyncIterator[views.ExecutionSummary]:
        return self._all(views.ExecutionSummary, "/executions", workflowId=workflow_id, status=status)

    async def step(self, execution_id: str, step_id: str, index: int | None = None) -> views.StepDetail:
        step = await self._get(
            views.StepDetail, _path("executions", execution_id, "steps", step_id), index=index
        )
        await self._fetch_output(step)
        if step.input_url:
            step.input, step.input_url = await self._api.download(step.input_url), None
        return step

    async def cancel(self, execution_id: str) -> views.ExecutionSummary:
        return await self._send(
            views.ExecutionSummary, "POST", _path("executions", execution_id, "cancel"), {}
        )

    async def resume(
        self,
        execution_id: str,
        *,
        workflow_id: str | None = None,
        version: int | None = None,
        idempotency_key: str | None = None,
    ) -> str:
        body = {"workflowId": workflow_id, "workflowVersion": version}
        return await self._start_once(_path("executions", execution_id, "resume"), body, idempotency_key)

    async def decide(
        self, execution_id: str, step_id: str, *, approved: bool, comment: str | None = None
    ) -> views.ExecutionSummary:
        path = _path("executions", execution_id, "steps", step_id, "approval")
        return await self._send(
            views.ExecutionSummary, "POST", path, {"approved": approved, "comment": comment}
        )

    async def verification(self, verification_id: str) -> views.Verification:
        return await self._get(views.Verification, _path("verifications", verification_id))

    async def _add_schedule(self, workflow_id: str, request: JsonObject) -> views.Schedule:
        return await self._send(views.Schedule, "POST", _path("workflows", workflow_id, "schedules"), request)

    async def _replace_schedule(self, schedule_id: str, request: JsonObject) -> views.Schedule:
        path = _path("schedules", schedule_id)
        return await self._send(views.Schedule, "PUT", path, request, repeatable=True)

    async def schedule(self, schedule_id: str) -> views.Schedule:
        return await self._get(views.Schedule, _path("schedules", schedule_id))

    def schedules(self, workflow_id: str | None = None) -> AsyncIterator[views.Schedule]:
        return self._all(views.Schedule, "/schedules", workflowId=workflow_id)

    async def delete_schedule(self, schedule_id: str) -> None:
        await self._api.call("DELETE", _path("schedules", schedule_id))

    async def _upload(self, name: str, content_type: str, data: bytes) -> str:
        request = {"name": name, "contentType": content_type, "size": len(data)}
        upload = await self._send(views.Upload, "POST", "/files", request)
        await self._api.upload(upload.upload_url, data)
        return upload.id

    async def delete_file(self, file_id: str) -> None:
        await self._api.call("DELETE", _path("files", file_id))

    async def create_token(self, name: str, role: Role = "user") -> views.NewToken:
        return await self._send(views.NewToken, "POST", "/tokens", {"name": name, "role": role})

    def tokens(self) -> AsyncIterator[views.Token]:
        return self._all(views.Token, "/tokens")

    async def revoke_token(self, token_id: str) -> None:
        await self._api.call("DELETE", _path("tokens", token_id))

    async def metrics(self, window_hours: int = 24) -> views.Metrics:
        return await self._get(views.Metrics, "/metrics", windowHours=window_hours)

    def audit_events(self) -> AsyncIterator[views.AuditEvent]:
        return self._all(views.AuditEvent, "/audit-events")
