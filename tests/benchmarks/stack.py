"""On the warm emulator: wall time over the critical path, and what AWS would bill for each plain step."""

import time
from collections import Counter

from tests.aws.faults import Fault, is_dynamodb, operation
from tests.aws.harness import Machine
from tests.aws.walker import Walker
from tests.benchmarks.engines.graphs import Node, chain, critical_path_ms, fan, skewed, tangle
from tests.benchmarks.engines.with_vouchflow import definition
from tests.benchmarks.harness import UNLIMITED, heading, options, row
from tests.support.client import Client
from tests.support.stack import running_stack

_INPUT = {"topic": "heat"}
_LATENCIES = range(1000, 10_001, 1000)
_SLOW = [f"slow-{latency}" for latency in _LATENCIES]
_SETTINGS = UNLIMITED | {
    "ENABLE_MOCK_PROVIDERS": "true",
    "VOUCHFLOW_PROVIDERS": ",".join(f"{name}:mock" for name in _SLOW),
    "PROVIDER_ROUTING": f"text.rerank=mock,{','.join(_SLOW)}",
    **{f"VOUCHFLOW_PROVIDER_SLOW_{latency}_LATENCY_MS": str(latency) for latency in _LATENCIES},
}


def slowed(graph):
    """Its steps of 50 to 500 ms take 1 to 10 s, and none takes less."""
    return {name: Node(node.needs, max(node.ms * 20, 1000)) for name, node in graph.items()}


def time_graphs(stack, admin, shrink):
    graphs = {
        "Skewed graph": slowed(skewed()),
        "Random graph": slowed(tangle(seed=0, size=50 // shrink)),
        "A chain of 1 s steps": slowed(chain(20 // shrink)),
    }
    # The emulator starts a worker for each step that runs beside others, so have them all started.
    wide = admin.save(definition("Warm-up", {f"s{n}": Node(ms=3000) for n in range(20 // shrink)}))
    for _ in range(2):
        admin.run(wide, _INPUT)

    heading("From the request to start, to the result", "Steps", "Critical path", "Wall time", "Ratio")
    for name, graph in graphs.items():
        workflow_id = admin.save(definition(name, graph))
        started = time.perf_counter()
        execution = admin.run(workflow_id, _INPUT)
        seconds, least = time.perf_counter() - started, critical_path_ms(graph) / 1000
        assert execution["status"] == "succeeded", execution["error"]
        row(name, len(graph), f"{least:.0f} s", f"{seconds:.2f} s", f"{seconds / least:.3f}")


def table_requests(stack, admin, graph):
    """Of one real run, by operation. The state machine's own, one for each step, do not pass the proxy."""
    machine, workflow_id = Machine(stack), admin.save(definition("Counted", graph))
    stack.emulator.proxy.intercept = watch = Fault("")
    machine.output(machine.run_of(admin.start(workflow_id, _INPUT)))
    stack.emulator.proxy.intercept = None
    return Counter(operation(each) for each in watch.seen if is_dynamodb(each)) + Counter(
        AwaitTurn=len(graph)
    )


def transitions(stack, admin, graph):
    walker = Walker(stack)
    assert walker.run(admin.save(definition("Walked", graph)), _INPUT)["status"] == "succeeded"
    return walker.visits.total()


def count_graphs(stack, admin, shrink):
    table_requests(stack, admin, fan(8))
    single = table_requests(stack, admin, chain(1))
    heading(
        "Workflow",
        "State transitions",
        "3n + 8",
        "DynamoDB requests",
        "For each step after the first",
        "Which are",
    )
    row("One step", transitions(stack, admin, chain(1)), 11, single.total(), "", "")
    for steps in (5, 20, 50) if shrink == 1 else (5,):
        for name, graph in {
            f"A chain of {steps}": chain(steps),
            f"A 1, {steps - 2}, 1 fan": fan(steps - 2),
        }.items():
            made, allowed = transitions(stack, admin, graph), 3 * steps + 8
            requests = table_requests(stack, admin, graph)
            each = (requests.total() - single.total()) / (steps - 1)
            kinds = ", ".join(
                f"{count / (steps - 1):.1f} {kind}" for kind, count in (requests - single).most_common()
            )
            row(name, made, allowed, requests.total(), f"{each:.1f}", kinds)


def on_a_new_stack(measure, shrink, **emulator_options):
    with (
        running_stack(_SETTINGS, **emulator_options) as stack,
        Client(stack.url, token=stack.token) as admin,
    ):
        stack.client("events").disable_rule(Name=stack.rule("Sweep"))
        measure(stack, admin, shrink)


def main():
    parser = options(__doc__)
    parser.add_argument("--only", choices=["times", "counts"])
    given = parser.parse_args()
    if given.only != "counts":
        on_a_new_stack(time_graphs, given.shrink)
    # Counting needs a proxy between the functions and the emulator, which would slow the timed runs.
    if given.only != "times":
        on_a_new_stack(count_graphs, given.shrink, proxied=True)


if __name__ == "__main__":
    main()
