"""LangGraph on SQLite (WAL, FULL), storing each step before the next starts.

The state holds only the latest text, which keeps its checkpoints as small as they can be.
"""

import asyncio
import sqlite3
import sys
import time
import uuid
from functools import cache
from typing import Annotated, TypedDict

from langgraph.func import entrypoint, task
from langgraph.graph import START, StateGraph

from tests.benchmarks.engines.graphs import GRAPHS, TEXT
from tests.benchmarks.engines.worker import (
    BE_DURABLE,
    DURABILITY,
    FULLY_DURABLE,
    each_step_when_ready,
    obey,
    obey_in_threads,
)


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


def _new_thread(**more):
    return {"configurable": {"thread_id": uuid.uuid4().hex}, "recursion_limit": 100, **more}


def _starter(saver, make_step, method, **config):
    @cache
    def compiled(name):
        builder = _build_skewed(make_step) if name == "skewed" else _build(GRAPHS[name], make_step)
        return builder.compile(checkpointer=saver)

    def start(name):
        return getattr(compiled(name), method)({"text": TEXT}, _new_thread(**config), durability="sync")

    return start


def _as_tasks(saver):
    """The functional API, in which no step waits for a stage to end."""

    @task
    async def step(text, ms):
        if ms:
            await asyncio.sleep(ms / 1000)
        return text

    @entrypoint(checkpointer=saver)
    async def each_when_ready(name):
        return await each_step_when_ready(GRAPHS[name], step)

    return lambda name: each_when_ready.ainvoke(name, _new_thread(), durability="sync")


def _as_blocking_tasks(saver):
    """With steps that take no time, running them in turn is quicker than running them at once."""

    @task
    def step(text):
        return text

    @entrypoint(checkpointer=saver)
    def one_after_another(name):
        for _ in GRAPHS[name]:
            step(TEXT).result()

    return lambda name: one_after_another.invoke(name, _new_thread(max_concurrency=2), durability="sync")


async def _run_async(path, variant):
    from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

    async with AsyncSqliteSaver.from_conn_string(path) as saver:
        await saver.conn.executescript(BE_DURABLE)
        await obey(_as_tasks(saver) if variant == "tasks" else _starter(saver, _async_step, "ainvoke"))
        assert [tuple(row) for row in await saver.conn.execute_fetchall(DURABILITY)] == [FULLY_DURABLE]


def _run_blocking(path, variant):
    from langgraph.checkpoint.sqlite import SqliteSaver

    connection = sqlite3.connect(path, check_same_thread=False)
    connection.executescript(BE_DURABLE)
    saver = SqliteSaver(connection)
    if variant == "blocking-tasks":
        obey_in_threads(_as_blocking_tasks(saver))
    else:
        most_threads = 1 if variant == "one-thread" else None
        obey_in_threads(_starter(saver, _blocking_step, "invoke", max_concurrency=most_threads))
    assert connection.execute(DURABILITY).fetchone() == FULLY_DURABLE


if __name__ == "__main__":
    folder, variant = sys.argv[1:]
    if variant in ("async", "tasks"):
        asyncio.run(_run_async(f"{folder}/store.sqlite", variant))
    else:
        _run_blocking(f"{folder}/store.sqlite", variant)
