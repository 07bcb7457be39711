"""Starting, stopping and replaying straight on the state machine, and how its runs end."""

import json
import time

import pytest

from tests.aws.faults import operation
from tests.aws.harness import ask, flow

pytestmark = pytest.mark.aws

GREETING = flow(
    ask("greet", prompt="hello {{input.name}}"),
    inputSchema={"type": "object", "required": ["name"], "properties": {"name": {"type": "string"}}},
    output="{{steps.greet.output.text}}",
)
APPROVAL = {"id": "ok", "capability": "human.approve", "input": {"message": "Go on?"}}


def test_a_start_there_runs_as_the_owner_and_shows_in_the_api(admin, machine, provider):
    workflow_id = admin.save(GREETING)

    run = machine.start({"workflowId": workflow_id, "input": {"name": "京都"}})
    ended = machine.output(run)

    execution = admin.execution(ended["executionId"])
    assert ended == {"executionId": execution["id"], "status": "succeeded", "output": "re: hello 京都"}
    assert (execution["trigger"], execution["owner"]) == ("step_functions", "operator")
    assert run.rpartition(":")[2] in execution["stateMachineUrl"]
    assert [each["id"] for each in admin.read("/executions", workflowId=workflow_id)] == [execution["id"]]
    assert execution["id"] in [event["target"] for event in admin.read("/audit-events")]


@pytest.mark.parametrize(
    ("change", "error", "cause"),
    [
        ({"input": {}}, "invalid_input", "name"),
        ({"input": "Ada"}, "invalid_input", "The input must be"),
        ({"inputs": {"name": "Ada"}}, "invalid_input", "no other key"),
        ({"workflowId": "Greeting"}, "not_found", "no such workflow"),
    ],
)
def test_a_bad_start_fails_there_with_its_reason(admin, machine, change, error, cause):
    workflow_id = admin.save(GREETING)

    ended = machine.finish(machine.start({"workflowId": workflow_id, "input": {"name": "Ada"}} | change))

    assert (ended["status"], ended["error"]) == ("FAILED", error)
    assert cause in ended["cause"]
    assert admin.read("/executions", workflowId=workflow_id) == []


def test_a_start_that_is_refused_at_the_last_moment_leaves_no_input_behind(stack, admin, machine, intercept):
    def stored():
        listing = stack.client("s3").list_objects_v2(Bucket=stack.outputs["Bucket"], Prefix="executions/")
        return {entry["Key"] for entry in listing.get("Contents", [])}

    def delete_the_workflow_first(request, send):
        if (
            operation(request) == "TransactWriteItems"
            and workflow_id in request.body.decode()
            and not meanwhile
        ):
            meanwhile.update(stored())
            admin.delete(f"/workflows/{workflow_id}").raise_for_status()
        return send(request)

    workflow_id, before, meanwhile = admin.save(GREETING), stored(), set()
    intercept(delete_the_workflow_first)

    ended = machine.finish(machine.start({"workflowId": workflow_id, "input": {"name": "Ada" * 10_000}}))

    assert ended["error"] == "not_found"
    assert len(meanwhile - before) == 1
    assert stored() <= before


def test_the_turns_of_a_finished_run_expire_within_a_day(stack, admin, provider):
    execution = admin.run(flow(ask("a"), ask("b", "a")))

    turns = stack.client("dynamodb").query(
        TableName=stack.outputs["Table"],
        KeyConditionExpression="pk = :turns",
        ExpressionAttributeValues={":turns": {"S": f"turns:{execution['id']}"}},
    )["Items"]

    assert [0 < int(turn["expiresAt"]["N"]) - time.time() <= 24 * 3600 for turn in turns] == [True, True]


def test_a_replay_is_refused_with_a_pointer_to_resume(admin, machine, provider):
    execution = admin.run(GREETING, {"name": "Ada"})

    ended = machine.finish(machine.start({"executionId": execution["id"]}))

    assert (ended["status"], ended["error"]) == ("FAILED", "replay_refused")
    assert f"vouchflow executions resume {execution['id']}" in ended["cause"]
    assert len(provider.calls()) == 1
    assert admin.execution(execution["id"]) == execution


