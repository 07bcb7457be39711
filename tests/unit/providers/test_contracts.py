import json

import pytest

from vouchflow.base import limits
from vouchflow.base.errors import InvalidError, LimitError
from vouchflow.providers.calls import Repair
from vouchflow.sdk import ProviderError

STARS = {"type": "object", "properties": {"stars": {"type": "integer", "minimum": 1, "maximum": 5}}}
QUESTIONS = {"colour": {"type": "choice", "instructions": "Which?", "options": ["red", "green"]}}


@pytest.fixture
def ask(manage, script, context):
    async def ask(capability, given, reply, repair=None, **declared):
        ask.script = script("a", capability, reply, **declared)
        return await manage(ask.script).call(capability, given, context, repair)

    return ask


@pytest.mark.parametrize(
    ("capability", "given", "cause"),
    [
        ("web.search", {"query": "oak", "count": 0}, "count"),
        ("web.search", {"qurey": "oak"}, "qurey"),
        ("llm.generate", {"prompt": "Hi", "max_tokens": 5}, "max_tokens"),
        ("llm.generate", {"prompt": "Hi", "attachments": [{"label": "x"}]}, "either text or file"),
        ("llm.extract", {"schema": STARS}, "give text"),
        ("llm.extract", {"schema": STARS, "tools": ["web.search"]}, "cannot research"),
        (
            "llm.decide",
            {"state": "x", "questions": {"q": {"type": "choice", "instructions": "?"}}},
            "two options",
        ),
        ("github.repo", {"repo": "owner/.."}, "repo"),
    ],
)
async def test_bad_input_is_named_and_never_sent(ask, capability, given, cause):
    with pytest.raises(ProviderError, match=cause) as caught:
        await ask(capability, given, {})
    assert (caught.value.code, ask.script.requests) == ("invalid_input", [])


async def test_an_unsafe_schema_is_refused_before_it_is_paid_for(ask):
    with pytest.raises(InvalidError):
        await ask("llm.generate", {"prompt": "Hi", "schema": {"$ref": "other.json"}}, {})
    assert ask.script.requests == []


async def test_too_many_options_are_refused(ask):
    with pytest.raises(ProviderError, match="colour has more options"):
        await ask("llm.decide", {"state": "x", "questions": QUESTIONS}, {}, attributes={"max_options": 1})


