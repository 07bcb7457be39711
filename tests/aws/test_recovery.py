"""Deliveries that come twice, calls that are lost, functions that crash, and throttling."""

import itertools
import math
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.aws.faults import Fault, is_dynamodb, refusal
from tests.aws.harness import ask, flow
from tests.support.waiting import until

pytestmark = pytest.mark.aws

REFUSED = refusal("AccessDeniedException")


def search(step_id, query, **keys):
    return {
        "id": step_id,
        "capability": "web.search",
        "provider": "crashing",
        "input": {"query": query},
    } | keys


def test_a_step_delivered_again_at_once_and_later_is_paid_for_once(stack, admin, provider, intercept):
    gate = provider.hold("a")
    execution_id = admin.start(flow(ask("a"), ask("b", "a")))
    delivery = {"executionId": execution_id, "stepId": "a"}
    provider.wait_for("a")
    asks_for_the_lease = intercept(Fault(r"PutItem .*leases:.*attribute_not_exists")).seen

    with ThreadPoolExecutor() as threads:
        overlapping = threads.submit(stack.invoke, "llm-generate", delivery)
        until(lambda: len(asks_for_the_lease) >= 2, "the second delivery to wait")
        gate.open()
        overlapping.result()
    execution = admin.finish(execution_id)
    stack.invoke("llm-generate", delivery)

    assert execution["status"] == "succeeded"
    assert provider.prompts() == ["a", "b"]
    assert admin.execution(execution_id) == execution


@pytest.mark.parametrize(
    "lost", ["StartExecution", "UpdateItem .*start:b", "SendTaskSuccess"], ids=["start", "release", "wake-up"]
)
def test_the_sweep_finishes_an_execution_that_lost_a_call(stack, admin, machine, provider, intercept, lost):
    fault = intercept(Fault(lost, REFUSED, times=math.inf))
    execution_id = admin.start(flow(ask("a"), ask("b", "a")))
    until(lambda: fault.seen, "the call to be lost")
    assert admin.execution(execution_id, wait=2)["status"] == "running"
    assert "b" not in provider.prompts()
    intercept(None)

    stack.sweep()

    assert machine.output(machine.run_of(execution_id))["status"] == "succeeded"
    assert provider.prompts() == ["a", "b"]


def test_a_crash_is_retried_and_a_function_that_keeps_crashing_fails_only_its_own_work(admin, machine):
    elements = search(
        "each", "{{item}}", forEach="{{input.queries}}", itemParallelism=1, continueOnError=True
    )
    steps = [
        search("once", "once-{{execution.id}}"),
        search("always", "always"),
        ask("after", "always"),
        elements,
    ]

    execution_id = admin.start(flow(*steps), {"queries": ["fine", "always", "fine"]})

    assert machine.finish(machine.run_of(execution_id))["status"] == "FAILED"
    execution = admin.execution(execution_id)
    assert execution.statuses == {
        "once": "succeeded",
        "always": "failed",
        "after": "skipped",
        "each": "succeeded",
    }
    assert execution.step("always")["error"]["code"] == "function_failed"
    assert execution.step("each")["output"]["items"] == [{"results": []}, None, {"results": []}]


@pytest.fixture
def throttles_as_the_emulator_names_them(stack):
    client, arn = stack.client("stepfunctions"), stack.outputs["StateMachine"]
    deployed = client.describe_state_machine(stateMachineArn=arn)["definition"]
    renamed = deployed.replace("Lambda.TooManyRequestsException", "Lambda.Unknown")
    client.update_state_machine(stateMachineArn=arn, definition=renamed)
    yield
    client.update_state_machine(stateMachineArn=arn, definition=deployed)


@pytest.mark.usefixtures("throttles_as_the_emulator_names_them")
def test_a_fan_wider_than_the_accounts_concurrency_finishes(admin, machine, provider):
    provider.on("*", "done", delay=1)
    names = [f"s{number}" for number in range(16)]

    execution_id = admin.start(flow(*map(ask, names), maxParallelism=16))

    assert machine.output(machine.run_of(execution_id))["status"] == "succeeded"
    assert sorted(provider.prompts()) == sorted(names)
    assert provider.peak() <= 10


def test_a_throttled_table_only_slows_an_execution(admin, machine, provider, intercept):
    workflow_id = admin.save(flow(ask("a"), ask("b", "a")))
    requests = itertools.count()

    def throttle_some(request, send):
        return (
            refusal("ThrottlingException")
            if is_dynamodb(request) and next(requests) % 5 == 0
            else send(request)
        )

    intercept(throttle_some)

    assert machine.output(machine.run_of(admin.start(workflow_id)))["status"] == "succeeded"
    assert provider.prompts() == ["a", "b"]
