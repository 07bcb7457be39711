"""What every route has in common, through uvicorn and through API Gateway."""

import pytest

from tests.support.client import data, error
from tests.support.definitions import ask, flow
from tests.support.deployments import CORS_ORIGIN
from vouchflow.base.limits import MIB

JSON = {"content-type": "application/json"}


@pytest.mark.parametrize(
    ("offered", "is_kept"),
    [("A-z_0.9-", True), ("x" * 128, True), ("x" * 7, False), ("x" * 129, False), ("two words", False)],
)
def test_a_callers_request_id_is_kept_only_if_it_is_well_formed(deployment, offered, is_kept):
    reply = deployment.ada.get("/me", headers={"x-request-id": offered})

    assert reply.json()["meta"] == {"requestId": reply.headers["x-request-id"]}
    assert (reply.headers["x-request-id"] == offered) is is_kept


@pytest.mark.parametrize("path", ["/nothing", "/workflows/", "/health/ready/now"])
def test_an_unknown_route_is_a_404_in_the_envelope(deployment, path):
    assert error(deployment.ada.get(path), 404)["code"] == "not_found"


def test_a_wrong_method_is_a_405_that_lists_the_right_ones(deployment):
    reply = deployment.ada.patch("/workflows/any")

    assert error(reply, 405)["code"] == "method_not_allowed"
    assert reply.headers["allow"] == "DELETE, GET, HEAD, PUT"
    assert deployment.nobody.head("/health").status_code == 200


@pytest.mark.parametrize("path", ["/health", "/me", "/nothing"])
def test_replies_are_never_cached_sniffed_or_framed(deployment, path):
    headers = deployment.nobody.get(path).headers

    assert (headers["cache-control"], headers["x-content-type-options"]) == ("no-store", "nosniff")
    assert "frame-ancestors 'none'" in headers["content-security-policy"]


def test_only_a_bearer_token_signs_in(deployment):
    token = deployment.ada.token

    for value in ("Bearer", "Bearer wrong", f"Basic {token}", token, f"Bearer {token}x"):
        reply = deployment.nobody.get("/me", headers={"authorization": value})
        assert error(reply, 401)["code"] == "unauthenticated"
        assert reply.headers["www-authenticate"] == "Bearer"
    assert data(deployment.nobody.get("/me", headers={"authorization": f"bearer {token}"}))["name"] == "ada"


def test_the_token_and_the_permission_are_checked_before_the_body(deployment):
    callers = (deployment.nobody, deployment.ada, deployment.admin)

    for content, headers, status in [("{", JSON, 422), ("{}", {}, 415), (" " * (MIB + 1), JSON, 413)]:
        replies = [caller.post("/tokens", content=content, headers=headers) for caller in callers]
        assert [reply.status_code for reply in replies] == [401, 403, status]


def test_the_size_limit_is_exact_and_holds_for_a_chunked_body(deployment):
    def send(content):
        return deployment.ada.post("/workflows/validate", content=content, headers=JSON)

    data(send(b"{}".ljust(MIB)))
    data(send(iter([b"{", b"}"])))
    assert "1 MiB" in error(send(b"{}".ljust(MIB + 1)), 413)["message"]
    assert "1 MiB" in error(send(iter([b" " * MIB, b"{}"])), 413)["message"]


@pytest.mark.parametrize(
    ("content", "status", "cause"),
    [
        (b'{"name": "a", "name": "b"}', 422, "'name' twice"),
        (b'{"n": NaN}', 422, "NaN"),
        (b'{"n": 1e999}', 422, "1e308"),
        (b'{"n": ' + b"9" * 5000 + b"}", 422, "digits"),
        (b'{"text": "\\ud800"}', 422, "surrogate"),
        (b"[" * 65 + b"]" * 65, 413, "64"),
        (b"[" * 100_000, 413, "64"),
    ],
    ids=["repeated key", "NaN", "infinity", "huge integer", "surrogate", "deep", "endless"],
)
def test_json_that_could_not_be_stored_faithfully_is_refused(deployment, content, status, cause):
    assert cause in error(deployment.ada.post("/workflows", content=content, headers=JSON), status)["message"]