async def test_sizes_count_bytes(ask):
    large = "京" * (limits.CALL_BYTES // 3 + 1)
    with pytest.raises(LimitError, match="output"):
        await ask("llm.generate", {"prompt": "Hi"}, {"text": large})


async def test_text_passes_through_unchanged(ask):
    prompt = '6" pipe\nC:\\tmp 京都'
    output = await ask("llm.generate", {"prompt": prompt}, {"text": prompt})
    assert ask.script.requests[0].prompt == prompt
    assert output == {"text": prompt, "model": "scripted-1", "stopReason": "end"}


@pytest.mark.parametrize(
    ("capability", "given", "reply"),
    [
        ("web.search", {"query": "oak"}, None),
        ("web.search", {"query": "oak"}, {"results": [{"title": "No URL"}]}),
        ("llm.extract", {"schema": STARS, "text": "x"}, {"values": {"stars": object()}}),
        ("text.embed", {"texts": ["a", "b"]}, {"embeddings": [[1.0]]}),
        ("text.embed", {"texts": ["a"]}, {"embeddings": [[float("nan")]]}),
        ("text.rerank", {"query": "q", "documents": ["a"]}, {"results": [{"index": 1, "score": 1}]}),
        ("text.rerank", {"query": "q", "documents": ["a"]}, {"results": []}),
        ("llm.decide", {"state": "x", "questions": QUESTIONS}, {"answers": {}}),
        ("llm.decide", {"state": "x", "questions": QUESTIONS}, {"answers": {"colour": {"value": "teal"}}}),
    ],
)
async def test_an_answer_outside_the_contract_fails(ask, capability, given, reply):
    with pytest.raises(ProviderError) as caught:
        await ask(capability, given, reply)
    assert caught.value.code == "malformed_response"


@pytest.mark.parametrize("wrapping", ["{}", "```json\n{}\n```", "Here it is:\n```\n{}\n```\nDone."])
@pytest.mark.parametrize("value", [{"code": "```py\nx = {}\n```"}, [{"id": 1}, {"id": 2}]])
async def test_json_is_found_however_it_is_wrapped(ask, wrapping, value):
    schema = {"type": "object" if isinstance(value, dict) else "array"}
    reply = {"text": wrapping.format(json.dumps(value))}
    assert (await ask("llm.generate", {"prompt": "Hi", "schema": schema}, reply))["json"] == value


@pytest.mark.parametrize(("text", "path"), [('{"stars": 9}', "json.stars"), ("Five stars.", "json")])
async def test_an_answer_outside_the_calls_schema_fails_once_and_stays_readable(ask, text, path):
    with pytest.raises(ProviderError) as caught:
        await ask("llm.generate", {"prompt": "Hi", "schema": STARS}, {"text": text})
    error = caught.value
    assert (error.code, error.output["text"], error.details[0]["path"]) == ("malformed_response", text, path)
    assert len(ask.script.requests) == 1


@pytest.mark.parametrize("more", [{}, {"schema": {"type": "object"}, "allowTruncated": True}])
async def test_a_cut_off_answer_is_neither_mended_nor_asked_again(ask, more):
    reply = {"text": '{"rows":[{"id":1},{"id":', "stopReason": "max_tokens"}
    with pytest.raises(ProviderError, match="Raise maxTokens") as caught:
        await ask("llm.generate", {"prompt": "Hi", **more}, reply)
    assert (caught.value.code, caught.value.output["text"]) == ("truncated", reply["text"])
    assert len(ask.script.requests) == 1


async def test_cut_off_text_can_be_allowed_and_a_capping_setting_is_named(ask):
    reply = {"text": "Once", "stopReason": "max_tokens"}
    assert (await ask("llm.generate", {"prompt": "Hi", "allowTruncated": True}, reply))[
        "stopReason"
    ] == "max_tokens"
    with pytest.raises(ProviderError, match="Raise VOUCHFLOW_PROVIDER_A_MAX_OUTPUT_TOKENS,"):
        await ask("llm.generate", {"prompt": "Hi"}, reply, options={"maxOutputTokens": 100})


async def test_extraction_gives_only_asked_fields_and_may_leave_out_a_required_one(ask):
    schema = {
        "properties": {"rows": {"items": STARS}, "required": {"type": "string"}},
        "required": ["required"],
    }
    reply = {
        "values": {"rows": [{"stars": 4, "x": 1}], "y": 2, "required": None},
        "unreadable": ["y", "rows[1].stars"],
    }
    output = await ask("llm.extract", {"schema": schema, "text": "x"}, reply)
    assert (output["values"], output["unreadable"]) == ({"rows": [{"stars": 4}]}, ["rows[1].stars"])
    with pytest.raises(ProviderError, match=r"values\.stars"):
        await ask("llm.extract", {"schema": STARS, "text": "x"}, {"values": {"stars": 9}})


async def test_only_asked_questions_come_back(ask):
    reply = {"answers": {"colour": {"value": "red"}, "other": {"value": True}}}
    output = await ask("llm.decide", {"state": "x", "questions": QUESTIONS}, reply)
    assert output["answers"] == {
        "colour": {"value": "red", "confidence": None, "probabilities": None, "calibrated": False}
    }


async def test_a_ranking_is_ordered_cut_and_given_its_documents(ask):
    reply = {"results": [{"index": at, "score": score} for at, score in enumerate([0.1, 0.9, 0.5])]}
    output = await ask("text.rerank", {"query": "q", "documents": ["a", {"b": 1}, "c"], "topN": 2}, reply)
    assert [each["document"] for each in output["results"]] == [{"b": 1}, "c"]
    assert await ask("text.rerank", {"query": "q", "documents": []}, None) == {"results": []}


@pytest.mark.parametrize(
    ("capability", "given", "reply"),
    [
        ("llm.generate", {"prompt": "Original"}, {"text": "teal {{input.pin}}"}),
        (
            "llm.extract",
            {"schema": STARS, "instructions": "Original"},
            {"values": {"x": "teal {{input.pin}}"}},
        ),
        (
            "llm.decide",
            {"state": "Original", "questions": QUESTIONS},
            {"answers": {"colour": {"value": "red"}}},
        ),
    ],
)
async def test_a_repair_shows_any_provider_its_answer_and_the_failed_checks(ask, capability, given, reply):
    earlier = {next(iter(reply)): "teal {{input.pin}}", "model": "unrelated"}
    await ask(capability, given, reply, Repair(earlier, ["It must be red."]))
    sent = ask.script.requests[0].model_dump_json()
    assert all(part in sent for part in ("Original", "teal {{input.pin}}", "It must be red."))
    assert "unrelated" not in sent
