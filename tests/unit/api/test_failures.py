"""The API when the service behind it cannot be had."""

import httpx2
import pytest

from tests.support.client import data, error
from vouchflow.api.app import create_app
from vouchflow.base.errors import ConfigurationError
from vouchflow.base.settings import Settings


def _client(failure, origin="http://127.0.0.1"):
    async def get_service():
        raise failure

    app = create_app(get_service, Settings.from_environment({"CORS_ORIGINS": "https://app.example"}))
    return httpx2.AsyncClient(transport=httpx2.ASGITransport(app), base_url=f"{origin}/api/v1")


async def test_a_crash_is_a_500_that_points_at_the_log_and_tells_nothing_else(caplog):
    reply = await _client(RuntimeError("account 4417")).get("/me", headers={"origin": "https://app.example"})

    assert error(reply, 500)["code"] == "internal_error"
    assert reply.headers["x-request-id"] in error(reply, 500)["message"]
    assert reply.headers["access-control-allow-origin"] == "https://app.example"
    assert "4417" not in reply.text
    assert "account 4417" in caplog.text


@pytest.mark.parametrize(
    ("failure", "message"),
    [(OSError("disk 7"), "cannot be reached"), (ConfigurationError("Bad X."), "Bad X.")],
)
async def test_it_is_alive_but_not_ready(failure, message):
    client = _client(failure)

    assert data(await client.get("/health"))["status"] == "ok"
    assert message in error(await client.get("/health/ready"), 503)["message"]


async def test_an_error_is_redacted_on_its_way_out():
    key = "sk-" + "a" * 30

    reply = await _client(ConfigurationError(f"Bad {key}.", details=[key])).get("/me")

    assert error(reply, 500) == {
        "code": "bad_configuration",
        "message": "Bad [REDACTED].",
        "details": ["[REDACTED]"],
    }


@pytest.mark.parametrize(("origin", "is_pinned"), [("https://127.0.0.1", True), ("http://127.0.0.1", False)])
async def test_browsers_are_held_to_https_only_where_it_is_served(origin, is_pinned):
    reply = await _client(OSError(), origin).get("/health")

    assert ("strict-transport-security" in reply.headers) is is_pinned
