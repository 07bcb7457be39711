"""A step that is delivered twice, and one whose process dies."""

from tests.support.definitions import ask, flow

DIAMOND = flow(ask("a"), ask("b", after=["a"]), ask("c", after=["b"]), ask("z", after=["a", "c"]))


def test_a_step_delivered_twice_is_called_once(deployment, user, provider):
    gate = provider.hold("b")
    started = user.start(DIAMOND)
    provider.wait_for("b")

    deployment.deliver_again(started, "a")
    deployment.deliver_again(started, "b")
    gate.open()

    assert user.finish(started)["status"] == "succeeded"
    assert provider.prompts() == ["a", "b", "c", "z"]


def test_a_crash_repeats_only_the_call_in_flight(deployment, user, provider):
    gate = provider.hold("b")
    started = user.start(DIAMOND)
    provider.wait_for("b")

    deployment.crash()
    provider.wait_for("b", 2)
    gate.open()

    assert user.finish(started)["status"] == "succeeded"
    assert provider.prompts() == ["a", "b", "b", "c", "z"]
