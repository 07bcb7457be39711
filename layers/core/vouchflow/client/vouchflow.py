"""`Vouchflow`: the two ways to open one, and everything that is built on its operations."""

import asyncio
import os
from abc import abstractmethod
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self, TypeVar

from vouchflow.base.errors import ConflictError, NotFoundError
from vouchflow.base.ids import is_id
from vouchflow.base.jsondata import Json, JsonObject, encode
from vouchflow.client.files import content_type_of, read_upload
from vouchflow.client.operations import Operations
from vouchflow.client.sources import DefinitionLike, Source
from vouchflow.service import views

_Resource = TypeVar("_Resource")

DRAFT_SUFFIX = " (draft)"

# API Gateway ends a request after 30 seconds.
_POLL_SECONDS = 25
_LONGEST_NAME = 200
_MOVING = ("queued", "running")


class Pushed(NamedTuple):
    workflow: views.Workflow
    change: Literal["created", "updated", "unchanged"]


class Vouchflow(Operations):
    """Open one with `async with Vouchflow.local()` or `async with Vouchflow.remote(url, token)`."""

    @staticmethod
    def local(
        home: str | os.PathLike[str] | None = None,
        *,
        mock: bool = False,
        providers: Sequence[Any] = (),
        environment: Mapping[str, str] | None = None,
        recover: Literal["all", "awaited", "none"] = "all",
    ) -> "Vouchflow":
        """Run workflows in this process, on the store in `home` (default: VOUCHFLOW_HOME or ~/.vouchflow).

        `mock` sends every call to the mock. `providers` adds instances, each `{name, type, options}`.
        `environment` replaces the settings of the process and the home. `recover` says which
        executions to take over when their process is gone: `all`, or only those `awaited` here, as suits a
        program that soon exits. `none` is like `awaited`, but leaves expiries and webhooks to other processes.
        """
        from vouchflow.client.local import LocalVouchflow

        return LocalVouchflow(home, mock=mock, providers=providers, environment=environment, recover=recover)

    @staticmethod
    def remote(url: str, token: str) -> "Vouchflow":
        """Use the deployment at `url`."""
        from vouchflow.client.remote import RemoteVouchflow

        return RemoteVouchflow(url, token)

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as resources:
            await self._open(resources)
            self._resources = resources.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._resources.aclose()

    @abstractmethod
    async def _open(self, resources: AsyncExitStack) -> None: ...

    async def validate(self, definition: DefinitionLike) -> views.Validation:
        """Every error and warning of a definition, its stages, and whether its providers are set up."""
        source = Source.of(definition)
        validation = await self._validate(source.data)
        validation.errors = source.locate(validation.errors)
        validation.warnings = source.locate(validation.warnings)
        return validation

    async def save(self, definition: DefinitionLike) -> views.Workflow:
        """Save a dict, or a JSON or YAML file, as a new workflow."""
        source = Source.of(definition)
        with source.locating():
            return await self._create(source.data)

    async def replace(
        self, workflow_id: str, definition: DefinitionLike, *, if_version: int | None = None
    ) -> views.Workflow:
        """Give a workflow a new version. With `if_version`, only if that is still its current one."""
        source = Source.of(definition)
        with source.locating():
            return await self._replace(workflow_id, source.data, if_version)

    async def push(self, definition: DefinitionLike) -> Pushed:
        """Save under the definition's name, making a new version only if it changed."""
        source = Source.of(definition)
        saved = await self._named(source.name) if source.name else None
        if saved is None:
            return Pushed(await self.save(source), "created")
        if _same(saved.definition, source.data):
            return Pushed(saved, "unchanged")
        return Pushed(await self.replace(saved.id, source, if_version=saved.version), "updated")

    async def draft(self, definition: DefinitionLike) -> views.Workflow:
        """Save as the working copy, `<name> (draft)`, and leave the pushed workflow of that name alone.

        Another process may replace the copy at any time, so start it with its `version`.
        """
        source = Source.of(definition)
        if source.name is None:
            return await self.save(source)
        name = source.name.removesuffix(DRAFT_SUFFIX)[: _LONGEST_NAME - len(DRAFT_SUFFIX)] + DRAFT_SUFFIX
        data = {**source.data, "name": name}
        copies = [copy async for copy in self.workflows(name)]
        with source.locating():
            for copy in reversed(copies):
                if _same(copy.definition, data):
                    return copy
                # Someone who has scheduled the copy relies on it as on any other workflow.
                if not [schedule async for schedule in self.schedules(copy.id)]:
                    return await self._replace(copy.id, data, None)
            return await self._create(data)

    async def find(self, name_or_id: str) -> views.Workflow:
        """The workflow with this id, or the caller's own of this name."""
        if is_id(name_or_id, "wf"):
            return await self.workflow(name_or_id)
        if (workflow := await self._named(name_or_id)) is None:
            raise NotFoundError(f"You have no saved workflow named {name_or_id!r}.", code="unknown_name")
        return workflow

    async def _named(self, name: str) -> views.Workflow | None:
        matches = [workflow async for workflow in self.workflows(name)]
        if len(matches) > 1:
            ids = ", ".join(workflow.id for workflow in matches)
            raise ConflictError(
                f"Several of your workflows are named {name!r} ({ids}). Rename or delete all but one.",
                code="ambiguous_name",
            )
        return matches[0] if matches else None

    async def run(
        self,
        workflow_id: str,
        values: JsonObject | None = None,
        *,
        version: int | None = None,
        webhook_url: str | None = None,
        idempotency_key: str | None = None,
    ) -> views.Execution:
        """Start an execution and `wait` for it. A failed one is returned like any other."""
        execution_id = await self.start(
            workflow_id, values, version=version, webhook_url=webhook_url, idempotency_key=idempotency_key
        )
        return await self.wait(execution_id)

    async def execution(self, execution_id: str) -> views.Execution:
        """An execution as it is now, with its steps and their outputs."""
        return await self._complete(await self._read(execution_id))

    async def wait(self, execution_id: str) -> views.Execution:
        """The execution, once it has ended or is waiting for a person."""
        while (execution := await self._read(execution_id, _POLL_SECONDS)).status in _MOVING:
            pass
        return await self._complete(execution)

    async def watch(self, execution_id: str) -> AsyncIterator[views.Execution]:
        """The execution as it changes, ending with what `wait` gives. Only that one is sure to have outputs."""
        execution = await self._read(execution_id)
        while execution.status in _MOVING:
            yield execution
            execution = await self._read(execution_id, _POLL_SECONDS, execution.revision)
        yield await self._complete(execution)

    async def add_schedule(
        self,
        workflow_id: str,
        cron: str,
        values: JsonObject | None = None,
        *,
        timezone: str = "UTC",
        enabled: bool = True,
        webhook_url: str | None = None,
    ) -> views.Schedule:
        """Run a workflow's current version on a five-field cron expression."""
        request = _schedule_request(cron, values, timezone, enabled, webhook_url)
        return await self._add_schedule(workflow_id, request)

    async def replace_schedule(
        self,
        schedule_id: str,
        cron: str,
        values: JsonObject | None = None,
        *,
        timezone: str = "UTC",
        enabled: bool = True,
        webhook_url: str | None = None,
    ) -> views.Schedule:
        """Replace all of a schedule's settings."""
        request = _schedule_request(cron, values, timezone, enabled, webhook_url)
        return await self._replace_schedule(schedule_id, request)

    async def upload(self, path: str | os.PathLike[str], *, content_type: str | None = None) -> str:
        """Upload a file, and give the id that stands for it in an input."""
        file = Path(path)
        data = await asyncio.to_thread(read_upload, file)
        return await self._upload(file.name, content_type or content_type_of(file), data)


def opened(resource: _Resource | None) -> _Resource:
    if resource is None:
        raise RuntimeError("A Vouchflow works only inside `async with`.")
    return resource


def _same(saved: Json, given: Json) -> bool:
    # Not `==`, to which 1 is true and the order of keys means nothing: a prompt shows both.
    return encode(saved) == encode(given)


def _schedule_request(
    cron: str, values: JsonObject | None, timezone: str, enabled: bool, webhook_url: str | None
) -> JsonObject:
    return {
        "cron": cron,
        "timezone": timezone,
        "input": values or {},
        "enabled": enabled,
        "webhookUrl": webhook_url,
    }
