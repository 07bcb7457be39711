import asyncio

import pytest

from vouchflow.base.errors import InvalidError, VouchflowError
from vouchflow.execution.budget import SharedBudget
from vouchflow.providers.calls import File, Repair
from vouchflow.sdk import Price, ProviderError, Usage
from vouchflow.sdk.conformance_samples import pdf_of

HI = {"prompt": "Hi"}
CACHED = Usage(input_tokens=10_000, cache_read_tokens=8000, output_tokens=500)
RATES = {"inputUsdPerMtok": 2, "cacheReadUsdPerMtok": 0.2, "outputUsdPerMtok": 8}
LISTED = {"price": Price(listed_under="anthropic"), "options": {"model": "claude-opus-5-5"}}
CENT = Price(per_request_usd=0.01)


def using(usage, reply=None, **report):
    async def answer(request, call):
        call.report(usage, **report)
        if isinstance(reply, Exception):
            raise reply
        return reply or {"text": "Hello"}

    return answer


class Ledger:
    def __init__(self):
        self.reserved, self.settled = [], []

    async def reserve(self, worst_case_usd, seconds):
        self.reserved.append(worst_case_usd)
        return str(len(self.reserved))

    async def settle(self, reservation, cost_usd):
        self.settled.append(cost_usd)


@pytest.mark.parametrize(
    ("declared", "report", "cost"),
    [
        ({"options": RATES}, {}, 0.0096),
        (
            {"price": Price(input_usd_per_mtok=2, cache_read_usd_per_mtok=0.2, output_usd_per_mtok=8)},
            {},
            0.0096,
        ),
        (LISTED, {}, 0.0196),
        (LISTED, {"model": "claude-sonnet-5-5"}, 0.0098),
        ({**LISTED, "options": {**LISTED["options"], **RATES}}, {}, 0.0096),
        ({**LISTED, "options": {**LISTED["options"], "outputUsdPerMtok": 0}}, {}, 0.0096),
        (LISTED, {"model": "an-unlisted-model"}, None),
        ({}, {}, None),
        ({}, {"cost_usd": 0.5}, 0.5),
        ({"price": Price()}, {}, 0),
        ({"price": CENT}, {"cost_usd": float("nan")}, 0.01),
        ({"price": CENT}, {"cost_usd": -1}, 0.01),
        ({}, {"cost_usd": float("inf")}, None),
    ],
)
async def test_cost(manage, script, context, declared, report, cost):
    await manage(script("a", "llm.generate", using(CACHED, **report), **declared)).call(
        "llm.generate", HI, context
    )
    assert (context.calls[0].cost_usd, context.calls[0].usage) == (cost, CACHED)


async def test_a_search_can_be_given_a_price(manage, script, context):
    with pytest.raises(InvalidError, match="Set VOUCHFLOW_PROVIDER_A_USD_PER_REQUEST,"):
        manage(script("a", "web.search llm.generate")).require_prices("web.search")
    context.budget = Ledger()
    search = script(
        "a", "web.search", using(None, {"results": []}, cost_usd=0.5), options={"usdPerRequest": 0.002}
    )
    await manage(search).call("web.search", {"query": "oak"}, context)
    assert context.budget.reserved == context.budget.settled == [0.002]


async def test_an_answer_without_usage_has_an_unknown_cost(manage, script, context):
    await manage(script("a", "llm.generate", {"text": "Hello"}, options=RATES)).call(
        "llm.generate", HI, context
    )
    assert context.calls[0].cost_usd is None


async def test_refused_and_rejected_answers_count(manage, script, context):
    replies = using(None, ProviderError("refused", "No.")), {"text": "not JSON"}, {"text": "{}"}
    manager = manage(script("a", "llm.generate", *replies, price=CENT))
    given = {**HI, "schema": {"type": "object"}}
    for _ in range(2):
        with pytest.raises(ProviderError):
            await manager.call("llm.generate", given, context)
    await manager.call("llm.generate", given, context, Repair({"text": "not JSON"}, ["It is no JSON."]))
    assert [each.cost_usd for each in context.calls] == [0.01, 0.01, 0.01]


