"""Vouchflow beside LangGraph and DBOS. The engines take turns, so a busy moment slows them all alike."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import mean, median

from tests.benchmarks.engines.graphs import GRAPHS, critical_path_ms
from tests.benchmarks.engines.with_vouchflow import definition

ROOT = Path(__file__).parents[2]
PEERS_PYTHON = ROOT / ".tools/peers/bin/python"
PEERS = [
    ("langgraph", "async"),
    ("langgraph", "threads"),
    ("langgraph", "one-thread"),
    ("langgraph", "tasks"),
    ("langgraph", "blocking-tasks"),
    ("dbos", "async"),
    ("dbos", "threads"),
]
EVERYONE = [("vouchflow", "plain"), *PEERS, ("floor", "")]


@contextmanager
def engine(name, variant, kilobytes=1):
    """Gives `seconds(graph, runs, at_once)`."""
    python = PEERS_PYTHON if (name, variant) in PEERS else sys.executable
    with tempfile.TemporaryDirectory(dir=ROOT / ".tools") as folder:
        command = [python, "-m", f"tests.benchmarks.engines.with_{name}", folder, variant]
        sizing = {"KILOBYTES": str(kilobytes)}
        with subprocess.Popen(
            command,
            cwd=ROOT,
            env=sizing,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as process:

            def seconds(graph, runs=1, at_once=1):
                print(graph, runs, at_once, file=process.stdin, flush=True)
                return float(process.stdout.readline())

            yield seconds
        assert process.returncode == 0, f"{name} failed its own checks."


def in_turns(measures, rounds):
    """The median of each measure, after one round to warm up."""
    samples = [{name: measure() for name, measure in measures.items()} for _ in range(rounds + 1)]
    return {name: median(sample[name] for sample in samples[1:]) for name in measures}


def timed(engines, graph, rounds, runs=1, at_once=1):
    measures = {
        key: lambda seconds=seconds: seconds(graph, runs, at_once) / runs for key, seconds in engines.items()
    }
    medians = in_turns(measures, rounds)
    print(graph, {" ".join(key): f"{value * 1000:.2f} ms" for key, value in medians.items()}, file=sys.stderr)
    return {name: min(value for (other, _), value in medians.items() if other == name) for name, _ in engines}


def start_times():
    def peer(name, variant):
        started = time.perf_counter()
        with engine(name, variant) as seconds:
            seconds("single")
            return time.perf_counter() - started

    def ours(*arguments):
        with tempfile.TemporaryDirectory(dir=ROOT / ".tools") as folder:
            Path(folder, "flow.json").write_text(json.dumps(definition("single", GRAPHS["single"])))
            command = [Path(sys.executable).with_name("vouchflow"), *arguments]
            started = time.perf_counter()
            subprocess.run(
                command, cwd=folder, env={"VOUCHFLOW_HOME": folder}, check=True, capture_output=True
            )
            return time.perf_counter() - started

    measures = {
        "vouchflow": lambda: ours("run", "flow.json", "--mock", "--input", "topic=heat"),
        "example": lambda: ours("run", ROOT / "examples/research-brief.yaml", "--mock"),
        "help": lambda: ours("--help"),
        "langgraph": lambda: peer("langgraph", "threads"),
        "dbos": lambda: peer("dbos", "threads"),
    }
    return in_turns(measures, rounds=7)


def report(measure, seconds, shown, *, with_ratio=True):
    ratio = f"{min(seconds['langgraph'], seconds['dbos']) / seconds['vouchflow']:.1f}x" if with_ratio else ""
    cells = [
        shown(seconds[name]) if name in seconds else ""
        for name in ("vouchflow", "langgraph", "dbos", "floor")
    ]
    print(f"| {measure} | {' | '.join(cells)} | {ratio} |", flush=True)


def main():
    def ms(seconds):
        return f"{seconds * 1000:.0f} ms" if seconds > 0.1 else f"{seconds * 1000:.1f} ms"

    print("| Measure | Vouchflow | LangGraph | DBOS | One commit a step | Against the faster peer |")
    print("|---" * 6 + "|")
    with ExitStack() as stack:
        engines = {key: stack.enter_context(engine(*key)) for key in EVERYONE}
        for measure, graph in [("50 steps in a chain", "chain"), ("A 1, 48, 1 fan", "fan")]:
            report(measure, timed(engines, graph, 11, runs=10), ms)
            # Each engine has been idle while the others ran, which a lone run feels in full.
            report("The same, alone after a pause", timed(engines, graph, 21), ms)
        diamonds = timed(engines, "diamond", 7, runs=320, at_once=32)
        report("Five-step diamonds, 32 at once", diamonds, lambda seconds: f"{1 / seconds:.0f} a second")

    for kilobytes in (10, 50, 100, 500):
        with ExitStack() as stack:
            engines = {key: stack.enter_context(engine(*key, kilobytes)) for key in EVERYONE}
            report(f"The chain, handing on {kilobytes} KB", timed(engines, "chain", 5, runs=2), ms)

    with ExitStack() as stack:
        concurrent = [
            ("vouchflow", "timed"),
            ("langgraph", "async"),
            ("langgraph", "tasks"),
            ("dbos", "async"),
        ]
        engines = {key: stack.enter_context(engine(*key)) for key in concurrent}
        tangles = [name for name in GRAPHS if name.startswith("tangle")]
        for measure, names, rounds in [
            ("Skewed graph", ["skewed"], 5),
            ("Random 50-step graphs", tangles, 1),
        ]:
            times = {name: timed(engines, name, rounds) for name in names}
            ratios = {
                who: mean(times[name][who] * 1000 / critical_path_ms(GRAPHS[name]) for name in names)
                for who, _ in concurrent
            }
            report(f"{measure}, over the critical path", ratios, "{:.3f}".format, with_ratio=False)

    starts = start_times()
    report("Process start to result, one step", starts, ms)
    report("The same for `examples/research-brief.yaml`", starts | {"vouchflow": starts["example"]}, ms)
    report("`vouchflow --help`, against the peers' start", starts | {"vouchflow": starts["help"]}, ms)


if __name__ == "__main__":
    main()
