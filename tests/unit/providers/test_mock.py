import json
import time

import pytest

from vouchflow.sdk import ProviderError, check_provider

INPUTS = {
    "llm.generate": {"prompt": "Hi"},
    "llm.extract": {"schema": {"properties": {"vendor": {"type": "string"}}}, "text": "Vendor: Alder Mill"},
    "llm.decide": {"state": "x", "questions": {"q": {"type": "score", "instructions": "How much?"}}},
    "web.search": {"query": "oak"},
    "web.extract": {"url": "https://example.org/a"},
    "text.embed": {"texts": ["oak", "!"]},
    "text.rerank": {"query": "oak", "documents": ["elm", "oak"]},
    "github.repo": {"repo": "a/b", "includeReadme": True},
}
NODE = {
    "type": "object",
    "required": ["kids"],
    "properties": {"kids": {"type": "array", "items": {"$ref": "#"}}},
}


@pytest.fixture
def mock(manage, context):
    async def no_network(host):
        raise AssertionError("The mock must not resolve names.")

    return lambda capability, given, **environment: manage(
        force_mock=True, resolver=no_network, **environment
    ).call(capability, given, context)


async def test_it_conforms():
    assert (await check_provider("mock", {"latencyMs": 30}, environment={})).failures == []


@pytest.mark.parametrize("capability", INPUTS)
async def test_it_is_repeatable_labelled_and_free(mock, context, capability):
    output = await mock(capability, INPUTS[capability])
    assert output == await mock(capability, INPUTS[capability])
    assert capability == "text.rerank" or "mock" in json.dumps(output).lower()
    assert {(each.is_mock, each.cost_usd) for each in context.calls} == {(True, 0)}


async def test_latency_and_prices_can_be_set(mock, context):
    started = time.monotonic()
    await mock(
        "llm.generate",
        {"prompt": "Hi"},
        MOCK_LATENCY_MS="80",
        VOUCHFLOW_PROVIDER_MOCK_OUTPUT_USD_PER_MTOK="1000",
    )
    assert time.monotonic() - started >= 0.079
    assert context.calls[0].cost_usd == context.calls[0].usage.output_tokens / 1000 > 0


async def test_it_cites_results_and_quotes_them_but_not_urls_they_mention(mock):
    results = [
        {
            "url": "https://example.org/Tin_(metal)",
            "snippet": "Tin melts at low heat, says https://example.com/b",
        }
    ]
    text = (await mock("llm.generate", {"prompt": f"Write a short note on these. {json.dumps(results)}"}))[
        "text"
    ]
    assert text.startswith("[MOCK]")
    assert '"Tin melts at low heat"' in text
    assert text.endswith("Sources:\n- https://example.org/Tin_(metal)")


async def test_it_takes_figures_from_its_documents(mock):
    fields = {"total": {"type": "number"}, "quantity": {"type": "integer"}, "dueDate": {"format": "date"}}
    text = "Issued 2027-01-05\nQuantity 3\nSubtotal: $4,000\nTotal: $4,250.75\nDue date: 2027-03-04"
    output = await mock("llm.extract", {"schema": {"properties": fields}, "text": text})
    assert output["values"] == {"total": 4250.75, "quantity": 3, "dueDate": "2027-03-04"}


async def test_it_researches(mock):
    output = await mock("llm.extract", {**INPUTS["llm.extract"], "tools": ["web.extract", "web.search"]})
    assert [(each["tool"], each["error"]) for each in output["toolCalls"]] == [
        ("web.search", None),
        ("web.extract", None),
    ]


@pytest.mark.parametrize(
    "schema",
    [
        {},
        NODE,
        {"type": "integer", "exclusiveMinimum": 10, "multipleOf": 7},
        {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1},
        {"type": "number", "maximum": -3, "multipleOf": 0.5},
        {"type": "string", "minLength": 500},
        {"type": "string", "maxLength": 2},
        {"type": "string", "pattern": r"^(INV|CRN)-\d{4}(/[A-F]+)?$"},
        {"type": "string", "pattern": r"^[^@\s]+@\w+\.[a-z]{2,}$", "minLength": 20},
        {"type": "array", "minItems": 30, "uniqueItems": True, "items": {"type": "string"}},
        {"type": "array", "minItems": 3, "uniqueItems": True, "items": {"enum": [1, 2, 3]}},
        {"type": "array", "prefixItems": [{"const": 1}, {"type": "null"}], "items": False},
        {"type": "array", "contains": {"type": "integer", "minimum": 5}, "minContains": 2},
        {"type": "object", "minProperties": 2, "additionalProperties": {"type": "boolean"}},
        {
            "allOf": [
                {"properties": {"a": {"type": "integer"}}},
                {"properties": {"a": {"minimum": 9}}, "required": ["b"]},
            ]
        },
        {"oneOf": [{"type": "integer"}, {"type": "number"}, {"type": "string"}]},
        {"enum": ["red", "green"], "not": {"const": "red"}},
        {"properties": {"next": {"anyOf": [{"$ref": "#"}, {"type": "null"}]}}, "required": ["next"]},
        {"properties": {"a": {"const": 1}}, "if": {"required": ["a"]}, "then": {"required": ["b"]}},
    ],
    ids=json.dumps,
)
async def test_it_fits_any_schema(mock, schema):
    """The manager has checked the answer against the schema."""
    output = await mock("llm.generate", {"prompt": "Hi", "schema": schema})
    assert json.loads(output["text"].removeprefix("[MOCK] ")) == output["json"]


@pytest.mark.parametrize("schema", [{"not": {}}, {"type": "array", "minItems": 10**9}])
async def test_a_schema_that_it_cannot_fit_is_a_clear_error(mock, schema):
    with pytest.raises(ProviderError, match="fits the schema"):
        await mock("llm.generate", {"prompt": "Hi", "schema": schema})
