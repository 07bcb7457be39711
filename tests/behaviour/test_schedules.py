from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.support.client import data, error
from tests.support.definitions import ask, flow
from tests.support.waiting import until

NEW_YEAR = "0 0 1 1 *"


@pytest.fixture
def path(user):
    schema = {"type": "object", "properties": {"topic": {"type": "string", "default": "tides"}}}
    return f"/workflows/{user.save(flow(ask('a', '{{input.topic}}'), inputSchema=schema))}/schedules"


def test_a_schedule_is_made_changed_paused_and_deleted(user, path):
    made = data(user.post(path, json={"cron": NEW_YEAR}), 201)
    own_path = f"/schedules/{made['id']}"
    assert (made["timezone"], made["enabled"]) == ("UTC", True)
    assert user.read("/schedules") == [user.read(own_path)] == [made]

    paused = data(user.put(own_path, json={"cron": NEW_YEAR, "enabled": False, "input": {"topic": "moons"}}))
    assert (paused["nextRunAt"], paused["input"]) == (None, {"topic": "moons"})

    data(user.delete(own_path))
    error(user.get(own_path), 404)


@pytest.mark.parametrize(("day", "name"), [(1, "Mon"), (0, "Sun"), (6, "Sat"), (7, "Sun")])
def test_weekdays_count_as_in_unix_in_the_schedules_own_time_zone(user, path, day, name):
    schedule = data(user.post(path, json={"cron": f"15 6 * * {day}", "timezone": "Asia/Tokyo"}), 201)
    data(user.delete(f"/schedules/{schedule['id']}"))

    next_run = datetime.fromisoformat(schedule["nextRunAt"])
    assert f"{next_run.astimezone(ZoneInfo('Asia/Tokyo')):%a %H:%M}" == f"{name} 06:15"
    assert next_run - datetime.now(UTC) <= timedelta(days=7)


def test_a_schedule_that_could_not_run_is_refused_with_the_cause(user, path, webhooks):
    for body, cause in [
        ({"cron": "0 9 1 * 1"}, "day"),
        ({"cron": "0 9 * * * *"}, "five"),
        ({"cron": "0 25 * * *"}, "hours 0-23"),
        ({"cron": NEW_YEAR + " " * 500_000}, "five"),
        ({"cron": NEW_YEAR, "enabled": False, "webhookUrl": "x" * 500_000}, "2048"),
        ({"cron": NEW_YEAR, "webhookUrl": webhooks.inbox().url + "\n"}, "line break"),
        ({"cron": NEW_YEAR, "timezone": "Mars/Olympus"}, "timezone"),
        ({"cron": NEW_YEAR, "input": {"topic": 5}}, "topic"),
    ]:
        assert cause in str(error(user.post(path, json=body), 422))
    assert user.read("/schedules") == []


def test_a_schedule_that_an_admin_makes_belongs_to_the_workflows_owner(deployment, user, path):
    made = data(deployment.admin.post(path, json={"cron": NEW_YEAR}), 201)

    assert made["owner"] == user.name
    assert user.read("/schedules") == [made]


def test_a_schedule_fires_as_its_owner_for_as_long_as_they_have_a_token(deployment, user, path, webhooks):
    admin, leaver, inbox = deployment.admin, deployment.new_user(), webhooks.inbox()
    body = {"cron": "* * * * *", "input": {"topic": "moons"}, "webhookUrl": inbox.url}
    kept = data(user.post(path, json=body), 201)
    their_path = f"/workflows/{leaver.save(flow(ask('a')))}/schedules"
    left = data(leaver.post(their_path, json={"cron": "* * * * *"}), 201)
    [token] = [token for token in admin.every("/tokens") if token["name"] == leaver.name]
    data(admin.delete(f"/tokens/{token['id']}"))

    def first_tick(schedule, having):
        own_path = f"/schedules/{schedule['id']}"

        def ticks():
            return [tick[having] for tick in admin.read(own_path)["recentTicks"] if tick[having]]

        try:
            return until(ticks, "a tick", pause=0.5)[0]
        finally:
            data(admin.delete(own_path))

    execution_id, skipped = first_tick(kept, "executionId"), first_tick(left, "skipped")

    execution = user.finish(execution_id)
    assert (execution["trigger"], execution["owner"]) == ("schedule", user.name)
    assert execution["output"]["a"]["text"] == "re: moons"
    assert inbox.wait_for()[0].json["data"]["executionId"] == execution_id
    assert skipped["code"] == "owner_revoked"
