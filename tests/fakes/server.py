"""A small HTTP server on loopback that records what it is asked, and can misbehave on request.

    async with FakeServer() as server:     # on the running event loop
    with FakeServer() as server:           # on a thread of its own, for subprocesses and blocking code

Answers come from `script(...)` while it lasts, then from `always(...)` if set, then from `answer`,
which a subclass overrides.
"""

import asyncio
import json
import socket
import struct
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from http import HTTPStatus
from typing import Literal
from urllib.parse import parse_qsl, urlsplit

Fault = Literal["reset", "hang", "drip", "cut_off", "endless"]

_DRIP_SECONDS = 0.05


@dataclass
class Request:
    method: str
    target: str
    """The path and query, exactly as sent."""
    headers: dict[str, str]
    """By lower-case name."""
    body: bytes
    received_at: float = field(default_factory=time.monotonic)
    answered: bool = False
    abandoned: bool = False
    """The client closed the connection before the whole answer was sent."""

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query))

    @property
    def bearer(self):
        return self.headers.get("authorization", "").removeprefix("Bearer ")

    @cached_property
    def json(self):
        return json.loads(self.body)


@dataclass(frozen=True)
class Reply:
    body: object = b""
    """Bytes and text go as they are, anything else as JSON."""
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    delay: float = 0
    fault: Fault | None = None
    """`reset` and `hang` send nothing. `drip` sends a byte at a time, `cut_off` closes after half of the
    body, and `endless` never stops sending."""

    def but(self, **changes):
        return replace(self, **changes)


class FakeServer:
    def __init__(self):
        self.requests: list[Request] = []
        self.failures: list[Exception] = []
        """What `answer` raised. Leaving the `with` block raises the first, so a fake may assert."""
        self.connections_made = 0
        self.most_in_flight = 0
        self._in_flight = 0
        self._script = deque()
        self._always = None
        self._connections = set()

    async def answer(self, request: Request) -> Reply:
        return Reply({"error": f"Nothing is served at {request.path}."}, 404)

    def script(self, *replies):
        """Answer the next requests with these: each a `Reply`, or a function from the request to one."""
        self._script.extend(replies)

    def always(self, reply):
        """Answer every request with this, until it is set to None."""
        self._always = reply

    async def until(self, condition, timeout=10):
        """Wait for something to hold, such as `lambda: server.requests[0].abandoned`."""
        async with asyncio.timeout(timeout):
            while not condition():
                await asyncio.sleep(0.005)

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0, backlog=1024)
        self.port = self._server.sockets[0].getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        return self

    async def __aexit__(self, *_):
        self._server.close()
        for connection in self._connections:
            connection.cancel()
        await asyncio.gather(*self._connections, return_exceptions=True)
        if self.failures:
            raise self.failures[0]

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        return asyncio.run_coroutine_threadsafe(self.__aenter__(), self._loop).result()

    def __exit__(self, *_):
        try:
            asyncio.run_coroutine_threadsafe(self.__aexit__(), self._loop).result()
        finally:
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    async def _serve(self, reader, writer):
        connection = asyncio.current_task()
        self._connections.add(connection)
        self.connections_made += 1
        request = responding = None
        try:
            # Reading goes on while the answer is prepared, which is how a client's leaving is noticed.
            while True:
                request = await _read_request(reader)
                self.requests.append(request)
                responding = asyncio.create_task(self._respond(request, writer))
        except (asyncio.IncompleteReadError, ConnectionError):
            if request and not request.answered:
                request.abandoned = True
        except asyncio.CancelledError:
            pass  # asyncio logs an error for a connection handler that ends as cancelled.
        finally:
            if responding:
                responding.cancel()
            writer.transport.abort()
            self._connections.discard(connection)

    async def _respond(self, request, writer):
        self._in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self._in_flight)
        try:
            reply = await self._choose(request)
            if reply.delay:
                await asyncio.sleep(reply.delay)
            with suppress(ConnectionError):
                await _send(reply, request, writer)
        finally:
            self._in_flight -= 1

    async def _choose(self, request):
        reply = self._script.popleft() if self._script else self._always or self.answer
        try:
            if callable(reply):
                reply = reply(request)
            return reply if isinstance(reply, Reply) else await reply
        except Exception as error:
            self.failures.append(error)
            return Reply(f"The fake failed: {error!r}", 400)


async def _read_request(reader):
    first_line, *lines = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").strip().split("\r\n")
    method, target, _ = first_line.split(" ")
    headers = {name.lower(): value.strip() for name, value in (line.split(":", 1) for line in lines)}
    body = await reader.readexactly(int(headers.get("content-length", 0)))
    return Request(method, target, headers, body)


async def _send(reply, request, writer):
    head, body = _encode(reply)
    match reply.fault:
        case "hang":
            await asyncio.Future()
        case "reset":
            # Closing without lingering sends a TCP reset in place of an orderly end.
            no_linger = struct.pack("ii", 1, 0)
            writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, no_linger)
            writer.transport.abort()
        case "cut_off":
            writer.write(head + body[: len(body) // 2])
            writer.close()
        case "drip":
            writer.write(head)
            for position in range(len(body)):
                await asyncio.sleep(_DRIP_SECONDS)
                writer.write(body[position : position + 1])
        case "endless":
            writer.write(head)
            while True:
                writer.write(b" " * 65536)
                await writer.drain()
                await asyncio.sleep(0)
        case None:
            writer.write(head + body)
    request.answered = True


def _encode(reply):
    if isinstance(reply.body, bytes | str):
        content_type = "text/html; charset=utf-8"
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
    else:
        content_type = "application/json"
        body = json.dumps(reply.body).encode()
    length = {"connection": "close"} if reply.fault == "endless" else {"content-length": len(body)}
    given = {name.lower(): value for name, value in reply.headers.items()}
    phrase = next((status.phrase for status in HTTPStatus if status == reply.status), "Other")
    lines = [f"HTTP/1.1 {reply.status} {phrase}"]
    lines += [f"{name}: {value}" for name, value in {"content-type": content_type, **length, **given}.items()]
    return "\r\n".join([*lines, "", ""]).encode("latin-1"), body
