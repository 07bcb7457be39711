"""The workloads, as graphs that every engine builds in its own way. Each step hands on `TEXT`."""

import os
import random
from typing import NamedTuple

TEXT = "x" * 1024 * int(os.environ.get("KILOBYTES", "1"))


class Node(NamedTuple):
    needs: tuple[str, ...] = ()
    ms: int = 0


def chain(length):
    return {f"s{n}": Node((f"s{n - 1}",) if n else ()) for n in range(length)}


def fan(width):
    middle = {f"s{n}": Node(("first",)) for n in range(width)}
    return {"first": Node(), **middle, "last": Node(tuple(middle))}


def skewed():
    """Two branches that join: 400 ms then 50 ms, and eight steps of 50 ms."""
    quick = {name: Node(node.needs, 50) for name, node in chain(8).items()}
    return {"slow": Node((), 400), "after": Node(("slow",), 50), **quick, "join": Node(("after", "s7"))}


def tangle(seed, size=50):
    """Each step takes 50 to 500 ms, and needs up to three earlier ones."""
    dice = random.Random(seed)
    graph = {}
    for n in range(size):
        needs = dice.sample(sorted(graph), min(n, dice.randint(0, 3)))
        graph[f"s{n}"] = Node(tuple(needs), dice.randint(1, 10) * 50)
    return graph


def critical_path_ms(graph):
    ends = {}
    for name, node in graph.items():
        ends[name] = node.ms + max((ends[need] for need in node.needs), default=0)
    return max(ends.values())


GRAPHS = {
    "single": chain(1),
    "chain": chain(50),
    "fan": fan(48),
    "diamond": fan(3),
    "skewed": skewed(),
    **{f"tangle{seed}": tangle(seed) for seed in range(3)},
}