def test_bytes_that_are_not_utf_8_are_refused(local_deployment):
    """The emulator's gateway replaces them before the function sees them."""
    reply = local_deployment.ada.post("/workflows", content=b'{"name": "\xff"}', headers=JSON)

    assert error(reply, 422)["code"] == "invalid_json"


@pytest.mark.parametrize("content", [b"null", b"[]", b'"text"', b"\xef\xbb\xbf{}"])
def test_any_json_is_a_draft_that_can_be_validated(deployment, content):
    headers = {"content-type": "Application/JSON; charset=utf-8"}

    assert (
        data(deployment.ada.post("/workflows/validate", content=content, headers=headers))["valid"] is False
    )


def test_nothing_in_a_request_is_ignored_or_converted(user):
    workflow = f"/workflows/{user.save(flow(ask('a')))}"

    def fault(reply):
        [problem] = error(reply, 422)["details"]
        return problem["path"], problem["code"]

    assert fault(user.post(f"{workflow}/executions", json={"inptu": {}})) == ("body.inptu", "unknown_key")
    assert fault(user.post(f"{workflow}/executions", json=[])) == ("body", "wrong_type")
    assert fault(user.post(f"{workflow}/schedules", json={})) == ("body.cron", "missing")
    assert fault(user.post(f"{workflow}/schedules", json={"cron": "0 0 1 1 *", "webhook_url": "x"})) == (
        "body.webhook_url",
        "unknown_key",
    )
    assert fault(user.decide("any", "a", approved="no")) == ("body.approved", "invalid_value")
    assert fault(user.get("/executions?workflow_id=x")) == ("query.workflow_id", "unknown_key")
    assert fault(user.get("/executions?limit=101")) == ("query.limit", "invalid_value")
    assert fault(user.put(workflow, json={}, headers={"if-match": "latest"}))[0] == "header.If-Match"
    assert fault(user.post("/executions/any/cancel", json={"force": True})) == ("body", "unexpected")
    assert fault(user.post(f"{workflow}/executions?workflowVersion=1")) == ("query", "unexpected")
    assert fault(user.delete(f"{workflow}?version=1")) == ("query", "unexpected")
    assert user.read("/executions") == []
    assert user.read(workflow)["version"] == 1


def test_a_mistake_is_answered_with_what_to_send_instead(deployment):
    admin = deployment.admin

    for reply, advice in [
        (
            admin.post("/workflows/any/executions", json={"topic": "tides"}),
            "input, webhookUrl, workflowVersion",
        ),
        (admin.get("/executions?page=2"), "limit, cursor, offset"),
        (admin.put("/workflows/any", json={}, headers={"if-match": "latest"}), 'such as "3"'),
        (admin.post("/tokens", json={"name": "Ada Lovelace"}), "letters, digits"),
    ]:
        assert advice in error(reply, 422)["message"]


def test_only_the_configured_origins_may_read_replies(deployment):
    def allowed(client, origin):
        return client.get("/me", headers={"origin": origin}).headers.get("access-control-allow-origin")

    assert allowed(deployment.ada, CORS_ORIGIN) == allowed(deployment.nobody, CORS_ORIGIN) == CORS_ORIGIN
    assert allowed(deployment.ada, "https://other.example") is None


def test_a_preflight_needs_no_token(local_deployment):
    """The emulator's gateway answers every OPTIONS itself."""

    def preflight(origin):
        asking = {"access-control-request-method": "PUT", "access-control-request-headers": "authorization"}
        return local_deployment.nobody.options("/workflows/any", headers={"origin": origin, **asking})

    assert preflight(CORS_ORIGIN).headers["access-control-allow-origin"] == CORS_ORIGIN
    assert error(preflight("https://other.example"), 403)["code"] == "cors_refused"


def test_a_large_reply_is_compressed_for_those_who_ask(deployment):
    packed = deployment.ada.get("/providers", headers={"accept-encoding": "gzip"})
    plain = deployment.ada.get("/providers", headers={"accept-encoding": "identity"})

    assert (packed.headers["content-encoding"], plain.headers.get("content-encoding")) == ("gzip", None)
    assert data(packed)["capabilities"] == data(plain)["capabilities"]
