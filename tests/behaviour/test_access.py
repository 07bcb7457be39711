"""Every route, as the owner, another user, an admin and nobody."""

from functools import cached_property
from typing import NamedTuple

import jsonschema
import pytest

from tests.support.client import data, error
from tests.support.definitions import approval, ask, flow, must_contain

DEFINITION = flow(ask("a", verification=must_contain("re")), approval(after=["a"]))
SCHEDULE = {"cron": "0 0 1 1 *"}
FILE = {"name": "a.txt", "contentType": "text/plain", "size": 1}


class Visit(NamedTuple):
    who: str
    record: str | None = None
    """What `{id}` stands for: a property of `Records`."""
    body: object = None
    status: int = 200


VISITS = {
    "GET /health": Visit("anyone"),
    "GET /health/ready": Visit("anyone"),
    "GET /openapi.json": Visit("anyone"),
    "GET /me": Visit("user"),
    "GET /providers": Visit("user"),
    "GET /providers/health": Visit("user"),
    "POST /providers/health/probe": Visit("admin"),
    "GET /starters": Visit("user"),
    "POST /workflows/validate": Visit("user", body=DEFINITION),
    "POST /workflows/parse": Visit("user", body={"text": "name: x"}),
    "POST /workflows/format": Visit("user", body={"definition": DEFINITION}),
    "POST /workflows": Visit("user", body=DEFINITION, status=201),
    "GET /workflows": Visit("user"),
    "GET /workflows/{id}": Visit("owner", "workflow"),
    "PUT /workflows/{id}": Visit("owner", "workflow", DEFINITION),
    "DELETE /workflows/{id}": Visit("owner", "workflow"),
    "POST /workflows/{id}/validate": Visit("owner", "workflow"),
    "POST /workflows/{id}/executions": Visit("owner", "workflow", {"input": {}}, 202),
    "POST /workflows/{id}/schedules": Visit("owner", "workflow", SCHEDULE, 201),
    "GET /executions": Visit("user"),
    "GET /executions/{id}": Visit("owner", "waiting"),
    "GET /executions/{id}/output": Visit("owner", "ended"),
    "GET /executions/{id}/steps/{stepId}": Visit("owner", "ended"),
    "GET /executions/{id}/steps/{stepId}/input": Visit("owner", "ended"),
    "GET /executions/{id}/steps/{stepId}/output": Visit("owner", "ended"),
    "POST /executions/{id}/steps/{stepId}/approval": Visit("owner", "waiting", {"approved": True}),
    "POST /executions/{id}/cancel": Visit("owner", "waiting"),
    "POST /executions/{id}/resume": Visit("owner", "ended", status=202),
    "GET /verifications/{id}": Visit("owner", "verification"),
    "GET /schedules": Visit("user"),
    "GET /schedules/{id}": Visit("owner", "schedule"),
    "PUT /schedules/{id}": Visit("owner", "schedule", SCHEDULE),
    "DELETE /schedules/{id}": Visit("owner", "schedule"),
    "POST /files": Visit("user", body=FILE, status=201),
    "PUT /files/{id}/content": Visit("ticket", "file"),
    "DELETE /files/{id}": Visit("owner", "file"),
    "POST /tokens": Visit("admin", body={"name": "visitor"}, status=201),
    "GET /tokens": Visit("admin"),
    "DELETE /tokens/{id}": Visit("admin", "token"),
    "GET /metrics": Visit("admin"),
    "GET /audit-events": Visit("admin"),
}


class Records:
    """One of each kind of record, made when it is first asked for."""

    def __init__(self, owner, admin):
        self._owner, self._admin = owner, admin

    @cached_property
    def workflow(self):
        return self._owner.save(DEFINITION)

    @cached_property
    def waiting(self):
        return self._owner.run(self.workflow)["id"]

    @cached_property
    def ended(self):
        data(self._owner.decide(self.waiting, "approve"))
        return self._owner.finish(self.waiting)["id"]

    @cached_property
    def verification(self):
        return self._owner.execution(self.waiting).step("a")["verificationId"]

    @cached_property
    def schedule(self):
        return data(self._owner.post(f"/workflows/{self.workflow}/schedules", json=SCHEDULE), 201)["id"]

    @cached_property
    def file(self):
        return self._owner.announce(1)["id"]

    @cached_property
    def token(self):
        return data(self._admin.post("/tokens", json={"name": self._owner.name}), 201)["id"]


