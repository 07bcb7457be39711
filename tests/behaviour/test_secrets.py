from tests.support.client import data
from tests.support.definitions import ask, flow, search
from tests.support.waiting import until


def test_a_key_that_a_provider_echoes_is_in_no_reply_record_or_log(deployment, user, provider, webhooks):
    provider.on("[ab]", provider.bad_key(provider.key))
    provider.on("c", provider.failure(400, f"The key {provider.key} may not use this model."))
    inbox = webhooks.inbox()

    execution = user.run(flow(ask("a"), search("b"), ask("c")), webhookUrl=inbox.url)

    assert [step["error"]["code"] for step in execution["steps"]] == [
        "auth_failed",
        "auth_failed",
        "bad_request",
    ]
    assert "[REDACTED]" in execution.step("c")["error"]["message"]
    paths = ["/executions", "/providers", "/providers/health", "/metrics", "/audit-events"]
    paths += [f"/executions/{execution['id']}{part}" for part in ("", "/steps/a", "/steps/b", "/steps/c")]
    replies = [str(deployment.admin.read(path)) for path in paths]
    stored, logs = deployment.stored(), deployment.logs()
    assert execution["id"].encode() in stored
    assert execution["id"] in logs
    assert provider.key.encode() not in stored + inbox.wait_for()[0].body
    assert provider.key not in "".join([logs, *replies])


def test_a_token_is_never_stored_and_logs_hold_no_credentials_or_bodies(deployment, user, provider):
    provider.on("*", "a confidential answer")
    user.run(flow(ask("a", "a confidential prompt {{input.note}}")), {"note": "a confidential input"})
    user.post("/tokens", json={"name": "a confidential name"})
    user.post("/files", json={"name": ["a confidential value"]})

    secret = data(user.get("/me", headers={"x-request-id": f"last-of-{user.name}"}))["webhookSecret"]

    until(lambda: f"last-of-{user.name}" in deployment.logs(), "the request's log line", pause=0.2)
    logs = deployment.logs()
    assert [
        text for text in ("confidential", user.token, deployment.admin.token, secret) if text in logs
    ] == []
    assert user.token.encode() not in deployment.stored()
