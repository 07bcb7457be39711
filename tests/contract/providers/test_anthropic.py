import pytest

from tests.contract.providers.samples import object_of
from tests.fakes.anthropic import FakeAnthropic
from tests.fakes.chat import Says
from tests.fakes.server import Reply
from vouchflow.sdk import Usage


@pytest.fixture
async def claude(connect):
    return await connect(FakeAnthropic)


def message(text="Yes.", model="claude-opus-5-5", **changes):
    return Reply(FakeAnthropic().write(Says(text), model) | changes)


def tokens(read, written, **more):
    return {"input_tokens": read, "output_tokens": written, **more}


async def test_effort_is_explicit_and_refusals_may_fall_back(claude):
    await claude.call("llm.generate")
    assert (claude.sent["model"], claude.sent["fallbacks"]) == ("claude-opus-5-5", "default")
    assert claude.sent["output_config"] == {"effort": "medium"}
    await claude.call("llm.generate", effort="max", maxTokens=100_000)
    assert (claude.sent["output_config"], claude.sent["max_tokens"]) == ({"effort": "max"}, 100_000)


async def test_an_older_model_gets_no_effort_and_the_fallback_can_be_turned_off(connect):
    link = await connect(
        FakeAnthropic, ANTHROPIC_MODEL="claude-haiku-4-5", ANTHROPIC_REFUSAL_FALLBACK="false"
    )
    await link.call("llm.generate")
    assert set(link.sent) == {"model", "max_tokens", "messages"}


async def test_a_schema_past_the_vendors_limits_is_not_enforced(claude):
    claude.fake.say({})
    optional = {f"field{number}": {"type": "string"} for number in range(25)}
    await claude.call("llm.generate", schema=object_of(**optional) | {"required": []})
    assert claude.fake.asked[0].schema is None


async def test_the_three_input_counts_are_added_and_each_has_its_price(claude):
    usage = tokens(1000, 500, cache_read_input_tokens=8000, cache_creation_input_tokens=1000)
    claude.fake.script(message(usage=usage))
    await claude.call("llm.generate")
    assert claude.record.usage == Usage(
        input_tokens=10_000, output_tokens=500, cache_read_tokens=8000, cache_write_tokens=1000
    )
    assert claude.record.cost_usd == pytest.approx(0.004 + 0.0016 + 0.005 + 0.01)


REFUSALS = pytest.mark.parametrize(
    ("category", "written", "cost"), [("cyber", 0, 0), (None, 0, 0), ("bio", 0, 0.004), ("cyber", 50, 0.005)]
)


@REFUSALS
async def test_a_refusal_costs_only_what_is_billed(claude, category, written, cost):
    details = {"type": "refusal", "category": category, "explanation": None}
    claude.fake.script(message("", stop_reason="refusal", stop_details=details, usage=tokens(1000, written)))
    assert (await claude.failure("llm.generate")).code == "refused"
    assert (len(claude.fake.requests), claude.record.cost_usd) == (1, pytest.approx(cost))


@REFUSALS
async def test_after_a_fallback_each_billed_attempt_counts_at_its_own_price(claude, category, written, cost):
    iterations = [
        tokens(1000, written, type="message", model="claude-opus-5-5"),
        tokens(1000, 100, type="fallback_message", model="claude-opus-4-8"),
    ]
    handover = {"type": "fallback", "trigger": {"type": "refusal", "category": category}}
    content = [handover, {"type": "text", "text": "Yes."}]
    usage = tokens(1000, 100, iterations=iterations)
    claude.fake.script(message(model="claude-opus-4-8", content=content, usage=usage))
    output = await claude.call("llm.generate")
    assert (output["text"], output["model"], claude.record.model) == ("Yes.", *["claude-opus-4-8"] * 2)
    assert claude.record.cost_usd == pytest.approx(cost + 0.0075)


@pytest.mark.parametrize(
    ("stop_reason", "code"),
    [
        ("model_context_window_exceeded", "truncated"),
        ("schema_enforcement_failed", "malformed_response"),
        (None, "malformed_response"),
        ("pause_turn", "provider_error"),
        ("one_added_later", "provider_error"),
    ],
)
async def test_an_unfinished_message_is_no_answer(claude, stop_reason, code):
    claude.fake.script(message(stop_reason=stop_reason))
    assert (await claude.failure("llm.generate")).code == code
    assert len(claude.fake.requests) == 1


@pytest.mark.parametrize(
    ("error", "code", "requests"),
    [
        ((400, "You have reached your specified workspace API usage limits."), "quota_exceeded", 1),
        ((402, "Payment failed.", "billing_error"), "quota_exceeded", 1),
        ((429, "Capped.", "rate_limit_error", "enforced_spend_limit_reached"), "quota_exceeded", 1),
        ((429, "Capped.", "rate_limit_error", "contract_spend_limit_reached"), "quota_exceeded", 1),
        (
            (400, "The PDF is not valid.", "invalid_request_error", "media_processing_failed"),
            "bad_request",
            1,
        ),
        ((404, "model: claude-none", "not_found_error"), "not_found", 1),
        ((413, "Too large.", "request_too_large"), "bad_request", 1),
        ((529, "Overloaded.", "overloaded_error"), "provider_unavailable", 3),
    ],
)
async def test_errors(claude, error, code, requests):
    claude.fake.always(claude.fake.error(*error).but(headers={"retry-after": "0", "x-should-retry": "true"}))
    assert (await claude.failure("llm.generate")).code == code
    assert len(claude.fake.requests) == requests


async def test_a_retired_model_fails_the_probe_though_it_is_listed(claude):
    claude.fake.lifecycle = "retired"
    assert (await claude.probe()).error.code == "not_found"
