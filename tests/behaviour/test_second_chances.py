"""Checks that fail must not waste money, nor leave a workflow stuck."""

from tests.support.client import data
from tests.support.definitions import ask, flow, must_contain


def test_a_reused_answer_that_fails_its_checks_is_not_reused_again(user, provider):
    provider.on("a", "poor", "good")
    first = user.run(flow(ask("a")))
    data(
        user.put(f"/workflows/{first['workflowId']}", json=flow(ask("a", verification=must_contain("good"))))
    )

    second = user.resume(first)
    third = user.resume(second)

    assert (second["status"], third["status"], len(provider.calls())) == ("failed", "succeeded", 2)


def test_a_cached_answer_that_fails_its_checks_leaves_the_cache(deployment, provider):
    user = deployment.new_user()
    provider.on("a", "poor", "good")
    user.run(flow(ask("a", cacheSeconds=3600)))

    stricter = flow(ask("a", cacheSeconds=3600, verification=must_contain("good")))

    assert [user.run(stricter)["status"] for _ in range(3)] == ["failed", "succeeded", "succeeded"]
    assert len(provider.calls()) == 2


def test_nothing_is_paid_for_an_answer_whose_source_is_absent(user, provider):
    criteria = [{"type": "numbers_in_step", "path": "text", "source": "input.report"}]

    execution = user.run(flow(ask("a", verification={"criteria": criteria, "repair": 3})))

    assert execution["error"]["code"] == "verification_failed"
    assert "input.report" in execution["error"]["message"]
    assert provider.calls() == []


def test_an_optional_repair_that_cannot_be_made_keeps_the_answer(user, provider):
    provider.on("a*", "poor", provider.failure(400))

    step = user.run(flow(ask("a", verification=must_contain("good", repair=1, required=False)))).step("a")

    assert (step["status"], step["output"]["text"], step["verification"]["passed"]) == (
        "succeeded",
        "poor",
        False,
    )
