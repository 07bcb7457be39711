import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from tests.support.client import data, error
from tests.support.definitions import approval, ask, flow
from tests.support.waiting import until


def _verified(user, request):
    return Webhook(user.read("/me")["webhookSecret"]).verify(request.body, request.headers)


def test_the_end_of_an_execution_is_signed_with_its_owners_secret(deployment, user, webhooks):
    inbox = webhooks.inbox()

    started = user.start(flow(ask("a")), webhookUrl=inbox.url)

    [request] = inbox.wait_for()
    event = _verified(user, request)
    assert (event["type"], event["data"]["executionId"]) == ("execution.succeeded", started)
    assert user.execution(started)["status"] == "succeeded"
    with pytest.raises(WebhookVerificationError):
        _verified(deployment.bob, request)


def test_a_request_for_approval_and_a_cancel_are_each_sent(user, webhooks):
    inbox = webhooks.inbox()
    started = user.start(flow(approval()), webhookUrl=inbox.url)
    inbox.wait_for(1)

    user.cancel(started)

    asked, ended = inbox.wait_for(2)
    assert _verified(user, asked)["type"] == "approval.requested"
    assert _verified(user, ended)["type"] == "execution.cancelled"
    assert asked.headers["webhook-id"] != ended.headers["webhook-id"]


def test_a_refused_delivery_is_sent_again_under_the_same_id(deployment, user, webhooks, provider):
    provider.on("a", provider.failure())
    inbox = webhooks.inbox(500)
    user.start(flow(ask("a")), webhookUrl=inbox.url)

    def is_retried():
        deployment.sweep()
        return len(inbox.requests) > 1

    until(is_retried, "a second delivery", pause=0.5)

    first, second = inbox.requests
    assert first.headers["webhook-id"] == second.headers["webhook-id"]
    assert _verified(user, first) == _verified(user, second)
    assert _verified(user, second)["type"] == "execution.failed"


def test_a_url_that_the_guard_refuses_starts_nothing(user, webhooks):
    # Our own receiver, under a name that is not the trusted one.
    url = webhooks.inbox().url.replace("127.0.0.1", "localhost")
    workflow_id = user.save(flow(ask("a")))

    refusal = error(user.post(f"/workflows/{workflow_id}/executions", json={"webhookUrl": url}), 422)

    assert refusal["code"] == "blocked_url"
    assert data(user.get("/executions")) == []
