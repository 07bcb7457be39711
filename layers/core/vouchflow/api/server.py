"""The local server."""

import socket
import sys
from collections.abc import Callable
from types import FrameType

import uvicorn
from starlette.types import ASGIApp

from vouchflow.api.app import create_app
from vouchflow.base import collector
from vouchflow.base.errors import ConfigurationError
from vouchflow.service.assembly import Service

# Enough for any request but a long poll, whose client asks again.
_SHUTDOWN_SECONDS = 1
# While a thread traces a long source or checks a schema, the event loop waits this long for the interpreter
# after each of its system calls. A request makes some thirty, so at Python's 5 ms it would take 150 ms.
_THREAD_TURN_SECONDS = 0.0005


async def serve(service: Service, port: int, on_ready: Callable[[str], None]) -> None:
    async def get_service() -> Service:
        return service

    await serve_app(create_app(get_service, service.settings), port, on_ready)


async def serve_app(
    app: ASGIApp, port: int, on_ready: Callable[[str], None], host: str = "127.0.0.1"
) -> None:
    """Serve until SIGINT or SIGTERM. `on_ready` gets the server's URL; port 0 takes any free one."""
    config = uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        log_config=None,
        log_level="critical",
        # Its access log would hold upload tickets, and a forwarded address would let a client pick
        # the address that its failed sign-ins count against.
        access_log=False,
        proxy_headers=False,
        server_header=False,
        # Longer than clients keep an idle connection, so that none is closed just as it is reused.
        timeout_keep_alive=75,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    with _listen(host, port) as listener:
        name = f"[{host}]" if listener.family == socket.AF_INET6 else host
        url = f"http://{name}:{listener.getsockname()[1]}"
        await _Server(config, lambda: on_ready(url)).serve([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        reason = error.strerror.partition(" (")[0] if error.strerror else error
        raise ConfigurationError(
            f"Cannot listen on {host}, port {port}: {reason}. Choose another with --port."
        ) from None
    # Connections inherit this. Without it a reply's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, on_ready: Callable[[], None]) -> None:
        super().__init__(config)
        self._on_ready = on_ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        collector.spare_imports()
        sys.setswitchinterval(_THREAD_TURN_SECONDS)
        self._on_ready()

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        # uvicorn would raise the signal again once it has stopped, before the store could be closed.
        self.should_exit = True
