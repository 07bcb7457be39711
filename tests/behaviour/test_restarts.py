"""A local server that is killed, and started again."""

import time

import pytest

from tests.support.client import data
from tests.support.definitions import approval, ask, ask_each, flow
from tests.support.waiting import until


@pytest.fixture
def server(own_server):
    return own_server(MAX_CONCURRENT_EXECUTIONS="1")


def _crash(server):
    server.host.kill()
    server.host.start()


def test_an_execution_goes_on_from_its_stored_steps_and_then_the_queue_does(server, provider):
    gate = provider.hold("two")
    started = server.ada.start(flow(ask("one"), ask("two", after=["one"]), ask("three", after=["two"])))
    queued = server.ada.start(flow(ask("queued")))
    provider.wait_for("two")

    _crash(server)
    gate.open()

    # Nobody asks after them: the server takes them over by itself.
    provider.wait_for("queued")
    assert provider.prompts() == ["one", "two", "two", "three", "queued"]
    assert [server.ada.finish(each)["status"] for each in (started, queued)] == ["succeeded"] * 2


def test_finished_elements_are_not_called_again(server, provider):
    gate = provider.hold("item 2")
    started = server.ada.start(flow(ask_each(itemParallelism=1)), {"items": [0, 1, 2, 3]})
    provider.wait_for("item 2")

    _crash(server)
    gate.open()

    assert len(server.ada.finish(started).step("each")["output"]["items"]) == 4
    assert provider.prompts() == ["item 0", "item 1", "item 2", "item 2", "item 3"]


def test_an_approval_outlives_a_restart_while_another_branch_finishes(server, provider):
    gate = provider.hold("other")
    started = server.ada.start(flow(approval(), ask("send", after=["approve"]), ask("other")))
    asked = server.ada.watch(started, lambda run: run.step("approve")["status"] == "waiting")
    provider.wait_for("other")

    _crash(server)
    gate.open()
    waiting = server.ada.settle(started)
    _crash(server)
    data(server.ada.decide(started, "approve"))

    assert waiting.statuses == {"approve": "waiting", "send": "pending", "other": "succeeded"}
    assert waiting.step("approve")["approval"] == asked.step("approve")["approval"]
    assert server.ada.finish(started)["status"] == "succeeded"


def test_an_execution_whose_deadline_passed_meanwhile_is_interrupted_and_resumes(server, provider):
    server.ada.run(flow(ask("warm")))
    gate = provider.hold("two")
    started = server.ada.start(flow(ask("one"), ask("two", after=["one"]), timeoutMs=3000))
    provider.wait_for("two")

    server.host.kill()
    time.sleep(3)
    server.host.start()
    gate.open()

    interrupted = server.ada.finish(started)
    assert interrupted["status"] == "interrupted"
    assert server.ada.resume(interrupted)["status"] == "succeeded"
    assert provider.prompts() == ["warm", "one", "two", "two"]


def test_an_undelivered_webhook_outlives_a_restart(server, webhooks):
    inbox = webhooks.inbox(503)
    server.ada.start(flow(ask("a")), webhookUrl=inbox.url)
    until(lambda: "A webhook was not taken" in server.logs(), "the first delivery to fail")
    # Every request writes, so after this one the retry is stored too, and need not wait out its claim.
    server.ada.read("/me")

    _crash(server)

    first, second = inbox.wait_for(2)
    assert first.headers["webhook-id"] == second.headers["webhook-id"]
