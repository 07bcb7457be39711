"""A failure before and after every call to each of the four ports, one at a time."""

import random
import shutil
from collections import defaultdict

import pytest

from tests.soak.journey import Journey
from tests.soak.simulation import PORTS, Fault, Simulation, methods_of
from tests.soak.sizes import bounded, report, sized
from vouchflow.providers.url_guard import UrlGuard

pytestmark = bounded


@pytest.fixture
def simulation(monkeypatch):
    return Simulation(monkeypatch)


@pytest.fixture
def travel(simulation, monkeypatch, tmp_path):
    def run(name, fault=None):
        journey = Journey(simulation, tmp_path / name)

        async def post(guard, url, headers, body, **_):
            journey.receive_webhook(headers, body)
            return 200

        monkeypatch.setattr(UrlGuard, "post", post)
        shutil.rmtree(journey.home, ignore_errors=True)
        simulation.begin(fault)
        simulation.run(journey.process)
        return journey

    return run


def _chosen(calls, seed):
    """The quick size takes one call from each place that makes any, and more from where many are made."""
    numbers = defaultdict(list)
    for number, call in enumerate(calls):
        numbers[call].append(number)
    chance = random.Random(seed)
    samples = (chance.sample(each, sized(1 + len(each) // 8, len(each))) for each in numbers.values())
    return sorted(number for sample in samples for number in sample)


def test_the_clean_run_calls_every_method_of_every_port_and_repeats_exactly(simulation, travel):
    clean = travel("clean")
    calls = simulation.calls

    travel("again").assert_as_good_as(clean)

    assert simulation.calls == calls
    assert {call.method for call in calls} == {
        f"{port.__name__}.{name}" for port in PORTS for name in methods_of(port)
    }
    assert clean.requests == {
        "draft": 2,
        **dict.fromkeys(["long", "each.000", "each.001", "each.002", "send", "scheduled", "endless"], 1),
    }


@pytest.mark.parametrize("moment", ["before", "after"])
@pytest.mark.parametrize("kind", ["outage", "death"])
def test_a_failure_at_any_call_gives_the_result_of_the_clean_run(simulation, travel, kind, moment):
    clean = travel("clean")
    calls = simulation.calls
    chosen = _chosen(calls, seed=kind + moment)
    broken, repeated = [], 0

    for number in chosen:
        try:
            journey = travel("faulty", Fault(number, moment, kind))
            assert simulation.calls[: number + 1] == calls[: number + 1], "The fault missed its call."
            journey.assert_as_good_as(clean)
            repeated += (journey.requests - clean.requests).total()
        except Exception as error:
            broken.append(f"{number}, {calls[number]}: {error!r:.300}")

    report(f"Ports, {kind} {moment}", calls=len(calls), runs=len(chosen), provider_calls_repeated=repeated)
    assert not broken, "\n".join(broken)
