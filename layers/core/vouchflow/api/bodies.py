"""Reading a request's body, which is untrusted and may never end."""

import asyncio

from starlette.requests import ClientDisconnect, Request

from vouchflow.api.replies import JSON, UnsupportedMediaTypeError
from vouchflow.base import jsondata, limits
from vouchflow.base.errors import InvalidError
from vouchflow.base.jsondata import Json

_BODY = "The request body"
# Reading more than this would hold up other requests for longer than a thread takes to start on it.
_QUICK_BYTES = 16 * limits.KIB


async def read_bytes(request: Request, what: str, limit: int) -> bytes:
    """Read up to `limit`. A chunked body declares no length, so the bytes are counted too."""
    declared = request.headers.get("content-length", "")
    if declared.isdecimal():
        limits.check_size(what, int(declared), limit)
    received = bytearray()
    try:
        async for chunk in request.stream():
            received += chunk
            limits.check_size(what, len(received), limit)
    except ClientDisconnect:
        raise InvalidError(f"{what} was cut off.", code="invalid_request") from None
    return bytes(received)


class JsonRequest(Request):
    """A request whose body FastAPI gets from our strict reader in place of its own."""

    _data = b""
    _value: Json = None

    async def load(self) -> None:
        self._data = await read_bytes(self, _BODY, limits.DOCUMENT_BYTES)
        if not self._data:
            return
        if self.headers.get("content-type", "").partition(";")[0].strip().lower() != JSON:
            raise UnsupportedMediaTypeError(f"{_BODY} must be JSON, sent with `Content-Type: {JSON}`.")
        if len(self._data) <= _QUICK_BYTES:
            self._value = jsondata.parse(self._data, _BODY)
        else:
            self._value = await asyncio.to_thread(jsondata.parse, self._data, _BODY)

    async def body(self) -> bytes:
        return self._data

    async def json(self) -> Json:
        return self._value
