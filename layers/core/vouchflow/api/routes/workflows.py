from __future__ import annotations

import asyncio
import re
from typing import Annotated, TypeAlias

from fastapi import Body, Header, Query
from pydantic import AfterValidator, Field

from vouchflow.api.operations import Routes
from vouchflow.api.parameters import (
    Deleted,
    Id,
    Paging,
    Parameters,
    RequestBody,
    SignedIn,
    UseCases,
    Version,
)
from vouchflow.base import limits
from vouchflow.base.jsondata import Json, JsonObject
from vouchflow.base.model import Model
from vouchflow.service.views import Draft, Page, Validation, Workflow

routes = Routes()

# The service checks it, and reports every fault at once.
Definition: TypeAlias = Annotated[Json, Body(title="Definition")]

_ETAG = r'^(\*|(W/)?"[0-9]{1,9}"|[0-9]{1,9})$'


def _check_etag(text: str) -> str:
    if not re.fullmatch(_ETAG, text):
        raise ValueError('This must be the workflow\'s ETag, such as "3"')
    return text


IfMatch: TypeAlias = Annotated[
    str,
    AfterValidator(_check_etag),
    Header(
        alias="If-Match",
        description="The `ETag` that was read. Any other current version gives a 412.",
        json_schema_extra={"pattern": _ETAG},
    ),
]


class WorkflowFilter(Paging):
    name: str | None = Field(default=None, description="Only the caller's own workflows of this name.")


class VersionChoice(Parameters):
    version: Version | None = Field(default=None, description="An earlier version to read.")


class ValidateRequest(RequestBody):
    input: JsonObject | None = None


class ParseRequest(RequestBody):
    text: str


class FormatRequest(RequestBody):
    definition: JsonObject


class DefinitionText(Model):
    text: str


class Starter(DefinitionText):
    name: str
    title: str
    description: str


@routes("POST", "/workflows/validate", "user")
async def validate_definition(
    service: UseCases, caller: SignedIn, draft: Annotated[Json, Body()] = None
) -> Validation:
    """Check a draft definition. Its faults are in the result, so any JSON gets a 200."""
    return await service.workflows.validate(caller, draft)


@routes("POST", "/workflows/parse", "user")
async def parse_definition(service: UseCases, caller: SignedIn, body: ParseRequest) -> Draft:
    """Read and check a definition's YAML or JSON text, giving each fault's line and column."""
    return await service.workflows.read_draft(caller, body.text)


@routes("POST", "/workflows/format", "user")
async def format_definition(body: FormatRequest) -> DefinitionText:
    """Write a definition as YAML."""
    from vouchflow.workflow.yaml_writer import to_yaml_within

    # Escaping it for the reply can double its size.
    most_bytes = limits.REPLY_BYTES // 2
    text = await asyncio.to_thread(to_yaml_within, body.definition, "The definition, as YAML,", most_bytes)
    return DefinitionText(text=text)


@routes("GET", "/starters", "user")
async def list_starters() -> list[Starter]:
    """Example workflows to start from."""
    from vouchflow.workflow.starters import starters

    return [Starter.model_validate(starter, from_attributes=True) for starter in starters()]


@routes("POST", "/workflows", "user", status=201, errors=(403,))
async def create_workflow(service: UseCases, caller: SignedIn, definition: Definition) -> Workflow:
    """Save a definition as a new workflow."""
    return await service.workflows.create(caller, definition)


@routes("GET", "/workflows", "user")
async def list_workflows(
    service: UseCases, caller: SignedIn, query: Annotated[WorkflowFilter, Query()]
) -> Page[Workflow]:
    """List workflows."""
    return await service.workflows.list(caller, query.page, name=query.name)


@routes("GET", "/workflows/{id}", "owner")
async def get_workflow(
    service: UseCases, caller: SignedIn, workflow_id: Id, query: Annotated[VersionChoice, Query()]
) -> Workflow:
    """Read a workflow, or an earlier version of it."""
    return await service.workflows.get(caller, workflow_id, version=query.version)


@routes("PUT", "/workflows/{id}", "owner", errors=(403, 412))
async def replace_workflow(
    service: UseCases,
    caller: SignedIn,
    workflow_id: Id,
    definition: Definition,
    if_match: IfMatch = "*",
) -> Workflow:
    """Replace a workflow's definition, which raises its version."""
    version = None if if_match == "*" else int(if_match.strip('W/"'))
    return await service.workflows.replace(caller, workflow_id, definition, if_version=version)


@routes("DELETE", "/workflows/{id}", "owner", errors=(409,))
async def delete_workflow(service: UseCases, caller: SignedIn, workflow_id: Id) -> Deleted:
    """Delete a workflow with its executions and schedules, unless an execution is active."""
    await service.workflows.delete(caller, workflow_id)
    return Deleted(id=workflow_id)


@routes("POST", "/workflows/{id}/validate", "owner")
async def validate_workflow(
    service: UseCases, caller: SignedIn, workflow_id: Id, body: ValidateRequest | None = None
) -> Validation:
    """Check a saved workflow against today's providers, and an input if one is given."""
    return await service.workflows.revalidate(caller, workflow_id, body.input if body else None)
