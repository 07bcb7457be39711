"""What must hold at every endpoint of every vendor."""

import asyncio
import gzip
import json
import subprocess
import sys

import pytest

from tests.contract.providers.samples import SERVED, name_of
from tests.fakes.github import FakeGitHub
from tests.fakes.server import FakeServer, Reply
from tests.fakes.tavily import FakeTavily
from vouchflow.sdk import check_provider

ENDPOINTS = [(vendor, capability) for vendor, served in SERVED.items() for capability in served]

every_endpoint = pytest.mark.parametrize(("vendor", "capability"), ENDPOINTS, ids=name_of)
every_vendor = pytest.mark.parametrize("vendor", SERVED, ids=name_of)

ONE_ATTEMPT = {"PROVIDER_MAX_ATTEMPTS": "1"}
AT_ONCE = {"retry-after": "0"}


def first_capability(vendor):
    return SERVED[vendor][0]


@every_vendor
async def test_it_passes_the_conformance_checks(vendor):
    async with vendor() as fake:
        report = await check_provider(vendor.type, environment=fake.environment)
    assert report.failures == []
    assert fake.requests


@every_endpoint
async def test_a_call_is_one_request_with_the_key_in_a_header(connect, vendor, capability):
    link = await connect(vendor)
    await link.call(capability)
    [request] = link.fake.requests
    assert link.fake.key not in request.target + request.body.decode()
    assert (link.record.provider, link.record.attempts, link.record.error) == (vendor.type, 1, None)


@every_endpoint
async def test_a_bad_key_is_not_retried_and_not_repeated(connect, caplog, vendor, capability):
    link = await connect(vendor)
    link.fake.key = "another-key"
    error = await link.failure(capability)
    assert (error.code, len(link.fake.requests), link.record.cost_usd) == ("auth_failed", 1, 0)
    assert vendor.key not in f"{error} {link.records} {await link.manager.statuses()} {caplog.text}"


@pytest.mark.parametrize(
    ("vendor", "capability"), [each for each in ENDPOINTS if each[0] is not FakeGitHub], ids=name_of
)
async def test_an_account_with_no_money_is_not_retried(connect, vendor, capability):
    link = await connect(vendor)
    link.fake.has_credit = False
    assert (await link.failure(capability)).code == "quota_exceeded"
    assert len(link.fake.requests) == 1


@every_endpoint
@pytest.mark.parametrize(("status", "code"), [(503, "provider_unavailable"), (429, "rate_limited")])
async def test_a_constant_failure_gets_exactly_three_requests(connect, vendor, capability, status, code):
    link = await connect(vendor)
    link.fake.always(link.fake.error(status, "Busy, for org-private.").but(headers=AT_ONCE))
    error = await link.failure(capability)
    assert (error.code, len(link.fake.requests), link.record.attempts) == (code, 3, 3)
    assert ("org-private" in error.message) == (status == 503)


@every_endpoint
@pytest.mark.parametrize("body", ["<html>Sign in</html>", {}, [], b'{"results": [{"url": "ht'])
async def test_a_200_of_another_shape_is_malformed(connect, vendor, capability, body):
    link = await connect(vendor)
    link.fake.script(Reply(body))
    assert (await link.failure(capability)).code == "malformed_response"
    assert len(link.fake.requests) == 1


@every_vendor
@pytest.mark.parametrize(
    ("fault", "code"),
    [("reset", "network_error"), ("cut_off", "network_error"), ("endless", "malformed_response")],
)
async def test_a_broken_reply_fails_without_waiting_for_the_timeout(connect, vendor, fault, code):
    link = await connect(vendor, **ONE_ATTEMPT)
    link.fake.script(Reply({"results": []}, fault=fault))
    assert (await link.failure(first_capability(vendor))).code == code
    assert len(link.fake.requests) == 1


@every_vendor
async def test_an_endless_error_is_dropped_too(connect, vendor):
    link = await connect(vendor, **ONE_ATTEMPT)
    link.fake.script(Reply(status=500, fault="endless"))
    assert "16 MiB" in (await link.failure(first_capability(vendor))).message
    await link.fake.until(lambda: link.fake.requests[0].abandoned)


async def test_a_compressed_reply_is_read_and_bounded_by_its_real_size(connect):
    link = await connect(FakeTavily)
    for padding in (0, 17 * 2**20):
        body = gzip.compress(b'{"results": []}' + b" " * padding, compresslevel=1)
        link.fake.script(Reply(body, headers={"content-encoding": "gzip"}))
    assert await link.call("web.search") == {"results": []}
    assert "16 MiB" in (await link.failure("web.search")).message


