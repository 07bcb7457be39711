from concurrent.futures import ThreadPoolExecutor

from tests.support.client import error
from tests.support.definitions import ask, flow


def _assert_limited(send, limit, status):
    """The count starts again each minute, so a burst that spans two may get twice the limit through."""
    with ThreadPoolExecutor(3) as pool:
        replies = list(pool.map(lambda _: send(), range(2 * limit + 1)))
    refused = [reply for reply in replies if reply.status_code != status]
    assert limit <= len(replies) - len(refused) <= 2 * limit
    for reply in refused:
        assert error(reply, 429)["code"] == "rate_limited"
        assert 1 <= int(reply.headers["retry-after"]) <= 60


def test_probes_are_limited_for_each_token_across_the_deployment(deployment):
    admin = deployment.new_user("admin")

    _assert_limited(lambda: admin.post("/providers/health/probe"), 6, 200)

    assert admin.get("/me").status_code == 200
    assert deployment.new_user("admin").post("/providers/health/probe").status_code == 200


def test_requests_starts_and_failed_sign_ins_have_limits_of_their_own(own_server):
    server = own_server(
        RATE_LIMIT_PER_MINUTE="10", EXECUTION_RATE_LIMIT_PER_MINUTE="2", FAILED_SIGN_IN_LIMIT_PER_MINUTE="3"
    )
    workflow_id = server.bob.save(flow(ask("a")))
    stranger = server.client(token="not-a-token")
    claims = iter([f"127.0.0.{n}" for n in range(2, 20)])

    _assert_limited(lambda: server.ada.get("/me"), 10, 200)
    _assert_limited(lambda: server.bob.post(f"/workflows/{workflow_id}/executions"), 2, 202)
    _assert_limited(lambda: stranger.get("/me", headers={"x-forwarded-for": next(claims)}), 3, 401)

    assert server.ada.get(f"{server.url}/console/").status_code == 200
    assert server.ada.get("/health").status_code == 200
