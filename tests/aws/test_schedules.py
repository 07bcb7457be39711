"""Schedules on EventBridge Scheduler."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.aws.harness import ask, flow
from tests.support.client import data
from tests.support.waiting import until
from vouchflow.aws.timers import SCHEDULED_TIME, schedule_expression
from vouchflow.service.cron import Cron


@pytest.mark.parametrize(
    ("unix", "scheduler"),
    [
        ("* * * * *", "* * * * ? *"),
        ("0 9 * * *", "0 9 * * ? *"),
        ("15 6 * * 1", "15 6 ? * MON *"),
        ("15 6 * * 0", "15 6 ? * SUN *"),
        ("15 6 * * 6", "15 6 ? * SAT *"),
        ("15 6 * * 7", "15 6 ? * SUN *"),
        ("0 9 * * 5-7", "0 9 ? * SUN,FRI,SAT *"),
        ("0 9 * * */2", "0 9 ? * SUN,TUE,THU,SAT *"),
        ("*/20 8-17 1,15 jan-mar *", "0,20,40 8-17 1,15 1-3 ? *"),
        ("0 0 */10 */5 *", "0 0 1,11,21,31 1,6,11 ? *"),
    ],
)
def test_a_unix_expression_keeps_its_meaning(unix, scheduler):
    assert schedule_expression(Cron(unix, "UTC")) == f"cron({scheduler})"


def test_the_most_scattered_expression_fits_schedulers_limit():
    ranges = (range(60), range(24), range(1, 32), range(1, 13))
    for gap in range(3):
        fields = [",".join(str(value) for value in values if value % 3 != gap) for values in ranges]
        assert len(schedule_expression(Cron(f"{' '.join(fields)} *", "UTC"))) <= 256


def timer(stack, schedule):
    scheduler = stack.client("scheduler")
    try:
        return scheduler.get_schedule(Name=schedule["id"], GroupName=stack.name)
    except scheduler.exceptions.ResourceNotFoundException:
        return None


def add_schedule(admin, **request):
    workflow_id = admin.save(flow(ask("a", prompt="digest of {{execution.date}}")))
    return data(admin.post(f"/workflows/{workflow_id}/schedules", json=request), 201)


@pytest.mark.aws
def test_a_timer_follows_its_schedule(stack, admin):
    schedule = add_schedule(admin, cron="0 9 1 1 *", timezone="Europe/Berlin")
    path = f"/schedules/{schedule['id']}"
    assert timer(stack, schedule)["ScheduleExpressionTimezone"] == "Europe/Berlin"

    data(admin.put(path, json={"cron": "15 6 * 12 7"}))
    assert timer(stack, schedule)["ScheduleExpression"] == "cron(15 6 ? 12 SUN *)"
    assert timer(stack, schedule)["ScheduleExpressionTimezone"] == "UTC"

    data(admin.put(path, json={"cron": "15 6 * 12 7", "enabled": False}))
    assert timer(stack, schedule) is None
    admin.delete(path).raise_for_status()


@pytest.mark.aws
def test_deleting_a_workflow_removes_its_timers_and_blobs(stack, admin, provider):
    provider.on("*", "x" * 100_000)
    schedule = add_schedule(admin, cron="0 9 1 1 *")
    execution = admin.run(schedule["workflowId"])

    def blobs():
        listed = stack.client("s3").list_objects_v2(
            Bucket=stack.outputs["Bucket"], Prefix=f"executions/{execution['id']}"
        )
        return listed["KeyCount"]

    assert blobs()
    admin.delete(f"/workflows/{schedule['workflowId']}").raise_for_status()

    until(lambda: not timer(stack, schedule) and not blobs(), "the deferred purge", pause=0.2)


@pytest.mark.aws
def test_a_tick_that_comes_twice_starts_one_execution(stack, admin, provider):
    schedule = add_schedule(admin, cron="30 0 1 1 *", timezone="Europe/Berlin")
    tick = json.loads(
        timer(stack, schedule)["Target"]["Input"].replace(SCHEDULED_TIME, "2026-12-31T23:30:00Z")
    )

    with ThreadPoolExecutor() as threads:
        list(threads.map(stack.invoke, ["events"] * 2, [tick] * 2))
    (execution,) = admin.read("/executions", workflowId=schedule["workflowId"])
    assert admin.finish(execution["id"])["trigger"] == "schedule"
    stack.invoke("events", tick)

    assert len(admin.read("/executions", workflowId=schedule["workflowId"])) == 1
    assert provider.prompts() == ["digest of 2027-01-01"]


@pytest.mark.aws
def test_a_schedule_and_the_sweep_fire_by_themselves(stack, admin, provider):
    def sweeps():
        return stack.logs().count('"Sweeps":')

    earlier = sweeps()
    schedule = add_schedule(admin, cron="* * * * *")
    stack.client("events").enable_rule(Name=stack.rule("Sweep"))
    try:
        provider.wait_for("digest of *")
        admin.delete(f"/schedules/{schedule['id']}").raise_for_status()
        until(lambda: sweeps() > earlier, "the sweep", pause=2)
    finally:
        stack.client("events").disable_rule(Name=stack.rule("Sweep"))

    (execution,) = admin.read("/executions", workflowId=schedule["workflowId"])
    assert admin.finish(execution["id"])["status"] == "succeeded"
