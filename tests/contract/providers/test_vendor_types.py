"""What the adapters send, and what the fakes answer, checked against each vendor's own SDK."""

import inspect
from typing import Literal, get_args

import pytest
from pydantic import ConfigDict, TypeAdapter

from tests.contract.providers.samples import PDF_ID, object_of
from tests.fakes.anthropic import FakeAnthropic
from tests.fakes.chat import Says
from tests.fakes.exa import FakeExa
from tests.fakes.gemini import FakeGemini
from tests.fakes.jev import FakeJev
from tests.fakes.openai import FakeOpenAI
from tests.fakes.tavily import FakeTavily

# Each SDK is imported in its test, as together they would add seconds to collecting every run.

TURN = Says("Looking.", calls=[("web_search", {"query": "heat pumps"})])
FILTERS = [{"days": 7, "includeDomains": ["example.org"]}, {"excludeDomains": ["example.org"]}]


async def chat_requests(connect, vendor):
    """Bodies that between them use everything that a chat adapter can send."""
    link = await connect(vendor, FakeTavily, OPENAI_ACCEPTS_PDF="true")
    schema = object_of(stars={"type": "integer", "minimum": 1})
    await link.call(
        "llm.generate", system="Be brief.", effort="high", attachments=[{"file": PDF_ID}], schema=schema
    )
    link.fake.say(Says("Looking.", calls=[*TURN.calls, ("unknown", {})]))
    await link.call("llm.extract", tools=["web.search"], maxIterations=1)
    await link.call("llm.decide")
    return [request.json for request in link.fake.requests]


def check_typed_dict(shape, body):
    """Pydantic checks an Iterable only as it is read and drops unknown keys, so the copy must be equal."""

    def read(value):
        if isinstance(value, dict):
            return {key: read(member) for key, member in value.items()}
        if hasattr(value, "model_dump"):
            return value.model_dump(exclude_unset=True)
        return value if isinstance(value, str | int | float | None) else [read(element) for element in value]

    adapter = TypeAdapter(list[shape], config=ConfigDict(arbitrary_types_allowed=True))
    assert read(adapter.validate_python([body])) == [body]


async def test_openai(connect):
    from openai.types import EmbeddingCreateParams
    from openai.types.chat import ChatCompletion
    from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming

    bodies = await chat_requests(connect, FakeOpenAI)
    for body in bodies:
        check_typed_dict(CompletionCreateParamsNonStreaming, body)
    with pytest.raises(AssertionError):
        check_typed_dict(CompletionCreateParamsNonStreaming, bodies[0] | {"misspelt": 1})
    link = await connect(FakeOpenAI)
    await link.call("text.embed", task="retrieval.query")
    check_typed_dict(EmbeddingCreateParams, link.sent)
    ChatCompletion.model_validate(link.fake.write(TURN, "gpt-5.4"))


async def test_anthropic(connect):
    from anthropic.types.beta import BetaFallbacksParam, BetaMessage
    from anthropic.types.beta.message_create_params import MessageCreateParamsNonStreaming

    for body in await chat_requests(connect, FakeAnthropic):
        # Pydantic would take this string for the Iterable that is its other form.
        assert Literal[body.pop("fallbacks")] in get_args(BetaFallbacksParam)
        # The SDK allows any object here, but pydantic would choose its narrower form and drop keys.
        for tool in body.get("tools", []):
            tool["input_schema"] = {"type": tool["input_schema"]["type"]}
        check_typed_dict(MessageCreateParamsNonStreaming, body)
    BetaMessage.model_validate(FakeAnthropic().write(TURN, "claude-opus-5-5"))


# The SDK only warns of a value that is not in an enum.
@pytest.mark.filterwarnings("error::UserWarning")
async def test_gemini(connect):
    from google.genai import types

    class Request(types._common.BaseModel):
        contents: list[types.Content]
        system_instruction: types.Content
        generation_config: types.GenerationConfig
        tools: list[types.Tool] | None = None
        tool_config: types.ToolConfig | None = None

    for body in await chat_requests(connect, FakeGemini):
        Request.model_validate(body)
    types.GenerateContentResponse.model_validate(FakeGemini().write(TURN, "gemini-3.6-flash"))


async def test_jev(connect):
    from typesafe_sdk._schemas.models import SystemOneRequest, SystemOneResponse

    link = await connect(FakeJev)
    await link.call("llm.decide")
    SystemOneRequest.model_validate(link.sent, extra="forbid")
    SystemOneResponse.model_validate((await link.fake.answer(link.fake.requests[0])).body)


async def test_tavily(connect):
    from tavily import TavilyClient

    link = await connect(FakeTavily)
    calls = [
        *(("web.search", each, TavilyClient.search) for each in FILTERS),
        ("web.extract", {}, TavilyClient.extract),
    ]
    for capability, changes, method in calls:
        await link.call(capability, **changes)
        parameters = inspect.signature(method).parameters
        for name, value in link.sent.items():
            TypeAdapter(parameters[name].annotation).validate_python(value, strict=True)


async def test_exa(connect):
    from exa_py.api import (
        CONTENTS_OPTIONS_TYPES,
        SEARCH_OPTIONS_TYPES,
        to_snake_case,
        validate_search_options,
    )

    link = await connect(FakeExa)
    for changes in FILTERS:
        await link.call("web.search", **changes)
        options = to_snake_case(link.sent)
        validate_search_options(options.pop("contents"), CONTENTS_OPTIONS_TYPES)
        validate_search_options(options, SEARCH_OPTIONS_TYPES)
    await link.call("web.extract")
    validate_search_options(to_snake_case(link.sent), CONTENTS_OPTIONS_TYPES)
