"""How a route is declared, and the checks that a request passes on its way to it.

FastAPI analyses a route's signature when the route is made. Doing that for all of them would slow
every cold start, so each is made at its first request.
"""

import functools
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, TypedDict, Unpack

from fastapi.routing import APIRoute
from fastapi.security.utils import get_authorization_scheme_param
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from vouchflow.api import faults, replies
from vouchflow.api.bodies import JsonRequest
from vouchflow.api.parameters import current_service
from vouchflow.service.access import Allowance
from vouchflow.service.callers import Permission

PREFIX = "/api/v1"

Endpoint: TypeAlias = Callable[..., Awaitable[Any]]
Audience: TypeAlias = Literal["anyone", "ticket", "user", "owner", "admin"]


class Options(TypedDict, total=False):
    status: int
    errors: tuple[int, ...]
    permission: Permission
    allowance: Allowance


@dataclass
class Operation:
    method: str
    path: str
    endpoint: Endpoint
    audience: Audience
    status: int = 200
    errors: tuple[int, ...] = ()
    """The statuses that are its own. Those that follow from the conventions are documented anyway."""
    permission: Permission | None = None
    allowance: Allowance | None = None

    @property
    def needs_token(self) -> bool:
        return self.audience not in ("anyone", "ticket")

    @functools.cached_property
    def route(self) -> APIRoute:
        return _CheckedRoute(self)

    async def admit(self, request: Request) -> None:
        access = (await current_service(request)).access
        scheme, token = get_authorization_scheme_param(request.headers.get("authorization"))
        request.state.caller = caller = await access.authenticate(
            token if token and scheme.lower() == "bearer" else None,
            replies.request_id.get(),
            request.client.host if request.client else "unknown",
        )
        if self.allowance:
            await access.limit(caller, self.allowance)
        if self.permission:
            await access.require(caller, self.permission)


class Routes(list[Operation]):
    """A module's operations. `@routes("GET", "/me", "user")` adds one."""

    def __call__(
        self, method: str, path: str, audience: Audience, **options: Unpack[Options]
    ) -> Callable[[Endpoint], Endpoint]:
        def add(endpoint: Endpoint) -> Endpoint:
            self.append(Operation(method, PREFIX + path, endpoint, audience, **options))
            return endpoint

        return add


def route_by_path(operations: Iterable[Operation]) -> list[Route]:
    paths: dict[str, _Methods] = {}
    for operation in operations:
        paths.setdefault(operation.path, _Methods())[operation.method] = operation
    return [Route(path, methods) for path, methods in paths.items()]


class _Methods(dict[str, Operation]):
    """The operations of one path."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        operation = self.get("GET" if scope["method"] == "HEAD" else scope["method"])
        if operation is None:
            allowed = sorted([*self, "HEAD"] if "GET" in self else self)
            raise replies.MethodNotAllowedError(
                f"This path takes only {', '.join(allowed)}.", details={"allowed": allowed}
            )
        await operation.route.app(scope, receive, send)


class _CheckedRoute(APIRoute):
    """Admits the caller before it reads the body. FastAPI's dependencies would run after that."""

    def __init__(self, operation: Operation) -> None:
        @functools.wraps(operation.endpoint)
        async def endpoint(**arguments: Any) -> Response:
            return replies.success(await operation.endpoint(**arguments), operation.status)

        self._operation = operation
        super().__init__(operation.path, endpoint, methods=[operation.method], response_model=None)

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        validate_and_run = super().get_route_handler()
        if not self._operation.needs_token:
            return validate_and_run

        async def handle(request: Request) -> Response:
            await self._operation.admit(request)
            request = JsonRequest(request.scope, request.receive)
            await request.load()
            await self._refuse_what_would_be_ignored(request)
            return await validate_and_run(request)

        return handle

    async def _refuse_what_would_be_ignored(self, request: Request) -> None:
        """Otherwise `DELETE /workflows/{id}?version=1` would delete every version."""
        if request.query_params and not self.dependant.query_params:
            raise faults.invalid_request(
                faults.problem("query", "unexpected", "This route takes no parameters.")
            )
        if self.body_field is None and await request.json() not in (None, {}):
            raise faults.invalid_request(faults.problem("body", "unexpected", "This route takes no body."))
