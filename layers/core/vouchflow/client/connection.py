"""HTTP to a deployment: where the token may go, what is sent again, and how a reply becomes an error."""

import asyncio
import ipaddress
import random
import time
from collections.abc import Mapping

import httpx2 as httpx

from vouchflow.base import errors, jsondata, limits
from vouchflow.base.jsondata import Json, JsonObject

_API = "/api/v1"
_TIMEOUT = httpx.Timeout(60, connect=10, pool=None)
_MOST_TRIES = 5
_FIRST_PAUSE_SECONDS = 0.25
_RATE_LIMIT_PATIENCE_SECONDS = 15 * 60
_GATEWAY_FAULTS = (502, 503, 504)

_ERRORS: dict[int, type[errors.VouchflowError]] = {
    **{kind.status: kind for kind in errors.VouchflowError.__subclasses__() if kind.status != 500},
    **dict.fromkeys((400, 415), errors.InvalidError),
    **dict.fromkeys(_GATEWAY_FAULTS, errors.UnavailableError),
}


class Connection:
    def __init__(self, url: str, token: str) -> None:
        self._url = url.strip().rstrip("/").removesuffix(_API)
        token = token.strip()
        if not (token and token.isascii() and token.isprintable()):
            raise errors.ConfigurationError("The token is empty, or holds a character that no token has.")
        # Given request by request, never to the client, so that storage URLs cannot get it.
        self._authorization = {"authorization": f"Bearer {token}"}
        is_loopback = _check_is_loopback(self._url)
        self._http = httpx.AsyncClient(
            timeout=_TIMEOUT,
            # A proxy could not reach this machine's own server, and would read the token in the clear.
            trust_env=not is_loopback,
            # On one machine, compressing a reply takes longer than sending it whole.
            headers={"accept-encoding": "identity"} if is_loopback else None,
        )

    async def close(self) -> None:
        await self._http.aclose()

    async def call(
        self,
        method: str,
        path: str,
        body: Json = None,
        *,
        query: Mapping[str, str | int | None] | None = None,
        headers: Mapping[str, str] | None = None,
        repeatable: bool = False,
    ) -> JsonObject:
        """The reply's envelope. A GET, or a `repeatable` call, is also sent again if its answer is lost."""
        sent = {**self._authorization, **(headers or {})}
        content = None
        if method in ("POST", "PUT"):
            jsondata.check(body, "The request")
            content = jsondata.encode(body)
            limits.check_size("The request", len(content), limits.DOCUMENT_BYTES)
            sent["content-type"] = "application/json"
        params = {name: value for name, value in (query or {}).items() if value is not None}
        request = self._http.build_request(
            method, self._url + _API + path, params=params, content=content, headers=sent
        )
        return self._envelope(await self._send(request, repeatable or method == "GET"))

    async def download(self, url: str) -> Json:
        """The value behind an `outputUrl` or `inputUrl`: from the API, or from where that redirects."""
        url = self._absolute(url)
        if url.startswith(f"{self._url}/"):
            request = self._http.build_request("GET", url, headers=self._authorization)
            response = await self._send(request, repeatable=True)
            if not response.has_redirect_location:
                return self._envelope(response)["data"]
            url = str(response.url.join(response.headers["location"]))
        return jsondata.decode((await self._storage("GET", url)).content)

    async def upload(self, url: str, data: bytes) -> None:
        await self._storage("PUT", self._absolute(url), data)

    def _absolute(self, url: str) -> str:
        return self._url + url if url.startswith("/") else url

    async def _storage(self, method: str, url: str, data: bytes | None = None) -> httpx.Response:
        response = await self._send(self._http.build_request(method, url, content=data), method == "GET")
        if not response.is_success:
            raise _error_of(response)
        return response

    async def _send(self, request: httpx.Request, repeatable: bool) -> httpx.Response:
        patience_ends = time.monotonic() + _RATE_LIMIT_PATIENCE_SECONDS
        tries = refusals = 0
        while True:
            try:
                response = await self._http.send(request)
            except httpx.RequestError as error:
                tries += 1
                never_arrived = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
                if tries == _MOST_TRIES or not (repeatable or never_arrived):
                    cause = str(error).rstrip(".") or type(error).__name__
                    raise errors.UnavailableError(
                        f"No answer from {request.url.netloc.decode()}: {cause}.", code="unreachable"
                    ) from error
                pause = _back_off(tries)
            else:
                if response.status_code == 429:
                    # A refused request did nothing, so any kind may be sent again.
                    refusals += 1
                    pause = _retry_after(response) + _back_off(min(refusals, 4))
                    if time.monotonic() + pause > patience_ends:
                        return response
                elif response.status_code in _GATEWAY_FAULTS and repeatable and tries + 1 < _MOST_TRIES:
                    tries += 1
                    pause = _back_off(tries)
                else:
                    return response
            await asyncio.sleep(pause)

    def _envelope(self, response: httpx.Response) -> JsonObject:
        envelope = _object_in(response)
        # The API's own 404 has an envelope. One without it means that the URL is wrong.
        if response.is_error and ("error" in envelope or response.status_code not in (404, 405)):
            raise _error_of(response)
        if "data" not in envelope:
            raise errors.ConfigurationError(
                f"{self._url} answered {response.status_code}, but not as a Vouchflow deployment does. "
                "Check the URL."
            )
        return envelope


def _check_is_loopback(url: str) -> bool:
    """Whether the URL names this machine. Refuses one that would expose the token."""
    try:
        parsed = httpx.URL(url)
    except httpx.InvalidURL:
        parsed = httpx.URL()
    if parsed.scheme not in ("http", "https") or not parsed.host or parsed.userinfo or parsed.query:
        raise errors.ConfigurationError(
            "The deployment's URL must look like https://host or https://host/path."
        )
    try:
        is_loopback = ipaddress.ip_address(parsed.host).is_loopback
    except ValueError:
        is_loopback = parsed.host.rpartition(".")[2] == "localhost"
    if parsed.scheme == "http" and not is_loopback:
        raise errors.ConfigurationError(f"{url} would get the token unencrypted. Use https.")
    return is_loopback


def _back_off(tries: int) -> float:
    return random.uniform(0.5, 1) * _FIRST_PAUSE_SECONDS * 2.0 ** (tries - 1)


def _retry_after(response: httpx.Response) -> int:
    seconds = response.headers.get("retry-after", "")
    return int(seconds) if seconds.isdecimal() else 0


def _object_in(response: httpx.Response) -> JsonObject:
    try:
        body = jsondata.decode(response.content)
    except ValueError:
        return {}
    return body if isinstance(body, dict) else {}


def _error_of(response: httpx.Response) -> errors.VouchflowError:
    """The error that the service raised, or the nearest one for a gateway's or S3's own refusal."""
    kind = _ERRORS.get(response.status_code, errors.VouchflowError)
    match _object_in(response):
        case {"error": {"code": str(code), "message": str(message)} as error}:
            if code == errors.ConfigurationError.default_code:
                kind = errors.ConfigurationError
            return kind(message, code=code, details=error.get("details"))
    host = response.url.netloc.decode()
    return kind(f"{host} answered {response.status_code} {response.reason_phrase}.")
