"""Requests that meet over one record. Whichever wins, the replies and the audit trail agree."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from tests.support.client import data, error
from tests.support.definitions import approval, ask, flow

YEARLY = {"cron": "0 0 1 1 *"}


def _together(*requests):
    with ThreadPoolExecutor(len(requests)) as pool:
        return list(pool.map(lambda send: send(), requests))


def _statuses(replies):
    return sorted(reply.status_code for reply in replies)


def _actions(deployment, target):
    events = deployment.admin.read("/audit-events")
    return [event["action"] for event in reversed(events) if event["target"] == target]


@pytest.mark.parametrize("kind", ["workflows", "schedules", "files", "tokens"])
def test_of_several_deletions_one_succeeds_and_is_audited(deployment, user, kind):
    admin = deployment.admin
    record_id = {
        "workflows": lambda: user.save(flow(ask("a"))),
        "schedules": lambda: data(
            user.post(f"/workflows/{user.save(flow(ask('a')))}/schedules", json=YEARLY), 201
        )["id"],
        "files": lambda: user.upload(b"text"),
        "tokens": lambda: data(admin.post("/tokens", json={"name": user.name}), 201)["id"],
    }[kind]()

    replies = _together(*[partial(admin.delete, f"/{kind}/{record_id}")] * 4)

    assert _statuses(replies) == [200, 404, 404, 404]
    assert len(_actions(deployment, record_id)) == 2


def test_of_several_updates_of_one_version_only_one_wins(user):
    path = f"/workflows/{user.save(flow(ask('a')))}"

    replies = _together(
        *(
            partial(user.put, path, json=flow(ask("a"), name=name), headers={"if-match": '"1"'})
            for name in "abc"
        )
    )

    assert _statuses(replies) == [200, 412, 412]
    assert replies["abc".index(user.read(path)["name"])].status_code == 200


def test_updates_without_a_guard_each_get_a_version_of_their_own(user):
    path = f"/workflows/{user.save(flow(ask('a')))}"

    replies = _together(*(partial(user.put, path, json=flow(ask("a"), name=name)) for name in "abc"))

    versions = [data(reply)["version"] for reply in replies]
    assert sorted(versions) == [2, 3, 4]
    assert [user.read(path, version=version)["name"] for version in versions] == [*"abc"]


def test_of_an_approval_a_rejection_and_a_cancel_only_one_takes_effect(deployment, user):
    waiting = user.run(flow(approval()))["id"]
    outcomes = [
        ("succeeded", "approval.approve"),
        ("failed", "approval.reject"),
        ("cancelled", "execution.cancel"),
    ]

    replies = _together(
        partial(user.decide, waiting, "approve", True),
        partial(user.decide, waiting, "approve", False),
        partial(user.post, f"/executions/{waiting}/cancel"),
    )

    assert _statuses(replies) == [200, 409, 409]
    status, action = outcomes[[reply.status_code for reply in replies].index(200)]
    assert user.finish(waiting)["status"] == status
    assert _actions(deployment, waiting) == ["execution.start", action]


def test_nothing_that_is_made_while_its_workflow_is_deleted_outlives_it(user):
    path = f"/workflows/{user.save(flow(ask('a')))}"

    deleted, scheduled, replaced = _together(
        partial(user.delete, path),
        partial(user.post, f"{path}/schedules", json=YEARLY),
        partial(user.put, path, json=flow(ask("b"))),
    )

    data(deleted)
    assert scheduled.status_code in (201, 404)
    assert replaced.status_code in (200, 404)
    error(user.get(path), 404)
    assert user.every("/workflows") == user.every("/schedules") == []
