"""Checks and repairs, on what a real model writes."""

import re

import pytest

from tests.model.llama import ROOT

pytestmark = pytest.mark.model


async def test_a_repair_round_is_asked_for_recorded_and_counted(flow, run_step):
    # The prompt does not give the word, so the model can learn it only from the failed check.
    verification = {"repair": 1, "criteria": [{"type": "contains", "path": "text", "value": "Lisbon"}]}
    given = {"prompt": "Name one city.", "maxTokens": 150, "allowTruncated": True}
    step = await run_step("llm.generate", given, verification=verification)

    report = await flow.verification(step.verification_id)
    [rejected] = report.rounds
    assert "Lisbon" not in rejected.output["text"]
    assert [check.passed for check in rejected.checks] == [False]
    assert "Lisbon" in step.output["text"]
    assert (step.status, report.passed, step.repairs, step.attempts) == ("succeeded", True, 1, 2)

    first, second = step.calls
    assert second.usage.input_tokens > first.usage.input_tokens
    assert step.usage == first.usage + second.usage
    assert step.cost_usd == pytest.approx(first.cost_usd + second.cost_usd)
    assert first.cost_usd > 0


@pytest.mark.timeout(900)
async def test_the_research_brief_is_judged_by_what_the_model_wrote(flow, search):
    workflow = await flow.save(ROOT / "examples" / "research-brief.yaml")
    execution = await flow.run(workflow.id)
    note = await flow.step(execution.id, "note")
    assert (note.provider, note.is_mock, len(search.requests)) == ("openai", False, 1)

    # So small a model may cite well, badly or not at all. Whichever it did, the verdict must say so.
    text = note.output["text"]
    cited = [url.rstrip(".,") for url in re.findall(r"https?://[^\s)\]>\"]+", text)]
    retrieved = {page.url for page in search.pages}
    is_traced = bool(cited) and set(cited) <= retrieved

    report = await flow.verification(note.verification_id)
    [check] = report.checks
    assert (check.evidence.found, check.evidence.traced) == (
        len(cited),
        sum(url in retrieved for url in cited),
    )
    assert all(text[mention.start : mention.end] in cited for mention in check.evidence.mentions)
    assert (report.passed, execution.status) == (is_traced, "succeeded" if is_traced else "failed")
    assert report.assessment.factual_claims_verified is False
