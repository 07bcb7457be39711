from __future__ import annotations

import asyncio
import logging
from typing import Literal

from starlette.requests import Request
from starlette.responses import Response

from vouchflow.api.operations import Operation, Routes
from vouchflow.api.parameters import SignedIn, UseCases, current_service
from vouchflow.api.replies import JSON
from vouchflow.base import jsondata
from vouchflow.base.errors import UnavailableError, VouchflowError
from vouchflow.base.model import Model
from vouchflow.service.views import Me

_log = logging.getLogger(__name__)
routes = Routes()


class Alive(Model):
    status: Literal["ok"]


class Ready(Model):
    status: Literal["ready"]


@routes("GET", "/health", "anyone")
async def get_health() -> Alive:
    """Whether the server is alive."""
    return Alive(status="ok")


@routes("GET", "/health/ready", "anyone", errors=(503,))
async def get_readiness(request: Request) -> Ready:
    """Whether the store is reachable and migrated."""
    try:
        await (await current_service(request)).ready()
    except VouchflowError as error:
        raise UnavailableError(error.message, code=error.code) from error
    except Exception as error:
        _log.exception("The store cannot be reached")
        raise UnavailableError("The store cannot be reached. The log has the cause.") from error
    return Ready(status="ready")


@routes("GET", "/openapi.json", "anyone")
async def get_openapi_document(request: Request) -> Response:
    """This API as an OpenAPI document, without the envelope."""
    state = request.app.state
    async with state.document_lock:
        if not hasattr(state, "document"):
            state.document = await asyncio.to_thread(_write_document, state.operations)
    return Response(state.document, media_type=JSON)


def _write_document(operations: list[Operation]) -> bytes:
    from vouchflow.api.openapi import build_document

    return jsondata.encode(build_document(operations))


@routes("GET", "/me", "user")
async def get_me(service: UseCases, caller: SignedIn) -> Me:
    """The caller's name, role and permissions, and the secret that signs their webhooks."""
    return await service.access.me(caller)