async def test_a_dripping_reply_times_out_and_its_connection_is_closed(connect):
    link = await connect(FakeTavily, PROVIDER_TIMEOUT_MS="500", **ONE_ATTEMPT)
    link.fake.script(Reply({"results": [], "query": "x" * 1000}, fault="drip"))
    assert (await link.failure("web.search")).code == "timeout"
    await link.fake.until(lambda: all(request.abandoned for request in link.fake.requests))


@every_vendor
async def test_cancelling_closes_the_connection(connect, vendor):
    link = await connect(vendor)
    link.fake.script(Reply(fault="hang"))
    call = asyncio.create_task(link.call(first_capability(vendor)))
    await link.fake.until(lambda: link.fake.requests, timeout=60)
    call.cancel()
    with pytest.raises(asyncio.CancelledError):
        await call
    await link.fake.until(lambda: link.fake.requests[0].abandoned)
    assert len(link.fake.requests) == 1


@every_vendor
async def test_a_redirect_does_not_take_the_key_elsewhere(connect, vendor):
    link = await connect(vendor)
    async with FakeServer() as elsewhere:
        link.fake.script(Reply(status=307, headers={"location": f"{elsewhere.url}/repositories/1"}))
        error = await link.failure(first_capability(vendor))
    assert (error.code, elsewhere.requests) == ("bad_request", [])
    assert "redirect" in error.message


@every_vendor
@pytest.mark.parametrize("padding", [10, 370])
async def test_a_long_message_is_cut_and_leaves_no_part_of_the_key(connect, vendor, padding):
    link = await connect(vendor)
    link.fake.script(link.fake.error(400, f"Wrong input.\n{'x' * padding} {vendor.key} {'y ' * 5000}"))
    error = await link.failure(first_capability(vendor))
    assert error.code == "bad_request"
    assert "Wrong input. xxx" in error.message
    assert vendor.key[:7] not in error.message
    assert len(error.message) < 500


@every_vendor
async def test_an_error_page_is_not_passed_on(connect, vendor):
    link = await connect(vendor, **ONE_ATTEMPT)
    link.fake.script(Reply("<html><h1>Gateway timeout</h1></html>", 504))
    error = await link.failure(first_capability(vendor))
    assert error.code == "provider_unavailable"
    assert error.message.endswith("answered 504.")


async def test_a_server_that_is_down_is_named_and_costs_nothing(connect):
    link = await connect(FakeTavily, **ONE_ATTEMPT)
    await link.fake.__aexit__()
    error = await link.failure("web.search")
    assert (error.code, link.record.cost_usd) == ("network_error", 0)
    assert f"127.0.0.1:{link.fake.port}" in error.message


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"TAVILY_API_KEY": "pasted-key\r\nX-Other: 1"}, "line break"),
        ({"TAVILY_API_KEY": "“pasted-key”"}, "character"),
        ({"TAVILY_BASE_URL": "127.0.0.1/pasted-key"}, "http(s)"),
    ],
)
async def test_a_mistyped_setting_is_named_and_nothing_is_sent(connect, variables, cause):
    link = await connect(FakeTavily, **variables)
    message = (await link.failure("web.search")).message
    assert cause in message
    assert "pasted-key" not in message
    assert link.fake.requests == []


async def test_calls_share_a_connection(connect):
    link = await connect(FakeTavily)
    for _ in range(3):
        await link.call("web.search")
    assert link.fake.connections_made == 1


@every_vendor
async def test_a_probe_is_free_or_says_that_there_is_none(connect, vendor):
    link = await connect(vendor)
    link.fake.has_credit = vendor is FakeTavily
    has_probe = vendor.type not in ("exa", "jina")
    assert (await link.probe()).status == ("ok" if has_probe else "unsupported")
    assert [request.method for request in link.fake.requests] == ["GET"] * has_probe


@pytest.mark.parametrize("vendor", [each for each in SERVED if each.type not in ("exa", "jina")], ids=name_of)
async def test_a_probe_finds_a_bad_key(connect, vendor):
    link = await connect(vendor)
    link.fake.key = "another-key"
    result = await link.probe()
    assert (result.status, result.error.code) == ("failed", "auth_failed")
    assert vendor.key not in repr(result)


def test_an_adapter_imports_no_other_vendor():
    script = "import json, sys, vouchflow.providers.builtin.tavily; print(json.dumps(list(sys.modules)))"
    modules = json.loads(
        subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    )
    assert {name.rpartition(".")[2] for name in modules} & {vendor.type for vendor in SERVED} == {"tavily"}
