"""Retries, what is paid for, and the budget."""

import pytest

from tests.fakes.chat import Says
from tests.support.client import error
from tests.support.definitions import ask, ask_each, flow, must_contain, search
from tests.support.provider import CALL_TOKENS, CALL_USD, prices


def test_a_passing_fault_is_retried_and_a_lasting_one_gets_three_requests(user, provider):
    provider.on("passing", provider.failure(503), "fine")
    provider.on("lasting", provider.failure(503))

    execution = user.run(flow(ask("passing"), ask("lasting")))

    assert execution.statuses == {"passing": "succeeded", "lasting": "failed"}
    assert execution.step("lasting")["error"]["code"] == "provider_unavailable"
    assert [step["attempts"] for step in execution["steps"]] == [2, 3]
    assert (len(provider.calls("passing")), len(provider.calls("lasting"))) == (2, 3)


def test_a_search_that_is_always_throttled_is_a_failure_not_an_empty_result(user, provider):
    provider.on("throttled", provider.failure(429, retry_after=0))
    provider.on("nothing", [])

    execution = user.run(flow(search("throttled"), search("nothing")))

    assert execution.step("throttled")["error"]["code"] == "rate_limited"
    assert execution.step("nothing")["output"]["results"] == []


def test_a_budget_of_five_calls_starts_five_of_twenty(user, provider):
    steps = [ask(f"s{n}") for n in range(20)]

    execution = user.run(flow(*steps, maxParallelism=20, budgetUsd=5 * CALL_USD))

    assert len(provider.calls()) == 5
    assert execution["costUsd"] == pytest.approx(5 * CALL_USD)
    assert [step["error"]["code"] for step in execution["steps"] if step["error"]] == ["budget_exceeded"] * 15


def test_a_budget_holds_under_forty_parallel_calls(user, provider):
    gate = provider.hold("item *")
    step = ask_each(itemParallelism=40, continueOnError=True)
    started = user.start(flow(step, budgetUsd=10.5 * CALL_USD), {"items": list(range(40))})
    provider.wait_for("item *", 10)

    gate.open()

    execution = user.finish(started)
    assert len(provider.calls()) == 10
    assert execution["costUsd"] == pytest.approx(10 * CALL_USD)
    assert [failed["code"] for failed in execution.step("each")["output"]["errors"]] == [
        "budget_exceeded"
    ] * 30


def test_a_call_waits_for_those_in_flight_to_settle_before_it_gives_up(user, provider):
    provider.on("*", Says("cheap", tokens_out=CALL_TOKENS // 10), delay=0.1)

    execution = user.run(flow(*map(ask, "abcd"), budgetUsd=1.5 * CALL_USD))

    assert execution["status"] == "succeeded"
    assert provider.peak() == 1
    assert execution["costUsd"] == pytest.approx(0.4 * CALL_USD)


def test_repairs_count_against_the_budget(user, provider):
    provider.on("a*", "poor")

    execution = user.run(
        flow(ask("a", verification=must_contain("good", repair=3)), budgetUsd=2.5 * CALL_USD)
    )

    assert execution.step("a")["error"]["code"] == "budget_exceeded"
    assert len(provider.calls()) == 2
    assert execution["costUsd"] == pytest.approx(2 * CALL_USD)


def test_cached_tokens_are_priced_as_such(own_server, provider):
    provider.on("a", Says("fine", tokens_in=10_000, cached=8_000, tokens_out=500))
    server = own_server(**prices(read=2, cached=0.2, written=8))

    execution = server.ada.run(flow(ask("a")))

    assert execution["costUsd"] == pytest.approx(0.0096)


def test_an_unknown_price_is_null_and_refuses_a_budget(own_server, provider):
    user = own_server(**prices(), OPENAI_MODEL="home-made").ada
    budgeted = user.save(flow(ask("a"), budgetUsd=1))

    execution = user.run(flow(ask("a")))

    assert (execution["status"], execution["costUsd"]) == ("succeeded", None)
    assert error(user.post(f"/workflows/{budgeted}/executions"), 422)["code"] == "unpriced_model"