def test_a_run_fails_as_its_workflow_did(admin, machine, provider):
    provider.on("a", provider.failure())

    execution = admin.run(flow(ask("a"), ask("b", "a"), APPROVAL | {"dependsOn": ["b"]}))
    ended = machine.finish(machine.run_of(execution["id"]))

    assert execution.statuses == {"a": "failed", "b": "skipped", "ok": "skipped"}
    assert (ended["status"], ended["error"]) == ("FAILED", execution["error"]["code"])
    assert execution["error"]["message"] in ended["cause"]


def test_a_large_output_gives_way_to_a_pointer(admin, machine, provider):
    provider.on("hello *", "京" * 150_000)

    ended = machine.output(machine.run_of(admin.start(GREETING, {"name": "Ada"})))

    assert "output" not in ended
    assert admin.download(ended["outputUrl"]) == "京" * 150_000


@pytest.mark.parametrize("started", ["through the API", "there"])
def test_stopping_a_run_there_cancels_it_here(admin, machine, provider, started):
    provider.hold("a")
    workflow_id = admin.save(flow(ask("a"), ask("b", "a")))
    run = (
        machine.start({"workflowId": workflow_id})
        if started == "there"
        else machine.run_of(admin.start(workflow_id))
    )
    provider.wait_for("a")

    machine.stop(run)

    (listed,) = admin.read("/executions", workflowId=workflow_id)
    assert admin.finish(listed["id"])["status"] == "cancelled"
    provider.wait_until_dropped("a")
    assert provider.prompts() == ["a"]


def test_cancelling_here_stops_the_run_there(admin, machine):
    execution = admin.run(flow(APPROVAL))

    admin.cancel(execution["id"])

    ended = machine.finish(machine.run_of(execution["id"]))
    assert (ended["status"], ended["error"]) == ("ABORTED", "cancelled")


def test_an_execution_that_times_out_fails_there_too(admin, machine, provider):
    provider.hold("a")

    execution_id = admin.start(flow(ask("a"), ask("b", "a"), APPROVAL, timeoutMs=3000))

    ended = machine.finish(machine.run_of(execution_id))
    assert (ended["status"], ended["error"]) == ("FAILED", "timeout")
    assert "b" not in provider.prompts()


def test_a_stop_whose_event_was_lost_is_found_by_the_sweep(stack, admin, machine):
    execution = admin.run(flow(APPROVAL))
    events, rule = stack.client("events"), stack.rule("RunEnded")
    events.disable_rule(Name=rule)
    try:
        machine.stop(machine.run_of(execution["id"]))
        assert admin.execution(execution["id"])["status"] == "waiting"
        stack.sweep()
    finally:
        events.enable_rule(Name=rule)

    assert admin.execution(execution["id"])["status"] == "cancelled"


def test_a_run_that_failed_by_itself_interrupts_its_execution(stack, admin, machine):
    execution = admin.run(flow(APPROVAL))
    run = machine.run_of(execution["id"])

    stack.invoke("events", {"source": "aws.states", "detail": {"executionArn": run, "status": "FAILED"}})

    assert admin.execution(execution["id"])["status"] == "interrupted"


def test_a_redriven_run_is_stopped_with_a_pointer_to_resume(stack, admin, machine):
    """The emulator cannot redrive, so the rule is given the event that AWS sends."""
    run = machine.run_of(admin.run(flow(APPROVAL))["id"])
    detail = {"executionArn": run, "stateMachineArn": stack.outputs["StateMachine"], "status": "RUNNING"}
    event = {"source": "aws.states", "detail-type": "Step Functions Execution Status Change"}
    events = stack.client("events")
    pattern = events.describe_rule(Name=stack.rule("RunRedriven"))["EventPattern"]
    envelope = {
        "id": "1",
        "account": "000000000000",
        "time": "2027-01-04T10:00:00Z",
        "region": "us-east-1",
        "resources": [],
    }
    first, redriven = (envelope | event | {"detail": detail | {"redriveCount": count}} for count in (0, 1))

    assert not events.test_event_pattern(EventPattern=pattern, Event=json.dumps(first))["Result"]
    assert events.test_event_pattern(EventPattern=pattern, Event=json.dumps(redriven))["Result"]
    stack.invoke("events", redriven)

    ended = machine.finish(run)
    assert (ended["status"], ended["error"]) == ("ABORTED", "redrive_refused")
    assert "vouchflow executions resume" in ended["cause"]
