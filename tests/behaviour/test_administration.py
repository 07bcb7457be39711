"""Tokens, the allowlist, providers, metrics and the audit trail."""

import pytest

from tests.support.client import data, error
from tests.support.definitions import approval, ask, flow, search
from tests.support.provider import CALL_TOKENS, CALL_USD
from tests.support.waiting import until


def test_a_token_is_shown_once_and_revoked_alone(deployment):
    admin = deployment.admin
    old, new = (data(admin.post("/tokens", json={"name": "rotator"}), 201) for _ in range(2))
    workflow_id = deployment.client(token=old["token"]).save(flow(ask("a")))
    listed = admin.every("/tokens", limit=20)
    assert old["id"] in [token["id"] for token in listed]
    assert old["token"] not in str(listed)

    data(admin.delete(f"/tokens/{old['id']}"))

    error(deployment.client(token=old["token"]).get("/me"), 401)
    assert deployment.client(token=new["token"]).read("/workflows")[0]["id"] == workflow_id


def test_a_token_from_the_settings_cannot_be_revoked_here(deployment):
    [token] = [token for token in deployment.admin.every("/tokens") if token["name"] == "ada"]

    assert "AUTH_TOKENS" in error(deployment.admin.delete(f"/tokens/{token['id']}"), 409)["message"]


def test_a_token_that_the_settings_would_keep_alive_is_not_called_revoked(own_server):
    server = own_server()
    token = data(server.admin.post("/tokens", json={"name": "twice"}), 201)

    server.host.kill()
    server.host.environment["AUTH_TOKENS"] += f",{token['authTokensEntry']}"
    server.host.start()

    assert "AUTH_TOKENS" in error(server.admin.delete(f"/tokens/{token['id']}"), 409)["message"]


def test_the_allowlist_is_checked_on_save_and_shown_in_the_listing(deployment, provider):
    intern = deployment.intern

    refusal = error(intern.post("/workflows", json=flow(search("find"), ask("note"))), 403)
    allowed = intern.run(flow(search("find")))

    assert "llm.generate" in refusal["message"]
    assert allowed["status"] == "succeeded"
    error(intern.put(f"/workflows/{allowed['workflowId']}", json=flow(ask("note"))), 403)
    offers = {offer["name"]: offer["allowedForCaller"] for offer in intern.read("/providers")["capabilities"]}
    assert (offers["web.search"], offers["llm.generate"]) == (True, False)


def test_the_allowlist_is_checked_again_at_every_start(own_server):
    server = own_server()
    execution = server.ada.run(flow(ask("a")))

    server.host.kill()
    server.host.environment["USER_ALLOWED_CAPABILITIES"] = "web.search"
    server.host.start()

    error(server.ada.post(f"/workflows/{execution['workflowId']}/executions"), 403)
    error(server.ada.post(f"/executions/{execution['id']}/resume"), 403)
    assert server.admin.run(flow(ask("a")))["status"] == "succeeded"


def test_providers_are_listed_and_probed_for_free(deployment, provider):
    admin = deployment.new_user("admin")

    listing = admin.read("/providers")
    probes = data(admin.post("/providers/health/probe"))

    assert {each["name"] for each in listing["providers"] if each["configured"]} == {"openai", "tavily"}
    assert {probe["provider"]: probe["status"] for probe in probes} == {"openai": "ok", "tavily": "ok"}
    assert {health["provider"] for health in admin.read("/providers/health")} == {"openai", "tavily"}
    assert provider.calls() == []


def test_metrics_count_requests_calls_and_cost_and_outlast_the_workflow(deployment, user, provider):
    def counts():
        metrics = deployment.admin.read("/metrics", windowHours=2)
        model = next((each for each in metrics["providers"] if each["capability"] == "llm.generate"), {})
        spent = sum(each["costUsd"] for each in metrics["users"] if each["owner"] == user.name)
        return {
            **{name: model.get(name, 0) for name in ("calls", "errors", "outputTokens", "costUsd")},
            **{name: metrics["executions"].get(name, 0) for name in ("started", "failed")},
            "spent": spent,
            "conflicts": metrics["http"]["statuses"].get("409", 0),
        }

    before = counts()
    provider.on("bad", provider.failure())
    execution = user.run(flow(ask("a"), ask("b"), ask("bad")))
    error(user.post(f"/executions/{execution['id']}/cancel"), 409)
    data(user.delete(f"/workflows/{execution['workflowId']}"))

    until(lambda: counts()["conflicts"] > before["conflicts"], "the request to be counted", pause=0.5)
    assert {name: count - before[name] for name, count in counts().items()} == pytest.approx(
        {
            "calls": 3,
            "errors": 1,
            "outputTokens": 2 * CALL_TOKENS,
            "costUsd": 2 * CALL_USD,
            "started": 1,
            "failed": 1,
            "spent": 2 * CALL_USD,
            "conflicts": 1,
        }
    )


def test_the_audit_trail_tells_who_did_what_under_which_request(deployment, user):
    user.headers["x-request-id"] = "audited-request"
    definition = flow(approval("first"), approval("second"))
    workflow_id = user.save(definition)
    data(user.put(f"/workflows/{workflow_id}", json=definition))
    execution_id = user.run(workflow_id)["id"]
    data(user.decide(execution_id, "first"))
    user.cancel(execution_id)
    error(user.get("/metrics"), 403)
    data(user.delete(f"/workflows/{workflow_id}"))

    events = [event for event in deployment.admin.read("/audit-events") if event["actor"] == user.name][::-1]

    assert [(event["action"], event["target"]) for event in events] == [
        ("workflow.create", workflow_id),
        ("workflow.update", workflow_id),
        ("execution.start", execution_id),
        ("approval.approve", execution_id),
        ("execution.cancel", execution_id),
        ("permission.deny", None),
        ("workflow.delete", workflow_id),
    ]
    assert {event["requestId"] for event in events} == {"audited-request"}
