"""Through the public Python API, with templates, contracts, call records and audit all included."""

import asyncio
import sys

from tests.benchmarks.engines.graphs import GRAPHS, TEXT
from tests.benchmarks.engines.worker import DURABILITY, FULLY_DURABLE, obey
from vouchflow import Vouchflow

_LATENCIES = range(50, 501, 50)


def definition(name, graph):
    """Reranking one document gives it back, so the text passes through every step's input and output."""
    steps = [
        {
            "id": step_id,
            "capability": "text.rerank",
            "dependsOn": list(node.needs),
            "input": {
                "query": "{{input.topic}}",
                "documents": [
                    f"{{{{steps.{node.needs[0]}.output.results[0].document}}}}" if node.needs else TEXT
                ],
            },
            **({"provider": f"slow-{node.ms}"} if node.ms else {}),
        }
        for step_id, node in graph.items()
    ]
    # A critical path presumes that no ready step waits for a seat.
    seats = {"maxParallelism": 40} if any(node.ms for node in graph.values()) else {}
    return {"name": name, "steps": steps, **seats}


async def main(folder, variant):
    if variant == "timed":
        slow = [{"name": f"slow-{ms}", "type": "mock", "options": {"latencyMs": ms}} for ms in _LATENCIES]
        routing = ",".join(["mock", *(each["name"] for each in slow)])
        settings = {"ENABLE_MOCK_PROVIDERS": "true", "PROVIDER_ROUTING": f"text.rerank={routing}"}
        opened = Vouchflow.local(folder, providers=slow, environment=settings)
    else:
        opened = Vouchflow.local(folder, mock=True)
    async with opened as flow:
        saved = {}

        async def run(name):
            if name not in saved:
                saved[name] = await flow.save(definition(name, GRAPHS[name]))
            execution = await flow.run(saved[name].id, {"topic": "heat"})
            assert execution.status == "succeeded", execution.error
            assert execution.steps[-1].output["results"][0]["document"] == TEXT

        await obey(run)
        assert flow._service.store.table._connection.execute(DURABILITY).fetchone() == FULLY_DURABLE


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
