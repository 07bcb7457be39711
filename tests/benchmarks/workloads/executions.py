"""Whole executions, on the Python API, so that each runs the same in this process, over HTTP and on Lambda.

A workload takes a `Vouchflow`, a size and a scratch folder, prepares what it needs, and gives the part to time.
"""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from tests.benchmarks import material
from tests.benchmarks.harness import at_once
from tests.benchmarks.material import prose, records
from tests.benchmarks.vendors import REPEAT, SLOW_SECONDS, SLOWLY
from tests.support.definitions import approval, ask, ask_each, flow, text_of


class Workload(NamedTuple):
    name: str
    large: int
    """Ten times the usual size."""
    prepare: Callable
    fits_the_emulator: bool = True


def succeeded(execution):
    assert execution.status == "succeeded", execution.error
    return execution


async def running(vouchflow, definition, values=None):
    workflow = await vouchflow.save(definition)

    async def run():
        return succeeded(await vouchflow.run(workflow.id, values))

    return run


def one_call(capability, input_of, **keys):
    """One step, which takes each key of its input from the execution's."""

    def prepare(vouchflow, size, _):
        values = input_of(size)
        templates = {key: f"{{{{input.{key}}}}}" for key in values}
        return running(
            vouchflow, flow({"id": "a", "capability": capability, "input": templates, **keys}), values
        )

    return prepare


def generating(provider):
    return one_call("llm.generate", lambda size: {"prompt": prose(size)}, provider=provider)


def questions(count):
    question = {"type": "choice", "instructions": "Whose is it?", "options": ["billing", "sales", "repairs"]}
    return {"state": records(20), "questions": {f"q{number}": question for number in range(count)}}


def passages(count):
    return [prose(1, seed=number) for number in range(count)]


def tracing(source):
    checks = ("quotes_in_step", "numbers_in_step")
    return {
        "criteria": [{"type": check, "path": "text", "source": source} for check in checks],
        "required": False,
    }


def verified(vouchflow, size, _):
    step = ask("a", "{{input.answer}}", verification=tracing("input.source"))
    return running(vouchflow, flow(step), {"answer": prose(size / 10), "source": prose(size)})


async def attached(extension, content_of, vouchflow, size, folder):
    path = folder / f"paper-{size}.{extension}"
    path.write_bytes(content_of(size))
    attachments = [{"file": "{{input.paper}}"}]
    step = ask(
        "a", REPEAT + prose(2), input={"attachments": attachments}, verification=tracing("input.paper")
    )
    takes = {"type": "object", "properties": {"paper": {"type": "string", "format": "file"}}}
    workflow = await vouchflow.save(flow(step, inputSchema=takes))

    async def run():
        succeeded(await vouchflow.run(workflow.id, {"paper": await vouchflow.upload(path)}))

    return run


def checked_rows(vouchflow, size, _):
    takes = {"type": "object", "properties": {"rows": {"type": "array", "items": material.RECORD_SCHEMA}}}
    step = ask("a", "{{input.rows[0].id}}")
    return running(vouchflow, flow(step, inputSchema=takes), {"rows": records(size)})


def pages(vouchflow, size, _):
    step = {"id": "a", "capability": "web.extract", "forEach": "{{input.urls}}", "input": {"url": "{{item}}"}}
    return running(vouchflow, flow(step), {"urls": [f"https://example.org/{n}" for n in range(size)]})


def elements(vouchflow, size, _, **keys):
    return running(vouchflow, flow(ask_each(itemParallelism=8), **keys), {"items": passages(size)})


def chained(steps):
    return flow(
        *(
            ask(f"s{n}", text_of(f"s{n - 1}"), after=[f"s{n - 1}"]) if n else ask("s0", "{{input.text}}")
            for n in range(steps)
        )
    )


def chain(vouchflow, size, _):
    return running(vouchflow, chained(size), {"text": prose(30)})


async def watched(vouchflow, size, _):
    workflow = await vouchflow.save(chained(size))

    async def run():
        async for execution in vouchflow.watch(await vouchflow.start(workflow.id, {"text": prose(30)})):
            latest = execution
        succeeded(latest)

    return run


