"""LangGraph on SQLite (WAL, FULL), storing each step before the next starts.

The state holds only the latest kilobyte, which keeps its checkpoints as small as they can be.
"""

import asyncio
import sqlite3
import sys
import time
import uuid
from functools import cache
from typing import Annotated, TypedDict

from langgraph.graph import START, StateGraph

from tests.benchmarks.engines.graphs import GRAPHS, KILOBYTE
from tests.benchmarks.engines.worker import obey, obey_in_threads

_DURABLE = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"


class State(TypedDict):
    text: Annotated[str, lambda _, newer: newer]


def _blocking_step(ms):
    def step(state):
        if ms:
            time.sleep(ms / 1000)
        return {"text": state["text"]}

    return step


def _async_step(ms):
    async def step(state):
        if ms:
            await asyncio.sleep(ms / 1000)
        return {"text": state["text"]}

    return step


def _build(graph, make_step):
    builder = StateGraph(State)
    for name, node in graph.items():
        builder.add_node(name, make_step(node.ms))
    for name, node in graph.items():
        builder.add_edge(list(node.needs) if len(node.needs) > 1 else next(iter(node.needs), START), name)
    return builder


def _build_skewed(make_step):
    """A subgraph for each branch frees the branches from waiting for each other at every step."""
    graph, builder = GRAPHS["skewed"], StateGraph(State)
    branches = {"long": ["slow", "after"], "short": [f"s{n}" for n in range(8)]}
    for branch, names in branches.items():
        builder.add_node(branch, _build({name: graph[name] for name in names}, make_step).compile())
        builder.add_edge(START, branch)
    return builder.add_node("join", make_step(0)).add_edge(list(branches), "join")


def _starter(saver, make_step, method):
    @cache
    def compiled(name):
        builder = _build_skewed(make_step) if name == "skewed" else _build(GRAPHS[name], make_step)
        return builder.compile(checkpointer=saver)

    def start(name):
        config = {"configurable": {"thread_id": uuid.uuid4().hex}, "recursion_limit": 100}
        return getattr(compiled(name), method)({"text": KILOBYTE}, config, durability="sync")

    return start


async def _run_async(path):
    from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

    async with AsyncSqliteSaver.from_conn_string(path) as saver:
        await saver.conn.executescript(_DURABLE)
        await obey(_starter(saver, _async_step, "ainvoke"))


def _run_blocking(path):
    from langgraph.checkpoint.sqlite import SqliteSaver

    connection = sqlite3.connect(path, check_same_thread=False)
    connection.executescript(_DURABLE)
    obey_in_threads(_starter(SqliteSaver(connection), _blocking_step, "invoke"))


if __name__ == "__main__":
    folder, variant = sys.argv[1:]
    if variant == "async":
        asyncio.run(_run_async(f"{folder}/store.sqlite"))
    else:
        _run_blocking(f"{folder}/store.sqlite")
