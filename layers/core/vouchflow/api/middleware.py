"""What happens around every request: its id, the security headers, CORS, the log line and the count."""

import asyncio
import logging
import re
import time
from collections.abc import Collection

from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from vouchflow.api import replies
from vouchflow.base.errors import ForbiddenError, UnavailableError
from vouchflow.base.ids import new_id
from vouchflow.base.logs import log_context

_log = logging.getLogger(__name__)

_REQUEST_ID = re.compile(r"[A-Za-z0-9._-]{8,128}")
_LONGEST_LOGGED_PATH = 200

_HEADERS = {"x-content-type-options": "nosniff", "x-frame-options": "DENY", "referrer-policy": "no-referrer"}
_HTTPS_HEADERS = {"strict-transport-security": "max-age=31536000"}
_API_HEADERS = {
    "cache-control": "no-store",
    "content-security-policy": "default-src 'none'; frame-ancestors 'none'",
}


def is_api(scope: Scope) -> bool:
    return f"{scope['path']}/".startswith("/api/")


class Conventions:
    """The outermost layer, so that no reply is without its id and headers."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        offered = Headers(scope=scope).get("x-request-id", "")
        request_id = offered if _REQUEST_ID.fullmatch(offered) else new_id("req")
        scope["state"] = {}
        status: int | None = None

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = MutableHeaders(scope=message)
                for name, value in _headers_for(scope, request_id).items():
                    headers.setdefault(name, value)
            await send(message)

        started = time.perf_counter()
        with log_context(request_id=request_id):
            earlier = replies.request_id.set(request_id)
            try:
                await self._app(scope, receive, send_with_headers)
            except asyncio.CancelledError:
                # A server that is stopping cancels the long polls that it still holds.
                if status is None:
                    stopping = replies.failure(UnavailableError("The server is stopping. Try again."))
                    await stopping(scope, receive, send_with_headers)
                raise
            except Exception:
                # The framework has sent the 500, and raises again so that the cause can be logged.
                _log.exception("Request crashed")
            finally:
                replies.request_id.reset(earlier)
            await _record(scope, status or 500, time.perf_counter() - started)


class Cors(CORSMiddleware):
    def __init__(self, app: ASGIApp, origins: Collection[str]) -> None:
        super().__init__(
            app,
            allow_origins=origins,
            allow_methods=["GET", "POST", "PUT", "DELETE"],
            allow_headers=["authorization", "idempotency-key", "if-match", "x-request-id"],
            expose_headers=["etag", "retry-after", "x-request-id"],
        )

    def preflight_response(self, request_headers: Headers) -> Response:
        response = super().preflight_response(request_headers)
        if response.status_code == 200:
            return response
        return replies.failure(ForbiddenError(f"{bytes(response.body).decode()}.", code="cors_refused"))


def _headers_for(scope: Scope, request_id: str) -> dict[str, str]:
    return {
        "x-request-id": request_id,
        **_HEADERS,
        **(_HTTPS_HEADERS if scope["scheme"] == "https" else {}),
        **(_API_HEADERS if is_api(scope) else {}),
    }


async def _record(scope: Scope, status: int, seconds: float) -> None:
    state = scope["state"]
    _log.log(
        logging.INFO if is_api(scope) else logging.DEBUG,
        "Request",
        # The query string is left out: an upload's holds its ticket.
        extra={
            "method": scope["method"],
            "path": scope["path"][:_LONGEST_LOGGED_PATH],
            "status": status,
            "duration_ms": round(seconds * 1000, 1),
            "caller": state["caller"].name if "caller" in state else None,
        },
    )
    if "service" in state:
        try:
            await state["service"].metrics.record_request(status, None if state.get("waited") else seconds)
        except Exception:
            _log.exception("The request was not counted")
