"""The order of steps. A graph maps each step's id to its dependencies' ids, in the order written."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

Graph: TypeAlias = Mapping[str, Sequence[str]]


def topological_order(graph: Graph) -> list[str]:
    """Ties keep the order written. Steps in or after a loop are left out."""
    order: list[str] = []
    waiting = {step: set(dependencies) for step, dependencies in graph.items()}
    while (ready := next((step for step, unmet in waiting.items() if not unmet), None)) is not None:
        order.append(ready)
        del waiting[ready]
        for unmet in waiting.values():
            unmet.discard(ready)
    return order


def stages(graph: Graph) -> list[list[str]]:
    """The steps that can run together: each stage depends only on those before it."""
    depths: dict[str, int] = {}
    for step in topological_order(graph):
        depths[step] = 1 + max((depths[dependency] for dependency in graph[step]), default=-1)
    count = 1 + max(depths.values(), default=-1)
    return [[step for step in graph if depths.get(step) == depth] for depth in range(count)]


def ancestors(graph: Graph, dependencies: Sequence[str]) -> dict[str, list[str]]:
    """These steps and all that they depend on, each with a shortest way there."""
    ways = {step: [step] for step in dependencies}
    queue = list(ways)
    for dependent in queue:
        for step in graph[dependent]:
            if step not in ways:
                ways[step] = [*ways[dependent], step]
                queue.append(step)
    return ways


def loops(graph: Graph) -> list[list[str]]:
    """Loops such as `[a, b, a]`, enough of them to name every step that is in one."""
    found: list[list[str]] = []
    settled = set(topological_order(graph))
    for step in graph:
        if step not in settled and (way := ancestors(graph, graph[step]).get(step)):
            found.append([step, *way])
            settled.update(way)
    return found