async def resumed(vouchflow, size, folder):
    earlier = await (await chain(vouchflow, size, folder))()

    async def run():
        assert succeeded(await vouchflow.wait(await vouchflow.resume(earlier.id))).steps[-1].reused

    return run


async def approved(vouchflow, size, _):
    workflow = await vouchflow.save(flow(approval(input={"data": "{{input.rows}}"})))
    values = {"rows": records(size)}

    async def run():
        waiting = await vouchflow.run(workflow.id, values)
        await vouchflow.decide(waiting.id, "approve", approved=True)
        succeeded(await vouchflow.wait(waiting.id))

    return run


async def in_flight(provider, vouchflow, size, _):
    """Two executions, as a step has at most 40 elements in flight. Each lane makes five calls."""
    lanes = max(size // 2, 1)
    step = ask_each(prompt=f"{SLOWLY} {{{{item}}}}", itemParallelism=lanes, provider=provider)
    run = await running(vouchflow, flow(step), {"items": list(range(5 * lanes))})
    return lambda: asyncio.gather(run(), run())


async def queued(vouchflow, size, _):
    workflow = await vouchflow.save(flow(ask("a")))

    async def run():
        started = []

        async def start(_):
            started.append(await vouchflow.start(workflow.id))

        await at_once(16, start, range(size))
        for execution_id in started:
            succeeded(await vouchflow.wait(execution_id))

    return run


_VENDORS = ("openai", "anthropic", "gemini")
_WAITED = f"5 turns of {SLOW_SECONDS * 1000:.0f} ms"

WORKLOADS = [
    *(Workload(f"llm.generate on {name}: KB each way", 500, generating(name)) for name in _VENDORS),
    Workload(
        "llm.generate: fields in its schema",
        300,
        one_call("llm.generate", lambda size: {"prompt": "Fill it in.", "schema": material.schema(size)}),
    ),
    Workload(
        "llm.extract: fields",
        300,
        one_call("llm.extract", lambda size: {"text": prose(10), "schema": material.schema(size)}),
    ),
    Workload(
        "llm.extract: rounds of research",
        20,
        one_call(
            "llm.extract",
            lambda size: {"schema": material.schema(5), "tools": ["web.search"], "maxIterations": size},
        ),
    ),
    Workload("llm.decide: questions", 50, one_call("llm.decide", questions)),
    Workload(
        "web.search: results", 20, one_call("web.search", lambda size: {"query": "kilns", "count": size})
    ),
    Workload("web.extract on the mock: pages", 100, pages),
    Workload(
        "text.embed: texts, of 1,536 dimensions",
        160,
        one_call("text.embed", lambda size: {"texts": passages(size)}),
    ),
    Workload(
        "text.rerank: documents of 1 KB",
        500,
        one_call("text.rerank", lambda size: {"query": "kiln", "documents": passages(size)}),
    ),
    Workload(
        "github.repo: KB of README",
        200,
        one_call("github.repo", lambda size: {"repo": f"acme/{size}", "includeReadme": True}),
    ),
    Workload("human.approve: rows shown", 2000, approved),
    Workload("Tracing quotations and figures: KB of source", 500, verified),
    Workload(
        "A text file, attached and traced: KB",
        2000,
        partial(attached, "txt", lambda size: prose(size).encode()),
    ),
    Workload("A PDF, attached and traced: pages", 100, partial(attached, "pdf", material.pdf)),
    Workload("inputSchema: rows checked", 5000, checked_rows),
    Workload("forEach: elements of 1 KB", 200, elements),
    Workload("forEach under a budget: elements", 200, partial(elements, budgetUsd=1000)),
    Workload("A chain that hands on 30 KB: steps", 50, chain),
    Workload("The same chain, watched: steps", 50, watched),
    Workload("The same chain, resumed: steps", 50, resumed),
    *(
        Workload(f"Calls in flight to {name}, for {_WAITED}", 64, partial(in_flight, name), False)
        for name in _VENDORS
    ),
    Workload("Executions started together", 1000, queued, False),
]
