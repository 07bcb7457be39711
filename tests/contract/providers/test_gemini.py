import pytest

from tests.fakes.gemini import FakeGemini
from tests.fakes.server import Reply

USAGE = {"usageMetadata": {"promptTokenCount": 1000}}


@pytest.fixture
async def gemini(connect):
    return await connect(FakeGemini)


def ended(reason):
    return {"candidates": [{"finishReason": reason}]}


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ({"promptFeedback": {"blockReason": "JAILBREAK"}}, "refused"),
        (ended("SAFETY"), "refused"),
        (ended("RECITATION"), "refused"),
        (ended("IMAGE_SAFETY"), "refused"),
        (ended("MAX_TOKENS"), "truncated"),
        (ended("CONTINUATION"), "truncated"),
        (ended("MALFORMED_FUNCTION_CALL"), "provider_error"),
        (ended("ONE_ADDED_LATER"), "provider_error"),
        (ended("STOP"), "malformed_response"),
        ({"candidates": []}, "malformed_response"),
    ],
)
async def test_a_failure_inside_a_200_is_found_and_paid_for(gemini, body, code):
    gemini.fake.script(Reply(body | USAGE))
    assert (await gemini.failure("llm.generate")).code == code
    assert (len(gemini.fake.requests), gemini.record.usage.input_tokens) == (1, 1000)
    assert gemini.record.cost_usd > 0


async def test_a_reply_with_no_usage_has_an_unknown_cost(gemini):
    gemini.fake.script(Reply({"candidates": [{"content": {"parts": [{"text": "Yes."}]}}]}))
    assert (await gemini.call("llm.generate"))["model"] == "gemini-3.6-flash"
    assert gemini.record.cost_usd is None


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (
            FakeGemini().over_quota("GenerateRequestsPerDayPerProjectPerModel-FreeTier", "3s"),
            "quota_exceeded",
        ),
        (FakeGemini().error(402, "Your prepayment credits are depleted."), "quota_exceeded"),
        (FakeGemini().error(400, "The input token count exceeds the maximum."), "bad_request"),
    ],
)
async def test_errors_that_no_retry_would_change(gemini, reply, code):
    gemini.fake.always(reply)
    assert (await gemini.failure("llm.generate")).code == code
    assert len(gemini.fake.requests) == 1


async def test_the_output_setting_caps_a_step_and_effort_is_a_thinking_level(connect):
    link = await connect(FakeGemini, GEMINI_MAX_OUTPUT_TOKENS="1000")
    await link.call("llm.generate", maxTokens=5000, effort="low")
    assert link.sent["generationConfig"] == {
        "maxOutputTokens": 1000,
        "thinkingConfig": {"thinkingLevel": "LOW"},
    }


@pytest.mark.parametrize(
    ("model", "segment"), [("models/gemini-x", "gemini-x"), ("../files?a=1#b", "..%2Ffiles%3Fa%3D1%23b")]
)
async def test_the_models_name_stays_one_segment_of_the_path(connect, model, segment):
    link = await connect(FakeGemini, GEMINI_MODEL=model)
    await link.call("llm.generate")
    assert link.fake.requests[0].target == f"/v1beta/models/{segment}:generateContent"
