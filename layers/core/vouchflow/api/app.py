"""The ASGI application: the API under /api/, and the landing page and console everywhere else."""

import asyncio
from collections.abc import Awaitable, Callable

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.middleware.gzip import GZipMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from vouchflow.api import replies
from vouchflow.api.middleware import Conventions, Cors, is_api
from vouchflow.api.operations import PREFIX, route_by_path
from vouchflow.api.routes import admin, executions, files, providers, schedules, system, workflows
from vouchflow.api.site import site_app
from vouchflow.base import limits
from vouchflow.base.errors import NotFoundError, VouchflowError
from vouchflow.base.settings import Settings
from vouchflow.service.assembly import Service

OPERATIONS = [
    operation
    for module in (system, providers, workflows, executions, schedules, files, admin)
    for operation in module.routes
]


def create_app(
    get_service: Callable[[], Awaitable[Service]],
    settings: Settings,
    *,
    storage_origin: str | Callable[[], str] | None = None,
) -> ASGIApp:
    """`get_service` is called for each request that needs the service, so /health answers without one.

    `storage_origin` is where the console sends uploads and fetches large outputs, if not here.
    """
    site = site_app(storage_origin)
    api: ASGIApp = GZipMiddleware(_create_api(get_service), minimum_size=16 * limits.KIB, compresslevel=1)
    if settings.cors_origins:
        api = Cors(api, settings.cors_origins)

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        await (api if is_api(scope) else site)(scope, receive, send)

    return Conventions(app)


def _create_api(get_service: Callable[[], Awaitable[Service]]) -> ASGIApp:
    api = FastAPI(
        routes=[*route_by_path(OPERATIONS)],
        exception_handlers=dict.fromkeys(
            (VouchflowError, RequestValidationError, Exception), replies.answer_exception
        ),
        redirect_slashes=False,
        openapi_url=None,
    )
    api.router.default = _no_such_route
    api.state.get_service = get_service
    api.state.operations = OPERATIONS
    api.state.document_lock = asyncio.Lock()
    return api


async def _no_such_route(scope: Scope, receive: Receive, send: Send) -> None:
    raise NotFoundError(f"There is no such route. {PREFIX}/openapi.json lists them all.")
