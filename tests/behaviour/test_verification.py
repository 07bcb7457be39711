import pytest

from tests.fakes.chat import Says
from tests.fakes.web import PAGES
from tests.support.definitions import ask, flow, must_contain, search
from tests.support.provider import CALL_USD


def _cited_note(*kinds, **keys):
    criteria = [{"type": kind, "path": "text", "sourceStep": "find"} for kind in kinds or ["urls_in_step"]]
    note = ask("note", "note {{steps.find.output.results}}", after=["find"])
    return flow(search("find"), note | {"verification": {"criteria": criteria, **keys}})


def _verification(user, execution):
    return user.read(f"/verifications/{execution.step('note')['verificationId']}")


def test_a_cited_note_comes_with_evidence_and_no_claim_of_truth(user, provider):
    provider.on("note *", f'They "keep working at minus 25 degrees" (see {PAGES[1].url}).')

    execution = user.run(_cited_note("urls_in_step", "quotes_in_step", "numbers_in_step"))

    verification = _verification(user, execution)
    assert (execution["status"], execution["isMock"]) == ("succeeded", False)
    assert [check["passed"] for check in verification["checks"]] == [True] * 3
    assert PAGES[1].url in str(verification["checks"][0]["evidence"])
    assert verification["assessment"]["factualClaimsVerified"] is False
    assert (verification["executionId"], verification["stepId"]) == (execution["id"], "note")


@pytest.mark.parametrize(("required", "status"), [(True, "failed"), (False, "succeeded")])
def test_an_invented_citation_is_caught_and_the_answer_stays_readable(user, provider, required, status):
    provider.on("note *", "See https://example.org/invented.")

    execution = user.run(_cited_note(required=required))

    note = execution.step("note")
    assert (execution["status"], note["status"]) == (status, status)
    assert (note["error"] or {}).get("code") == ("verification_failed" if required else None)
    assert note["output"]["text"] == "See https://example.org/invented."
    assert _verification(user, execution)["passed"] is False


def test_a_repair_shows_the_model_its_answer_and_the_failed_check(user, provider):
    wrong = "See https://example.org/invented and {{execution.id}}."
    provider.on("note *", wrong, f"See {PAGES[0].url}.")

    execution = user.run(_cited_note(repair=2))

    first, second = provider.prompts("note *")
    assert second.startswith(first)
    assert "https://example.org/invented" in second.partition(wrong)[2]
    assert (execution["status"], execution.step("note")["repairs"]) == ("succeeded", 1)
    assert [rejected["output"]["text"] for rejected in _verification(user, execution)["rounds"]] == [wrong]


def test_rejected_answers_are_paid_for(user, provider):
    provider.on("note*", "poor", "poorer", "good")

    execution = user.run(flow(ask("note", verification=must_contain("good", repair=2))))

    assert execution["costUsd"] == execution.step("note")["costUsd"] == pytest.approx(3 * CALL_USD)


def test_an_answer_outside_its_enum_is_repaired_once_and_then_fails(user, provider):
    provider.on("pick*", {"colour": "teal"})
    schema = {"type": "object", "properties": {"colour": {"enum": ["red", "green"]}}, "required": ["colour"]}

    execution = user.run(
        flow(ask("pick", input={"schema": schema}, verification={"repair": 1}), ask("use", after=["pick"]))
    )

    assert execution.statuses == {"pick": "failed", "use": "skipped"}
    assert len(provider.calls()) == 2


def test_a_cut_off_answer_fails_unless_that_is_allowed(user, provider):
    provider.on("*", Says("Half a sen", cut_off=True))

    execution = user.run(flow(ask("strict"), ask("lenient", input={"allowTruncated": True})))

    assert execution.statuses == {"strict": "failed", "lenient": "succeeded"}
    assert execution.step("strict")["error"]["code"] == "truncated"
    assert execution.step("strict")["output"]["text"] == "Half a sen"
    assert len(provider.calls()) == 2
