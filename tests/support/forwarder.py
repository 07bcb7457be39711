"""A loopback proxy in front of the emulator: it sets a Host header, or lets a test step in."""

import threading
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

_HOP_HEADERS = {"connection", "content-length", "expect", "transfer-encoding"}


class Request(NamedTuple):
    method: str
    path: str
    headers: dict[str, str]
    body: bytes


class Reply(NamedTuple):
    status: int
    headers: list[tuple[str, str]]
    body: bytes


class Forwarder(ThreadingHTTPServer):
    """Set `intercept` to `(request, send) -> Reply`, where `send(request)` asks the emulator."""

    request_queue_size = 256
    block_on_close = False

    def __init__(self, target_port, host=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.intercept = None
        self._target_port = target_port
        self._host = {"host": host} if host else {}

    def answer(self, request):
        intercept = self.intercept
        return intercept(request, self._send) if intercept else self._send(request)

    def _send(self, request):
        with closing(HTTPConnection("127.0.0.1", self._target_port, timeout=120)) as connection:
            connection.request(request.method, request.path, request.body, request.headers | self._host)
            reply = connection.getresponse()
            return Reply(reply.status, reply.getheaders(), reply.read())


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def forward(self):
        headers = {
            name.lower(): value for name, value in self.headers.items() if name.lower() not in _HOP_HEADERS
        }
        reply = self.server.answer(Request(self.command, self.path, headers, self._read_body()))
        self.send_response_only(reply.status)
        for name, value in reply.headers:
            if name.lower() not in _HOP_HEADERS:
                self.send_header(name, value)
        self.send_header("content-length", str(len(reply.body)))
        self.end_headers()
        self.wfile.write(reply.body)

    do_DELETE = do_GET = do_HEAD = do_OPTIONS = do_PATCH = do_POST = do_PUT = forward  # noqa: N815

    def _read_body(self):
        if "transfer-encoding" not in self.headers:
            return self.rfile.read(int(self.headers.get("content-length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size))
            self.rfile.readline()
        self.rfile.readline()
        return b"".join(chunks)


@contextmanager
def forwarding(target_port, host=None):
    with Forwarder(target_port, host) as forwarder:
        threading.Thread(target=forwarder.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield forwarder
        finally:
            forwarder.shutdown()
