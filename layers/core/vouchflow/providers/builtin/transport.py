"""The HTTP client that every vendor's adapter sends through."""

from collections.abc import Mapping
from typing import Any

import httpx2

from vouchflow.sdk import ProviderError

# Four times the limit on a call's output, since vendors indent their JSON and escape its text.
_LARGEST_REPLY_MIB = 16

# Reading the certificates is slow. Adapters are imported off the event loop, so it is done here, once.
_TLS = httpx2.create_ssl_context()


class BoundedClient(httpx2.AsyncClient):
    """Reads each reply whole, up to a limit, and raises `ProviderError` when it cannot.

    It has no timeouts and no cap on connections, because the host applies both. It follows no redirect,
    which could carry a key elsewhere.
    """

    def __init__(self, vendor: str, base_url: str, headers: Mapping[str, str]) -> None:
        if not _is_web_address(base_url):
            raise ProviderError("provider_error", f"{vendor} has a base URL that is not an http(s) address.")
        if not all(value.isascii() and value.isprintable() for value in headers.values()):
            raise ProviderError(
                "auth_failed", f"{vendor} was given a key with a line break, or a character that no key has."
            )
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=None)
        super().__init__(base_url=base_url, headers=headers, verify=_TLS, timeout=None, limits=limits)
        self.vendor = vendor

    async def send(self, request: httpx2.Request, **_: Any) -> httpx2.Response:
        try:
            response = await super().send(request, stream=True)
            try:
                body = await self._read(response)
            finally:
                await response.aclose()
        except httpx2.ConnectError as error:
            message = f"{self.vendor} could not be reached at {request.url.netloc.decode()}: {error}"
            raise ProviderError("network_error", message, maybe_billed=False) from error
        except httpx2.RequestError as error:
            message = f"{self.vendor} broke off the connection ({type(error).__name__})."
            raise ProviderError("network_error", message) from error
        response.headers.pop("content-encoding", None)
        return httpx2.Response(response.status_code, headers=response.headers, content=body, request=request)

    async def _read(self, response: httpx2.Response) -> bytes:
        body = bytearray()
        async for chunk in response.aiter_bytes():
            body += chunk
            if len(body) > _LARGEST_REPLY_MIB * 2**20:
                # The error's traceback keeps this frame, and with it the buffer, until the next collection.
                body.clear()
                raise ProviderError(
                    "malformed_response",
                    f"{self.vendor} sent a reply over the limit of {_LARGEST_REPLY_MIB} MiB.",
                )
        return bytes(body)


def _is_web_address(text: str) -> bool:
    try:
        url = httpx2.URL(text)
    except httpx2.InvalidURL:
        return False
    return url.scheme in ("http", "https") and bool(url.host)
