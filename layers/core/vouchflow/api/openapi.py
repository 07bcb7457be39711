"""The OpenAPI document. Nothing here is imported or built until someone asks for it."""

import inspect
from typing import Any, Generic, TypeVar, get_type_hints

from fastapi.openapi.utils import get_openapi
from fastapi.routing import APIRoute
from pydantic import ConfigDict
from starlette.responses import Response

from vouchflow.api.operations import Operation
from vouchflow.api.replies import JSON
from vouchflow.base import jsondata
from vouchflow.base.jsondata import Json, JsonObject
from vouchflow.base.model import Failure, Model
from vouchflow.service.views import Download, Page, Workflow
from vouchflow.workflow.definition import definition_schema

_Data = TypeVar("_Data")
_SCHEMAS = "#/components/schemas/"

_ERRORS = {
    401: "The token is missing, wrong or revoked.",
    403: "The caller may not do this.",
    404: "There is no such record, or it is another user's.",
    409: "The record or the deployment is in no state to take this request.",
    412: "`If-Match` does not name the current version.",
    413: "The request is over a limit, which the message names.",
    415: "The body is not sent as JSON.",
    422: "The request is not valid. `details` lists each fault.",
    429: "Too many requests. `Retry-After` says how long to wait.",
    503: "The store, or a service that the deployment runs on, cannot be used now.",
}


class Meta(Model):
    request_id: str


class PageMeta(Model):
    """Only a null `nextCursor` means the end: a page may be short before that."""

    next_cursor: str | None


class ListMeta(Meta):
    page: PageMeta


class Reply(Model, Generic[_Data]):
    data: _Data
    meta: Meta


class ListReply(Model, Generic[_Data]):
    data: list[_Data]
    meta: ListMeta


class Error(Failure):
    # Unlike other replies' fields, `details` is left out when it has no value.
    model_config = ConfigDict(json_schema_serialization_defaults_required=False)

    details: Json = None


class ErrorReply(Model):
    error: Error
    meta: Meta


def build_document(operations: list[Operation]) -> JsonObject:
    document = get_openapi(
        title="Vouchflow",
        version="1",
        summary="Runs declarative AI workflows and shows its evidence.",
        routes=[_describe(operation) for operation in operations],
    )
    components = document["components"]
    components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    components["schemas"] |= _definition_schemas()
    for operation in operations:
        _complete(document["paths"][operation.path][operation.method.lower()], operation)
    return document


def _describe(operation: Operation) -> APIRoute:
    result = get_type_hints(operation.endpoint)["return"]
    summary, _, description = (inspect.getdoc(operation.endpoint) or "").partition("\n\n")
    route = APIRoute(
        operation.path,
        operation.endpoint,
        methods=[operation.method],
        operation_id=operation.endpoint.__name__,
        tags=[operation.endpoint.__module__.rpartition(".")[2]],
        summary=summary,
        status_code=operation.status,
        response_model=_reply_model(result),
        responses={
            "default": {"model": ErrorReply, "description": "An unexpected failure."},
            **_other_responses(operation, result),
        },
    )
    route.description = description
    return route


def _reply_model(result: Any) -> Any:
    if result is Response:
        return None
    if result is Download:
        return Reply[Json]
    if inspect.isclass(result) and issubclass(result, Page):
        return ListReply.__class_getitem__(result.__pydantic_generic_metadata__["args"])
    return Reply[result]


def _other_responses(operation: Operation, result: Any) -> dict[int | str, JsonObject]:
    statuses = set(operation.errors)
    if operation.needs_token:
        statuses |= {401, 422, 429, 503}
    if operation.permission:
        statuses.add(403)
    if "{" in operation.path:
        statuses.add(404)
    if operation.route.body_field:
        statuses |= {413, 415}
    responses: dict[int | str, JsonObject] = {
        status: {"description": _ERRORS[status], "content": {JSON: {"schema": _reference("ErrorReply")}}}
        for status in sorted(statuses)
    }
    if 429 in responses:
        responses[429]["headers"] = {"Retry-After": _header("integer", "Seconds to wait.")}
    if result is Workflow:
        responses[operation.status] = {"headers": {"ETag": _header("string", "The version, in quotes.")}}
    if result is Download:
        responses[307] = {
            "description": "The value is in S3, which serves it without the envelope.",
            "headers": {"Location": _header("string", "Fetch it without the Authorization header.")},
        }
    return responses


def _complete(entry: JsonObject, operation: Operation) -> None:
    """Add what FastAPI cannot read off a signature."""
    entry["x-audience"] = operation.audience
    entry["security"] = [{"token": []}] if operation.needs_token else []
    for response in entry["responses"].values():
        response.setdefault("headers", {})["x-request-id"] = _header("string", "As in `meta.requestId`.")
    for parameter in entry.get("parameters", []):
        # An optional parameter is left out, never null.
        parameter["schema"] |= parameter["schema"].pop("anyOf", [{}])[0]
    if operation.audience == "ticket":
        entry["requestBody"] = {"required": True, "content": {"application/octet-stream": {}}}
    body = entry.get("requestBody", {}).get("content", {}).get(JSON)
    if body and body["schema"].get("title") == "Definition":
        body["schema"] = _reference("Definition")


def _definition_schemas() -> JsonObject:
    """The definition's JSON Schema, with its parts moved to where OpenAPI keeps them."""
    text = jsondata.encode(definition_schema()).decode().replace("#/$defs/", f"{_SCHEMAS}Definition.")
    schema = jsondata.decode(text)
    parts = {f"Definition.{name}": part for name, part in schema.pop("$defs", {}).items()}
    return {"Definition": {key: value for key, value in schema.items() if not key.startswith("$")}, **parts}


def _reference(name: str) -> JsonObject:
    return {"$ref": _SCHEMAS + name}


def _header(kind: str, description: str) -> JsonObject:
    return {"description": description, "required": True, "schema": {"type": kind}}
