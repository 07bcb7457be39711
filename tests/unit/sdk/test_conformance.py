import asyncio
from contextlib import suppress

import pytest

from vouchflow.providers.builtin.mock import MockProvider
from vouchflow.providers.builtin.table import MOCK
from vouchflow.sdk import (
    CAPABILITIES,
    Answer,
    ProviderError,
    ToolCall,
    ToolTurn,
    check_provider,
    define_provider,
)
from vouchflow.sdk.conformance_checks import CHECKS


def with_attribute(name, value):
    def create(setup):
        provider = MockProvider(setup)
        setattr(provider, name, value)
        return provider

    return create


def altering(method, change):
    """The mock, with one method's answer passed through `change(answer, request)`."""

    async def broken(self, request, call):
        return change(await getattr(MockProvider, method)(self, request, call), request)

    return type("Broken", (MockProvider,), {method: broken})


def updating(method, **changes):
    return altering(
        method,
        lambda answer, _: answer if isinstance(answer, ToolTurn) else answer.model_copy(update=changes),
    )


def refuse_when(holds):
    def change(answer, request):
        if holds(request):
            raise ProviderError("truncated", "No.")
        return answer

    return change


class ClaimsPdf(
    altering("generate", refuse_when(lambda request: any(each.pdf for each in request.documents)))
):
    accepts = ("text", "pdf")


class NeverStops(MockProvider):
    async def extract(self, request, call):
        return await super().extract(request.model_copy(update={"rounds_left": 1}), call)


class SwallowsCancellation(MockProvider):
    async def search(self, request, call):
        with suppress(asyncio.CancelledError):
            await asyncio.sleep(0.05)
        return await super().search(request, call)


class LeavesRequestRunning(MockProvider):
    async def embed(self, request, call):
        async def later():
            await asyncio.sleep(0.01)
            return await MockProvider.embed(self, request, call)

        return await asyncio.shield(later())


class ResearchesOn(MockProvider):
    async def extract(self, request, call):
        if request.rounds:
            with suppress(asyncio.CancelledError):
                await asyncio.sleep(0.05)
        return await super().extract(request, call)


def ask_twice(answer, request):
    return ToolTurn(calls=answer.calls * 2) if isinstance(answer, ToolTurn) else answer


def answering(**answers):
    return altering(
        "decide", lambda answer, _: answer.model_copy(update={"answers": answer.answers | answers})
    )


BROKEN = [
    ("definition", "not callable"),
    ("instance", with_attribute("search", None)),
    ("instance", with_attribute("search", lambda request, call: {"results": []})),
    ("name", with_attribute("name", "fixed")),
    ("model", with_attribute("model", "fixed")),
    ("text.embed", updating("embed", embeddings=[[1.0]])),
    ("text.rerank", updating("rerank", results=[])),
    ("asked_fields", updating("extract", values={"vendor": "x", "iban": "y"})),
    ("asked_questions", answering(other=Answer(value=True))),
    ("asked_questions", answering(team=Answer(value="legal"))),
    ("accepts", with_attribute("accepts", ["text", "video"])),
    ("accepts", ClaimsPdf),
    ("stop_reason", updating("generate", stop_reason="end")),
    ("stop_reason", altering("generate", refuse_when(lambda request: request.max_tokens < 10))),
    ("research_limit", NeverStops),
    ("tool_calls", altering("extract", ask_twice)),
    ("tool_calls", updating("extract", tool_calls=[ToolCall(round=1, tool="web.search", input={})])),
    ("cancellation", SwallowsCancellation),
    ("cancellation", LeavesRequestRunning),
    ("research_cancellation", ResearchesOn),
]


async def failed_checks(create):
    definition = define_provider(
        name="broken", capabilities=MOCK.capabilities, settings=MOCK.settings, create=create
    )
    return [each.check for each in (await check_provider(definition, environment={})).failures]


@pytest.mark.parametrize(("check", "create"), BROKEN)
async def test_each_fault_fails_its_own_check_alone(check, create):
    assert await failed_checks(create) == [check]


@pytest.mark.parametrize("capability", CAPABILITIES.values(), ids=list(CAPABILITIES))
async def test_an_output_outside_its_contract_fails(capability):
    assert capability.name in await failed_checks(altering(capability.method, lambda answer, _: {"wrong": 1}))


async def test_every_check_has_a_broken_provider_and_a_sound_one_passes():
    assert {each.name for each in CHECKS} <= {check for check, _ in BROKEN} | CAPABILITIES.keys()
    assert await failed_checks(MockProvider) == []
