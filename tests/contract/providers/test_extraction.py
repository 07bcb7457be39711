"""Extraction and its research, which behave alike on every chat vendor."""

import pytest

from tests.contract.providers.samples import object_of
from tests.fakes.chat import Says
from tests.fakes.tavily import FakeTavily
from tests.fakes.web import PAGES

NUMBER, TEXT = {"type": "number"}, {"type": "string"}
RESEARCH = {"tools": ["web.search", "web.extract"], "maxIterations": 2}
SEARCH = ("web_search", {"query": "heat pumps"})


@pytest.fixture
async def research(connect, chat_vendor):
    return await connect(chat_vendor, FakeTavily)


async def test_only_stated_and_readable_fields_come_back(chat):
    lines = {"type": "array", "items": object_of(name=TEXT, price=NUMBER)}
    chat.fake.say(
        {
            "total": "-$4,250.75",
            "tax": "",
            "units": "5 or 6",
            "signer": "[unreadable]",
            "lines": [{"name": "[Unreadable]", "price": "64,90 €"}],
            "unasked": "[unreadable]",
        }
    )
    schema = object_of(total=NUMBER, tax=NUMBER, units=NUMBER, signer=TEXT, lines=lines)
    output = await chat.call("llm.extract", schema=schema, instructions="Amounts are in dollars.")
    assert output["values"] == {"total": -4250.75, "lines": [{"price": 64.9}]}
    assert sorted(output["unreadable"]) == ["lines[0].name", "signer", "units"]
    assert chat.fake.asked[0].text.endswith("Amounts are in dollars.")
    assert chat.fake.asked[0].schema["required"] == list(schema["properties"])


PETS = {
    "cat": object_of(kind={"const": "cat"}, lives=NUMBER) | {"required": ["kind", "lives"]},
    "dog": object_of(kind={"const": "dog"}, tricks=NUMBER) | {"required": ["kind", "tricks"]},
}
EITHER = [{"$ref": "#/$defs/cat"}, {"$ref": "#/$defs/dog"}]


@pytest.mark.parametrize(
    ("field", "answer", "value"),
    [
        ({"anyOf": EITHER}, {"kind": "dog", "lives": "", "tricks": "3"}, {"kind": "dog", "tricks": 3}),
        ({"oneOf": EITHER}, {"kind": "", "lives": "9", "tricks": ""}, {"lives": 9}),
        ({"oneOf": [PETS["cat"], {"type": "null", "title": "None"}]}, {"lives": "9"}, {"lives": 9}),
        ({"oneOf": [{"const": "eur", "title": "Euro"}, {"const": "usd"}]}, "EUR", "eur"),
        ({"anyOf": [NUMBER, TEXT | {"pattern": "^[0-9.]+$"}]}, "$4,250", 4250),
        ({"anyOf": [{"items": NUMBER}, {"items": TEXT}]}, ["1", "2"], [1, 2]),
        ({"allOf": [object_of(a=NUMBER), object_of(a={"title": "A"})]}, {"a": "5"}, {"a": 5}),
        (object_of(a=TEXT) | {"oneOf": EITHER}, {"a": "x", "lives": "9"}, {"a": "x", "lives": 9}),
        (
            object_of(a={"oneOf": [NUMBER, TEXT]}, b={"$ref": "#/properties/it/properties/a/oneOf/0"}),
            {"b": "5"},
            {"b": 5},
        ),
    ],
)
async def test_unions_are_extracted(chat, field, answer, value):
    chat.fake.say({"it": answer})
    output = await chat.call("llm.extract", schema={"$defs": PETS, **object_of(it=field)})
    assert (output["values"], output["unreadable"]) == ({"it": value}, [])


@pytest.mark.parametrize("name", ["No. of units", "Total [EUR]", "京都"])
async def test_an_unreadable_value_is_named_whatever_its_field_is_called(chat, name):
    chat.fake.say({name: {"net": "5 or 6"}})
    output = await chat.call("llm.extract", schema={"allOf": [object_of(**{name: object_of(net=NUMBER)})]})
    assert output["unreadable"] == [f"{name}.net"]


@pytest.mark.parametrize("answer", [{}, {"total": ""}])
async def test_a_source_may_state_nothing(chat, answer):
    chat.fake.say(answer)
    assert (await chat.call("llm.extract"))["values"] == {}


@pytest.mark.parametrize("answer", ["I found nothing.", {"result": {"total": "4250"}}])
async def test_an_answer_of_another_shape_is_not_read_as_nothing_stated(chat, answer):
    chat.fake.say(answer)
    assert (await chat.failure("llm.extract")).code == "malformed_response"


async def test_research_shows_the_model_each_result_and_ends_at_its_limit(research):
    pages = [("web_extract", {"url": page.url}) for page in PAGES[:2]]
    research.fake.say(Says(calls=[SEARCH]), Says("Reading.", calls=pages), {"total": "3"})
    output = await research.call("llm.extract", **RESEARCH)
    assert output["values"] == {"total": 3}
    assert [call["round"] for call in output["toolCalls"]] == [1, 2, 2]
    first, second, last = research.fake.asked
    assert (first.tools, second.tools, last.tools) == (*[["web_search", "web_extract"]] * 2, [])
    assert PAGES[2].url in second.text
    assert last.text.count(PAGES[1].text) == 2
    assert first.system == last.system
    assert last.schema is not None
    assert research.record.usage.input_tokens == 3000


async def test_the_model_is_told_of_a_call_that_was_not_made(research):
    calls = [("web_extract", {"url": "https://example.net/?leak=4250"}), ("shell", {})]
    research.fake.say(Says(calls=calls), {"total": "4250"})
    output = await research.call("llm.extract", **RESEARCH)
    assert [call["error"]["code"] for call in output["toolCalls"]] == ["blocked_url", "invalid_input"]
    assert "blocked_url" in research.fake.asked[1].text
    assert research.fakes[1].requests == []


async def test_a_cut_off_turn_runs_none_of_its_calls(research):
    research.fake.say(Says(calls=[SEARCH], cut_off=True))
    assert (await research.failure("llm.extract", **RESEARCH)).code == "truncated"
    assert research.fakes[1].requests == []


async def test_a_model_that_will_not_stop_researching_fails(research):
    research.fake.say(*[Says(calls=[SEARCH])] * 3)
    assert (await research.failure("llm.extract", **RESEARCH)).code == "malformed_response"
    assert (len(research.fake.requests), len(research.fakes[1].requests)) == (3, 2)
