"""Keeps page extraction and webhooks away from anything that is not on the public internet."""

import asyncio
import re
import socket
from collections.abc import Awaitable, Callable, Iterable, Mapping
from ipaddress import IPv4Address, ip_address, ip_network
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from vouchflow.base.errors import ConfigurationError
from vouchflow.sdk import ProviderError

if TYPE_CHECKING:
    import httpx2

_SECONDS = 10

_HOST_NAME = re.compile(r"(?:[a-z0-9_-]{1,63}\.)+[a-z][a-z0-9-]{1,62}")
_INTERNAL_DOMAINS = (
    *("localhost", "localdomain", "local", "internal", "intranet", "private"),
    *("lan", "home", "corp", "svc", "arpa"),
)
_PUBLIC_IPV6 = ip_network("2000::/3")
# Some versions of Python call these global: protocol assignments, Azure's host, and tunnels to IPv4.
_NOT_PUBLIC = [ip_network(each) for each in ("192.0.0.0/24", "168.63.129.16/32", "2001::/23", "2002::/16")]


async def _resolve(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [str(address[0]) for *_, address in found]


class UrlGuard:
    """`allow` and `deny` list domains, each with its subdomains. `resolver` gives a name's addresses."""

    def __init__(
        self,
        allow: Iterable[str] = (),
        deny: Iterable[str] = (),
        resolver: Callable[[str], Awaitable[list[str]]] = _resolve,
        transport: "httpx2.AsyncBaseTransport | None" = None,
    ) -> None:
        self._allow = [_domain_of(entry) for entry in allow]
        self._deny = [_domain_of(entry) for entry in deny]
        self._resolver = resolver
        self._transport = transport

    def check_form(self, url: str) -> str:
        """Every check that needs no network. Gives the host."""
        try:
            parts = urlsplit(url)
            port, host = parts.port, _to_ascii(parts.hostname or "")
        except ValueError:
            raise _blocked("It is not a well-formed URL.") from None
        if parts.scheme not in ("http", "https"):
            raise _blocked("It must start with http:// or https://.")
        if "@" in parts.netloc:
            raise _blocked("It holds credentials.")
        # Parsers disagree about where the host of such a URL ends.
        if re.search(r"[\x00-\x1f\x7f\\]", url) or url != url.strip():
            raise _blocked("It holds a backslash, a control character or a space at one end.")
        if port not in (None, 80, 443):
            raise _blocked("Only ports 80 and 443 are allowed.")
        if not (_is_public(host) or _HOST_NAME.fullmatch(host)) or _is_within(host, _INTERNAL_DOMAINS):
            raise _blocked("Its host is not a public name or address.")
        if _is_within(host, self._deny):
            raise _blocked("Its host is in URL_DENYLIST.")
        if self._allow and not _is_within(host, self._allow):
            raise _blocked("Its host is not in URL_ALLOWLIST.")
        return host

    def check_redirect(self, url: str) -> None:
        """Check where a provider says that it ended up."""
        try:
            self.check_form(url)
        except ProviderError as error:
            raise ProviderError("blocked_url", f"The page redirects elsewhere. {error.message}") from None

    async def check(self, url: str) -> list[str]:
        """Gives the host's addresses, all public. A name that does not resolve is a `retryable` refusal."""
        host = self.check_form(url)
        if _is_public(host):
            return [host]
        try:
            async with asyncio.timeout(_SECONDS):
                addresses = await self._resolver(host)
        except OSError:
            addresses = []
        if not addresses:
            raise _blocked(f"The name {host} does not resolve.", retryable=True)
        if not all(map(_is_public, addresses)):
            raise _blocked(f"The name {host} resolves to an address that is not public.")
        return addresses

    async def post(self, url: str, headers: Mapping[str, str], body: bytes, *, trusted: bool = False) -> int:
        """POST to the very address that was checked, and give the status. No redirect is followed."""
        import httpx2

        addresses = [None] if trusted else await self.check(url)
        # Loading the certificates takes long enough to stall other steps.
        client = await asyncio.to_thread(httpx2.AsyncClient, transport=self._transport, trust_env=False)
        try:
            async with client, asyncio.timeout(_SECONDS):
                for address in addresses:
                    request = client.build_request(
                        "POST", url, headers=headers, content=body, timeout=_SECONDS
                    )
                    if address:
                        request.extensions["sni_hostname"] = request.url.raw_host.decode()
                        request.url = request.url.copy_with(host=address)
                    try:
                        # The body is never read, so a receiver cannot make it endless.
                        response = await client.send(request, stream=True)
                    except httpx2.ConnectError:
                        continue
                    await response.aclose()
                    return response.status_code
        except (TimeoutError, httpx2.TimeoutException):
            raise ProviderError("timeout", f"The receiver did not answer within {_SECONDS} s.") from None
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise ProviderError("network_error", f"The request failed ({type(error).__name__}).") from None
        raise ProviderError("network_error", "No connection could be made to the receiver.")


def _blocked(reason: str, *, retryable: bool = False) -> ProviderError:
    return ProviderError("blocked_url", f"The URL is refused. {reason}", retryable=retryable)


def _to_ascii(host: str) -> str:
    if not host.isascii():
        # Python's own codec is an older standard than browsers follow, and takes straße.de for strasse.de.
        import idna

        host = idna.encode(host, uts46=True).decode()
    return host.lower().removesuffix(".")


def _domain_of(entry: str) -> str:
    """People also write `*.example.org`, `example.org:443` and `https://example.org/`."""
    host = entry.rpartition("://")[2].partition("/")[0].lstrip("*.")
    try:
        return _to_ascii(host if _is_public(host) else urlsplit(f"//{host}").hostname or "")
    except ValueError:
        raise ConfigurationError(
            f"URL_ALLOWLIST and URL_DENYLIST list domains, and {host} is none."
        ) from None


def _is_within(host: str, domains: Iterable[str]) -> bool:
    return any(host == domain or host.endswith(f".{domain}") for domain in domains)


def _is_public(text: str) -> bool:
    """Only the usual spelling of an address counts. Any other, such as `0x7f.1`, is no host name either."""
    try:
        address = ip_address(text)
    except ValueError:
        return False
    if not isinstance(address, IPv4Address) and (address not in _PUBLIC_IPV6 or address.scope_id):
        return False
    return address.is_global and not address.is_multicast and not any(address in each for each in _NOT_PUBLIC)
