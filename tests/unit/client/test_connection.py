import pytest

from tests.fakes.server import FakeServer, Reply
from vouchflow import Vouchflow
from vouchflow.base import errors
from vouchflow.client import connection
from vouchflow.client.connection import Connection

TOKEN = "vf_the-token"
STARTED = Reply({"data": {"id": "exe_1"}}, 202)


def refusal(status, code="some_code", **headers):
    return Reply({"error": {"code": code, "message": "No.", "details": [1]}}, status, headers)


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr(connection, "_FIRST_PAUSE_SECONDS", 0.001)


@pytest.fixture
async def server():
    async with FakeServer() as fake:
        yield fake


@pytest.fixture
async def flow(server):
    async with Vouchflow.remote(server.url, TOKEN) as remote:
        yield remote


async def test_a_start_whose_answer_is_lost_is_repeated_under_one_key(server, flow):
    server.script(
        Reply(fault="reset"), STARTED.but(fault="cut_off"), Reply("Bad gateway", 502), STARTED, STARTED
    )

    assert [await flow.start("wf_1"), await flow.start("wf_1")] == ["exe_1", "exe_1"]

    *repeats, other = (request.headers["idempotency-key"] for request in server.requests)
    assert (len(repeats), len(set(repeats))) == (4, 1)
    assert other not in repeats


@pytest.mark.parametrize("reply", [Reply(fault="reset"), Reply("Gateway timeout", 504)])
async def test_a_change_that_may_have_happened_is_not_repeated(server, flow, reply):
    server.always(reply)

    with pytest.raises(errors.UnavailableError):
        await flow.create_token("ada")
    assert len(server.requests) == 1


async def test_a_server_on_this_machine_is_not_asked_to_compress(server, flow):
    server.script(STARTED)

    await flow.start("wf_1")

    assert server.requests[0].headers["accept-encoding"] == "identity"


async def test_a_rate_limit_is_waited_out(server, flow):
    server.script(refusal(429, **{"retry-after": "1"}), *[Reply("Throttled", 429)] * 8, Reply({"data": None}))

    await flow.delete_file("file_1")

    assert server.requests[1].received_at - server.requests[0].received_at >= 1
    assert len(server.requests) == 10


async def test_it_gives_up_on_a_long_rate_limit_and_a_lasting_fault(server, flow):
    server.script(refusal(429, **{"retry-after": "900000"}))
    server.always(refusal(503))

    with pytest.raises(errors.RateLimitedError):
        await flow.me()
    with pytest.raises(errors.UnavailableError):
        await flow.me()
    assert len(server.requests) == 1 + 5


@pytest.mark.parametrize(
    ("status", "code", "kind"),
    [
        (400, "invalid_json", errors.InvalidError),
        (401, "unauthenticated", errors.UnauthenticatedError),
        (403, "forbidden", errors.ForbiddenError),
        (413, "limit_exceeded", errors.LimitError),
        (500, "bad_configuration", errors.ConfigurationError),
        (500, "internal_error", errors.VouchflowError),
    ],
)
async def test_a_refusal_becomes_the_services_own_error(server, flow, status, code, kind):
    server.script(refusal(status, code))

    with pytest.raises(errors.VouchflowError) as raised:
        await flow.me()

    assert (type(raised.value), raised.value.code, raised.value.details) == (kind, code, [1])


async def test_storage_never_sees_the_token(server):
    async with FakeServer() as storage:
        storage.always(Reply({"data": "the bare value"}))
        server.script(
            Reply(status=307, headers={"location": f"{storage.url}/blob?sig=a%2Fb"}), Reply({"data": 7})
        )
        api = Connection(server.url, TOKEN)

        values = [await api.download(url) for url in ("/api/v1/a", "/api/v1/b", f"{storage.url}/direct")]
        await api.upload(f"{storage.url}/upload", b"content")
        await api.close()

    assert values == [{"data": "the bare value"}, 7, {"data": "the bare value"}]
    assert [request.bearer for request in server.requests] == [TOKEN] * 2
    assert [(each.target, each.bearer) for each in storage.requests] == [
        ("/blob?sig=a%2Fb", ""),
        ("/direct", ""),
        ("/upload", ""),
    ]


@pytest.mark.parametrize(
    "reply", [Reply("<html>"), Reply("<html>", 404), Reply(status=302, headers={"location": "/elsewhere"})]
)
async def test_another_kind_of_server_is_named_as_such(server, flow, reply):
    server.script(reply)

    with pytest.raises(errors.ConfigurationError, match="not as a Vouchflow deployment"):
        await flow.me()
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("url", "token", "message"),
    [
        ("http://flows.invalid", TOKEN, "unencrypted"),
        ("flows.invalid", TOKEN, "must look like"),
        ("https://flows.invalid", "two\nlines", "character that no token has"),
    ],
)
def test_a_bad_address_or_token_is_refused_before_any_request(url, token, message):
    with pytest.raises(errors.ConfigurationError, match=message):
        Connection(url, token)
