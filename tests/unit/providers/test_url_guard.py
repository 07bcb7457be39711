"""No test here opens a connection: the resolver and the transport are both fakes."""

import socket

import httpx2
import pytest

from vouchflow.base.errors import ConfigurationError
from vouchflow.providers.url_guard import UrlGuard
from vouchflow.sdk import ProviderError

PUBLIC, PUBLIC_V6 = "93.184.215.14", "2606:2800:21f::1"


def guard(*addresses, handler=None, **lists):
    async def resolve(host):
        return list(addresses or [PUBLIC])

    return UrlGuard(resolver=resolve, transport=httpx2.MockTransport(handler), **lists)


@pytest.mark.parametrize(
    "url",
    [
        *(
            f"http://{host}/"
            for host in ("127.0.0.1", "10.1.2.3", "192.168.0.1", "169.254.169.254", "100.64.0.1")
        ),
        *(
            f"http://{host}/"
            for host in ("0.0.0.0", "224.0.0.1", "2130706433", "0x7f.1", "0177.0.0.1", "127.1")
        ),
        *(
            f"http://{host}/"
            for host in ("１２７。0。0。1", "127.0.0.1.", "%31%32%37.0.0.1", "1.2.3.0x4", "")
        ),
        *(
            f"http://[{host}]/"
            for host in ("::1", "::", "::ffff:127.0.0.1", "::ffff:8.8.8.8", "fd00:ec2::254")
        ),
        *(
            f"http://[{host}]/"
            for host in ("fe80::1%25eth0", "64:ff9b::7f00:1", "2002:7f00:1::", "::7f00:1", "x")
        ),
        *(
            f"http://{host}/"
            for host in ("localhost", "LOCALHOST.", "a.localhost", "wiki", "a.internal", "nas.local")
        ),
        *(
            f"{scheme}example.org/"
            for scheme in ("ftp://", "file://", "", " https://", "https://me:pw@", "https://@")
        ),
        *(
            f"https://example.org{rest}"
            for rest in (":8443/", ":0/", ":x/", "\\.example.com/", "\t.com/", " .com")
        ),
    ],
)
async def test_refused(url):
    with pytest.raises(ProviderError) as caught:
        await guard().check(url)
    assert (caught.value.code, caught.value.retryable) == ("blocked_url", False)


@pytest.mark.parametrize(
    "url",
    [
        "HTTPS://Example.org:443/a b?c#d",
        "http://bücher.example./",
        f"http://{PUBLIC}/",
        f"https://[{PUBLIC_V6}]/",
    ],
)
async def test_allowed(url):
    assert await guard().check(url)


@pytest.mark.parametrize("private", ["10.0.0.1", "::ffff:10.0.0.1", "fe80::1"])
async def test_every_address_of_a_name_must_be_public(private):
    with pytest.raises(ProviderError, match="not public"):
        await guard(PUBLIC, private).check("https://example.org/")


async def test_a_name_that_does_not_resolve_may_be_tried_again():
    async def fail(host):
        raise socket.gaierror

    with pytest.raises(ProviderError, match="does not resolve") as caught:
        await UrlGuard(resolver=fail).check("https://example.org/")
    assert caught.value.retryable


@pytest.mark.parametrize(
    ("host", "cause"),
    [
        ("notexample.org", "ALLOWLIST"),
        ("example.org.example.com", "ALLOWLIST"),
        ("a.ADS.example.org.", "DENYLIST"),
    ],
)
async def test_lists_match_whole_domains(host, cause):
    narrowed = guard(allow=["*.Example.org"], deny=["https://ads.example.org/"])
    await narrowed.check("https://www.example.org/")
    with pytest.raises(ProviderError, match=cause):
        await narrowed.check(f"https://{host}/")


async def test_post_connects_to_the_checked_addresses_and_follows_no_redirect():
    seen = []

    def handle(request):
        seen.append(
            (request.url.host, request.headers["host"], request.extensions["sni_hostname"], request.content)
        )
        if len(seen) == 1:
            raise httpx2.ConnectError("No route.")
        return httpx2.Response(307, headers={"location": "https://example.com/"})

    assert await guard(PUBLIC_V6, PUBLIC, handler=handle).post("https://example.org/hook", {}, b"{}") == 307
    assert seen == [(address, "example.org", "example.org", b"{}") for address in (PUBLIC_V6, PUBLIC)]


async def test_only_a_trusted_post_skips_the_check():
    own = guard(handler=lambda request: httpx2.Response(204))
    assert await own.post("http://127.0.0.1:9000/", {}, b"", trusted=True) == 204
    with pytest.raises(ProviderError, match="refused"):
        await own.post("http://127.0.0.1:9000/", {}, b"")


async def test_page_extraction_is_guarded(manage, script, context):
    reader = script("a", "web.extract", {})
    with pytest.raises(ProviderError, match="not public"):
        await manage(reader).call("web.extract", {"url": "https://inside.example.org/"}, context)
    assert reader.requests == []


@pytest.mark.parametrize(
    ("lists", "host"),
    [
        ({"allow": ["strasse.example"]}, "straße.example"),
        ({"deny": ["xn--strae-oqa.example"]}, "straße.example"),
        ({"deny": ["Example.org:443"]}, "example.org"),
        ({"deny": [PUBLIC_V6]}, f"[{PUBLIC_V6}]"),
        ({"deny": [f"https://[{PUBLIC_V6}]/"]}, f"[{PUBLIC_V6}]"),
    ],
)
async def test_no_spelling_gets_round_a_list(lists, host):
    with pytest.raises(ProviderError, match="LIST"):
        await guard(**lists).check(f"https://{host}/")


def test_an_entry_that_is_no_domain_stops_start_up():
    with pytest.raises(ConfigurationError, match="URL_DENYLIST"):
        guard(deny=["[oops"])


@pytest.mark.parametrize("target", ["https://ads.example.com/", "http://10.0.0.7/admin"])
async def test_a_page_that_redirected_past_the_guard_is_not_passed_on(manage, script, context, target):
    reader = script("a", "web.extract", {"url": target, "content": "Text"})
    manager = manage(reader, URL_DENYLIST="ads.example.com")
    with pytest.raises(ProviderError, match="redirects") as caught:
        await manager.call("web.extract", {"url": "https://example.org/go"}, context)
    assert caught.value.code == "blocked_url"
