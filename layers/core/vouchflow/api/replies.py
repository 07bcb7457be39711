"""The envelope around every reply, and the one place where a failure becomes a status."""

import math
from collections.abc import Mapping
from contextvars import ContextVar

from fastapi.exceptions import RequestValidationError
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from vouchflow.api import faults
from vouchflow.base import jsondata
from vouchflow.base.errors import RateLimitedError, UnauthenticatedError, VouchflowError
from vouchflow.base.jsondata import JsonObject
from vouchflow.base.redaction import redact_json
from vouchflow.service.views import Download, Page, Workflow

JSON = "application/json"

request_id: ContextVar[str] = ContextVar("request_id")


class MethodNotAllowedError(VouchflowError):
    """`details` is `{allowed}`."""

    status = 405
    default_code = "method_not_allowed"


class UnsupportedMediaTypeError(VouchflowError):
    status = 415
    default_code = "unsupported_media_type"


def success(result: object, status: int) -> Response:
    """Wrap what a route returned."""
    match result:
        case Response():
            return result
        case Page(items=items, next_cursor=cursor):
            return _envelope({"data": items}, status, meta={"page": {"nextCursor": cursor}})
        case Workflow(version=version):
            return _envelope({"data": result}, status, headers={"etag": f'"{version}"'})
        case Download(url=str(url)):
            return RedirectResponse(url)
        case Download(value=value):
            return _envelope({"data": value}, status)
    return _envelope({"data": result}, status)


def failure(error: VouchflowError) -> Response:
    fields = {"code": error.code, "message": error.message}
    if error.details is not None:
        fields["details"] = jsondata.decode(jsondata.encode(error.details))
    return _envelope({"error": redact_json(fields)}, error.status, headers=_advice(error))


async def answer_exception(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        error = faults.describe(error)
    if not isinstance(error, VouchflowError):
        # Its text may hold anything, so it goes to the log alone.
        error = VouchflowError(f"Something went wrong. The log has the cause, under {request_id.get()}.")
    return failure(error)


def _envelope(
    content: JsonObject,
    status: int,
    meta: JsonObject | None = None,
    headers: Mapping[str, str] | None = None,
) -> Response:
    body = jsondata.encode({**content, "meta": {"requestId": request_id.get(), **(meta or {})}})
    return Response(body, status, headers, JSON)


def _advice(error: VouchflowError) -> dict[str, str]:
    """The header with which HTTP tells a client what to do next."""
    match error:
        case UnauthenticatedError():
            return {"www-authenticate": "Bearer"}
        case MethodNotAllowedError():
            return {"allow": ", ".join(error.details["allowed"])}
        case RateLimitedError():
            return {"retry-after": str(math.ceil(error.details["retryAfterSeconds"]))}
    return {}
