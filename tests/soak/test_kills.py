"""SIGKILLs of the local server at random moments, under load."""

import itertools
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx2

from tests.soak.records import Records, Witness, assert_intact, logged_errors
from tests.soak.sizes import bounded, report, sized
from tests.soak.vendors import Vendors, tagged, tagged_element
from tests.support.client import ENDED, data
from tests.support.definitions import approval, ask, ask_each, flow, search, text_of
from tests.support.waiting import until

pytestmark = bounded

KILLS = sized(6, 200)
USERS = 8

WORKFLOW = flow(
    search("find", tagged("find")),
    ask("left", tagged("left", "{{input.notes}}"), after=["find"]),
    ask("right", tagged("right"), after=["find"]),
    ask_each("each", tagged_element("each"), after=["left"], itemParallelism=2),
    approval(after=["right"]),
    ask("join", tagged("join", text_of("right")), after=["each", "approve"]),
    budgetUsd=1,
)
# The notes are too long for a row, so each execution writes files too.
INPUT = {"items": ["oak", "elm", "ash", "yew"], "notes": "and so on " * 7000}
CALLS = 8


def _despite_kills(request):
    def attempt():
        try:
            return request()
        except httpx2.TransportError:
            return None

    return until(attempt, "the server to come back", pause=0.1)


def _keep_busy(client, workflow_id, keys, stopping):
    """Run executions one after another, and give the id of each that was accepted."""
    accepted = []
    while not stopping.is_set():
        headers = {"idempotency-key": f"key-{next(keys)}"}
        path = f"/workflows/{workflow_id}/executions"
        started = _despite_kills(lambda: client.post(path, json={"input": INPUT}, headers=headers))  # noqa: B023
        accepted.append(data(started, 202)["id"])
        while (status := _despite_kills(lambda: client.settle(accepted[-1]))["status"]) not in ENDED:
            assert status == "waiting"
            assert _despite_kills(lambda: client.decide(accepted[-1], "approve")).status_code in (200, 409)
    return accepted


def _inspected(home, witness):
    assert_intact(home)
    records = Records.of_home(home)
    records.assert_consistent()
    witness.look(records)
    return records


def test_every_accepted_execution_ends_and_no_stored_step_is_called_again(own_server):
    chance, keys, stopping = random.Random(0), itertools.count(), threading.Event()
    with Vendors(seconds=0.03) as vendors, ThreadPoolExecutor(USERS) as threads:
        server = own_server(**vendors.environment, LOG_LEVEL="WARNING")
        home, witness, cut_short = server.host.home, Witness(vendors), 0
        workflow_id = server.ada.save(WORKFLOW)
        users = [threads.submit(_keep_busy, server.ada, workflow_id, keys, stopping) for _ in range(USERS)]
        try:
            for _ in range(KILLS):
                # Counting requests keeps the load the same on any machine. With none, it dies as it recovers.
                enough = vendors.total + max(chance.randrange(-10, 60), 0)
                until(lambda: vendors.total >= enough, "the server to do some work")  # noqa: B023
                time.sleep(chance.uniform(0, 0.02))
                server.host.kill()
                try:
                    cut_short += sum(each.status == "running" for each in _inspected(home, witness).states())
                finally:
                    server.host.start()
        finally:
            stopping.set()
        accepted = [execution_id for user in users for execution_id in user.result()]

    until(lambda: not Records.of_home(home).agenda(), "the agenda to empty", pause=0.2)
    records = _inspected(home, witness)
    records.assert_at_rest()
    assert len(accepted) == next(keys)
    assert {state.id: state.status for state in records.states()} == dict.fromkeys(accepted, "succeeded")
    assert [each["id"] for each in server.ada.every("/executions")] == sorted(accepted, reverse=True)
    assert Counter(execution_id for execution_id, _ in vendors.seen) == dict.fromkeys(accepted, CALLS)
    assert cut_short >= KILLS / 2, "The kills found the server idle."
    assert logged_errors(server) == []
    report(
        "SIGKILL",
        kills=KILLS,
        executions=len(accepted),
        executions_cut_short=cut_short,
        calls=len(vendors.seen),
        calls_in_flight_and_repeated=vendors.total - len(vendors.seen),
    )