async def test_every_request_is_reserved_for_and_settled(manage, script, context):
    context.budget = Ledger()
    replies = [ProviderError(code, "No.", retry_after=0) for code in ("rate_limited", "timeout")]
    await manage(script("a", "llm.generate", *replies, {"text": "Hi"}, price=CENT)).call(
        "llm.generate", HI, context
    )
    assert (context.budget.reserved, context.budget.settled) == ([0.01] * 3, [0, None, 0.01])
    assert context.calls[0].cost_usd is None


async def test_a_cancelled_request_settles_as_unknown(manage, script, context):
    context.budget = Ledger()
    model = script("a", "llm.generate", lambda request, call: asyncio.sleep(60), price=CENT)
    task = asyncio.create_task(manage(model).call("llm.generate", HI, context))
    while not model.requests:
        await asyncio.sleep(0.01)
    task.cancel()
    await asyncio.wait([task])
    assert context.budget.settled == [None]


@pytest.mark.parametrize("prompt", ["Hi", "京" * 50_000], ids=["short", "long"])
@pytest.mark.parametrize("model", ["claude-opus-5-5", "claude-haiku-5-5"])
async def test_the_worst_case_bounds_a_token_for_every_byte(manage, script, context, prompt, model):
    tokens = len(prompt.encode()) + 1000
    dearest = using(Usage(input_tokens=tokens, cache_write_tokens=tokens, output_tokens=700))
    context.budget = Ledger()
    manager = manage(script("a", "llm.generate", dearest, price=LISTED["price"], options={"model": model}))
    await manager.call("llm.generate", {"prompt": prompt, "maxTokens": 700}, context)
    assert context.budget.settled[0] <= context.budget.reserved[0] < context.budget.settled[0] * 1.5


async def test_the_worst_case_counts_a_schema_with_its_references_written_out(manage, script, context):
    fields = {f"f{number}": {"$ref": "#/$defs/long"} for number in range(100)}
    schema = {"$defs": {"long": {"type": "string", "description": "x" * 1000}}, "properties": fields}
    context.budget = Ledger()
    model = script("a", "llm.generate", {"text": "{}"}, price=Price(input_usd_per_mtok=1_000_000))
    await manage(model).call("llm.generate", {**HI, "schema": schema}, context)
    assert context.budget.reserved[0] > 100 * 1000


async def test_a_pdf_sent_whole_is_in_the_worst_case(manage, script, context):
    async def read_file(file_id):
        return File("a.pdf", "application/pdf", pdf_of("word " * 2000))

    context.budget, context.read_file = Ledger(), read_file
    price = Price(input_usd_per_mtok=1_000_000)
    model = script("a", "llm.generate", {"text": ""}, price=price, attributes={"accepts": ["text", "pdf"]})
    await manage(model).call("llm.generate", {**HI, "attachments": [{"file": "f"}]}, context)
    assert context.budget.reserved[0] > 5000 + 10_000


async def test_five_cents_start_five_of_twenty_parallel_calls(manage, script, context, table):
    async def slow(request, call):
        await asyncio.sleep(0.02)
        return {"results": []}

    search = script("a", "web.search", slow, price=CENT)
    manager, context.budget = manage(search), SharedBudget(table, "exe_1", "step", 0.05)
    calls = (manager.call("web.search", {"query": "oak"}, context) for _ in range(20))
    ends = await asyncio.gather(*calls, return_exceptions=True)
    assert len(search.requests) == 5
    assert [each.code for each in ends if isinstance(each, VouchflowError)] == ["budget_exceeded"] * 15


async def test_a_budget_refuses_an_unpriced_model_and_skips_an_unpriced_fallback(manage, script, context):
    unpriced = script("b", "web.search llm.generate", {"results": []})
    manager = manage(script("a", "web.search", ProviderError("auth_failed", "No."), price=CENT), unpriced)
    manager.require_prices("web.search")
    with pytest.raises(InvalidError, match="VOUCHFLOW_PROVIDER_B_INPUT_USD_PER_MTOK") as caught:
        manager.require_prices("llm.generate")
    assert caught.value.code == "unpriced_model"
    context.budget = Ledger()
    with pytest.raises(ProviderError):
        await manager.call("web.search", {"query": "oak"}, context)
    assert unpriced.requests == []


async def test_usage_counts_as_it_was_when_it_was_reported(manage, script, context):
    usage = Usage(input_tokens=10)
    await manage(script("a", "llm.generate", using(usage))).call("llm.generate", HI, context)
    usage.input_tokens += 10

    assert context.calls[0].usage.input_tokens == 10
