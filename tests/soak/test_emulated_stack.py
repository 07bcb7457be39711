"""The emulated stack under load, with every kind of trouble at once. tests/aws has each kind alone."""

import os
import random
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from botocore.exceptions import ClientError

from tests.aws.faults import is_dynamodb, operation, refusal
from tests.aws.harness import Machine
from tests.soak.records import Records, Witness
from tests.soak.sizes import bounded, report, sized
from tests.soak.vendors import Vendors, tagged, tagged_element
from tests.support.client import ENDED, Client, data
from tests.support.definitions import approval, ask, ask_each, flow
from tests.support.stack import running_stack
from tests.support.waiting import until

pytestmark = [pytest.mark.aws, bounded]

USERS = sized(3, 4)
EXECUTIONS_EACH = sized(1, 15)
KILLS = sized(2, 40)
NEW_ACCOUNT_CONCURRENCY = 10
PATIENCE_SECONDS = sized(200, 900)

WORKFLOW = flow(
    ask("first", tagged("first")),
    ask("never", tagged("never"), after=["first"], when=[{"type": "required", "path": "input.absent"}]),
    ask_each("each", tagged_element("each"), after=["first"], itemParallelism=2),
    approval(after=["first"]),
    ask("join", tagged("join"), after=["never", "each", "approve"]),
    budgetUsd=1,
)
UNITS = {"first", "each.000", "each.001", "each.002", "join"}


class Trouble:
    """Throttles DynamoDB and Lambda, loses DynamoDB's answers, repeats deliveries, and kills workers."""

    def __init__(self, stack, vendors):
        self._stack, self._vendors = stack, vendors
        self._chance = random.Random(0)
        self.counts = Counter()

    def __call__(self, request, send):
        luck = self._chance.random()
        if is_dynamodb(request) and luck < 0.03:
            self.counts["throttled_requests"] += 1
            return refusal("ThrottlingException")
        reply = send(request)
        if operation(request) in ("PutItem", "TransactWriteItems", "SendTaskSuccess") and luck > 0.95:
            self.counts["lost_answers"] += 1
            return refusal("InternalServerError", 500)
        return reply

    def kill_workers(self, stopping):
        """Each time a few more calls have begun, so that the workers are busy."""
        while self.counts["kills"] < KILLS:
            enough = self._vendors.total + self._chance.randint(3, 7)
            until(lambda: self._vendors.total >= enough or stopping.is_set(), "calls", PATIENCE_SECONDS)  # noqa: B023
            if stopping.is_set():
                return
            time.sleep(self._chance.uniform(0, 0.3))
            workers = self._stack.emulator.workers()
            for worker in self._chance.sample(workers, (len(workers) + 1) // 2):
                with suppress(ProcessLookupError):
                    os.kill(worker, signal.SIGKILL)
                    self.counts["killed_workers"] += 1
            self.counts["kills"] += 1

    def repeat_deliveries(self, stopping):
        while not stopping.wait(0.5):
            if latest := list(self._vendors.counts())[-3:]:
                execution_id, unit = self._chance.choice(latest)
                step_id, _, element = unit.partition(".")
                lane = {"lane": self._chance.randrange(2)} if element else {}
                self._invoke("llm-generate", {"executionId": execution_id, "stepId": step_id, **lane})
                self.counts["repeated_deliveries"] += 1

    def sweep(self, stopping):
        """In place of the rule, which fires only once a minute."""
        while not stopping.wait(3):
            self._invoke("events", {"sweep": True})

    def _invoke(self, function, event):
        with suppress(RuntimeError, ClientError):  # Its worker was killed, or the account is at its limit.
            self._stack.invoke(function, event)


def _despite_trouble(request):
    def attempt():
        response = request()
        return not (response.is_server_error or response.status_code == 429) and response

    return until(attempt, "the API to answer", PATIENCE_SECONDS, pause=0.5)


def _run(client, workflow_id, key, on_waiting):
    path, body = f"/workflows/{workflow_id}/executions", {"input": {"items": ["oak", "elm", "ash"]}}
    started = _despite_trouble(lambda: client.post(path, json=body, headers={"idempotency-key": key}))
    execution_id = data(started, 202)["id"]

    def has_ended():
        status = data(_despite_trouble(lambda: client.get(f"/executions/{execution_id}")))["status"]
        if status == "waiting":
            on_waiting(execution_id)
        return status in ENDED

    until(has_ended, f"{execution_id} to end", PATIENCE_SECONDS, pause=1)
    return execution_id


def test_every_execution_ends_as_a_clean_run_does_or_says_why_not():
    with (
        Vendors(seconds=0.5) as vendors,
        running_stack(
            vendors.environment | {"RATE_LIMIT_PER_MINUTE": "1000000", "MAX_CONCURRENT_EXECUTIONS": "2"},
            proxied=True,
            lambda_concurrency=NEW_ACCOUNT_CONCURRENCY,
        ) as stack,
        Client(stack.url, "operator", stack.token) as client,
        ThreadPoolExecutor(USERS + 3) as threads,
    ):
        workflow_id, machine, witness = client.save(WORKFLOW), Machine(stack), Witness(vendors)
        stack.client("events").disable_rule(Name=stack.rule("RunEnded"))
        trouble = stack.emulator.proxy.intercept = Trouble(stack, vendors)
        stopping, stopped = threading.Event(), set()

        def approve(execution_id):
            assert _despite_trouble(lambda: client.decide(execution_id, "approve")).status_code in (200, 409)

        def stop_unannounced(execution_id):
            if execution_id not in stopped:
                stopped.add(execution_id)
                machine.stop(machine.run_of(execution_id))

        def use(user):
            on_waiting = approve if user else stop_unannounced
            return [
                _run(client, workflow_id, f"key-{user}-{turn}", on_waiting) for turn in range(EXECUTIONS_EACH)
            ]

        users = [threads.submit(use, user) for user in range(USERS)]
        sources = (trouble.kill_workers, trouble.repeat_deliveries, trouble.sweep)
        troubles = [threads.submit(source, stopping) for source in sources]
        try:
            while not all(user.done() for user in users):
                witness.look(Records.of_stack(stack))
                time.sleep(1)
        finally:
            stopping.set()
        accepted = [execution_id for user in users for execution_id in user.result()]
        for each in troubles:
            each.result()

        stack.emulator.proxy.intercept = None
        stack.sweep()
        runs = {
            execution_id: machine.finish(machine.run_of(execution_id))["status"] for execution_id in accepted
        }
        records = Records.of_stack(stack)

    witness.look(records)
    records.assert_at_rest(has_crashed=True)
    assert sorted(state.id for state in records.states()) == sorted(accepted)
    for state in records.states():
        assert (runs[state.id] == "SUCCEEDED") == (state.status == "succeeded")
        if state.status == "succeeded":
            assert {unit for execution_id, unit in vendors.seen if execution_id == state.id} == UNITS
        else:
            assert state.error.code == ("cancelled" if state.id in stopped else "function_failed"), (
                state.error
            )
    repeated = vendors.total - len(vendors.seen)
    assert repeated <= trouble.counts["killed_workers"]
    assert len(+trouble.counts) == 5, "Some kind of trouble never struck."
    statuses = Counter(state.status for state in records.states())
    assert statuses["succeeded"] >= (len(accepted) - len(stopped)) / 2
    report("Emulated stack", **statuses, **trouble.counts, calls=len(vendors.seen), calls_repeated=repeated)