def _send(client, route, record_id):
    method, path = route.split()
    params = {"ticket": "guessed"} if VISITS[route].who == "ticket" else None
    return client.request(
        method, path.format(id=record_id, stepId="approve"), json=VISITS[route].body, params=params
    )


@pytest.fixture(scope="module")
def document(deployment):
    return deployment.nobody.get("/openapi.json").json()


def test_every_route_is_visited_and_documented_for_the_same_audience(document):
    documented = {
        f"{method.upper()} {path.removeprefix('/api/v1')}": operation["x-audience"]
        for path, operations in document["paths"].items()
        for method, operation in operations.items()
    }

    assert documented == {route: visit.who for route, visit in VISITS.items()}


@pytest.mark.parametrize("route", VISITS)
def test_who_may_use(deployment, user, document, route):
    visit = VISITS[route]
    ok = visit.status
    expected = {
        "anyone": [ok, ok, ok, ok],
        "user": [401, ok, ok, ok],
        "owner": [401, 404, ok, ok],
        "admin": [401, 403, 403, ok],
        "ticket": [404, 404, 404, 404],
    }[visit.who]
    admin = deployment.admin
    # The admin gets records of their own to act on, since the owner may have used theirs up.
    records, spare = Records(user, admin), Records(user, admin)
    callers = [(deployment.nobody, records), (deployment.bob, records), (user, records), (admin, spare)]

    replies = [_send(client, route, visit.record and getattr(own, visit.record)) for client, own in callers]

    assert [reply.status_code for reply in replies] == expected
    method, path = route.split()
    documented = document["paths"][f"/api/v1{path}"][method.lower()]["responses"]
    for reply in replies:
        schema = documented[str(reply.status_code)]["content"]["application/json"]["schema"]
        jsonschema.Draft202012Validator(schema | {"components": document["components"]}).validate(
            reply.json()
        )


@pytest.mark.parametrize("route", [route for route, visit in VISITS.items() if visit.record])
def test_an_id_of_any_shape_that_names_nothing_is_a_404(deployment, route):
    for record_id in ("wf_" + "0" * 26, "x" * 3000, "a%00b", "a:b", "京"):
        error(_send(deployment.admin, route, record_id), 404)


def test_anothers_record_looks_the_same_as_one_that_does_not_exist(deployment, user):
    workflow_id = user.save(DEFINITION)
    hidden = error(deployment.bob.get(f"/workflows/{workflow_id}"), 404)

    data(user.delete(f"/workflows/{workflow_id}"))

    assert error(deployment.bob.get(f"/workflows/{workflow_id}"), 404) == hidden


def test_lists_show_a_user_their_own_records_and_an_admin_everyones(deployment, user):
    records, stranger = Records(user, deployment.admin), deployment.new_user()
    made = {"/workflows": records.workflow, "/executions": records.waiting, "/schedules": records.schedule}

    for path, record_id in made.items():
        assert [record["id"] for record in user.every(path)] == [record_id]
        assert deployment.admin.read(path, limit=1)[0]["id"] == record_id
        assert stranger.every(path) == []
    for path in ("/executions", "/schedules"):
        assert stranger.get(path, params={"workflowId": records.workflow}).json().get("data", []) == []


def test_an_execution_cannot_be_resumed_on_anothers_workflow(deployment, user):
    ended = user.run(flow(ask("a")))["id"]

    error(user.post(f"/executions/{ended}/resume", json={"workflowId": deployment.bob.save(DEFINITION)}), 404)


def test_an_admin_cannot_show_one_user_anothers_workflow_by_resuming(deployment, user):
    admin, definition = deployment.admin, flow(ask("b"))
    path = f"/executions/{user.run(flow(ask('a')))['id']}/resume"

    error(admin.post(path, json={"workflowId": deployment.bob.save(definition)}), 422)
    mended = data(admin.post(path, json={"workflowId": admin.save(definition)}), 202)

    assert user.finish(mended["id"])["owner"] == user.name


def test_only_an_admin_can_list_anothers_executions_by_owner(deployment, user):
    own = user.run(flow(ask("a")))
    deployment.admin.run(own["workflowId"])

    for filters in ({}, {"workflowId": own["workflowId"]}, {"status": "succeeded"}):
        found = deployment.admin.every("/executions", owner=user.name, **filters)
        assert [execution["id"] for execution in found] == [own["id"]]
    assert deployment.bob.every("/executions", owner=user.name) == []
