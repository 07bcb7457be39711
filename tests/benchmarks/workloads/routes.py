"""A tour of every route, on records of one size."""

import time

from tests.benchmarks.material import prose
from tests.benchmarks.workloads.records import report, report_input
from tests.support.definitions import approval, flow
from vouchflow.api.app import OPERATIONS
from vouchflow.api.operations import PREFIX

ROUTES = [f"{operation.method} {operation.path.removeprefix(PREFIX)}" for operation in OPERATIONS]


def fill_lists(client, size):
    """So that each list has a full page, of `size` records."""
    workflow_id = client.save(flow(approval()))
    for _ in range(size):
        client.post(
            f"/workflows/{client.save(report(size))}/schedules", json=_schedule(size)
        ).raise_for_status()
        client.post("/tokens", json={"name": "reader"}).raise_for_status()
        client.cancel(client.start(workflow_id))


def tour(client, size):
    """The seconds that each route took."""
    seconds = {}

    def call(route, body=None, params=None, **ids):
        method, path = route.split()
        request = client.build_request(method, path.format(**ids), json=body, params=params)
        started = time.perf_counter()
        response = client.send(request)
        seconds[route] = time.perf_counter() - started
        assert response.is_success, f"{route}: {response.text}"
        return response.json().get("data")

    for path in ("health", "health/ready", "openapi.json", "me", "providers", "providers/health", "starters"):
        call(f"GET /{path}")
    call("POST /providers/health/probe")
    call("GET /metrics", params={"windowHours": 5 * size})
    for path in ("workflows", "executions", "schedules", "tokens", "audit-events"):
        call(f"GET /{path}", params={"limit": size})
    call("DELETE /tokens/{id}", id=call("POST /tokens", {"name": "passer-by"})["id"])

    workflow_id = _workflows(call, size)
    _executions(call, client, workflow_id, size)
    _approvals(call, client, size)
    schedule_id = call("POST /workflows/{id}/schedules", _schedule(size), id=workflow_id)["id"]
    call("PUT /schedules/{id}", _schedule(size), id=schedule_id)
    call("GET /schedules/{id}", id=schedule_id)
    call("DELETE /schedules/{id}", id=schedule_id)
    call("DELETE /workflows/{id}", id=workflow_id)

    content = prose(40 * size).encode()
    upload = call("POST /files", {"name": "notes.txt", "contentType": "text/plain", "size": len(content)})
    sent = client.send_bytes(upload, content).raise_for_status()
    seconds["PUT /files/{id}/content"] = sent.elapsed.total_seconds()
    call("DELETE /files/{id}", id=upload["id"])

    assert seconds.keys() == set(ROUTES), f"Not on the tour: {set(ROUTES) - seconds.keys()}"
    return seconds


def _schedule(size):
    return {"cron": "0 0 29 2 *", "timezone": "Europe/Berlin", "input": report_input(size)}


def _workflows(call, size):
    definition = report(size)
    assert call("POST /workflows/validate", definition)["valid"]
    text = call("POST /workflows/format", {"definition": definition})["text"]
    call("POST /workflows/parse", {"text": text})
    workflow_id = call("POST /workflows", definition)["id"]
    call("PUT /workflows/{id}", definition | {"description": "Edited."}, id=workflow_id)
    call("GET /workflows/{id}", id=workflow_id)
    assert call("POST /workflows/{id}/validate", {"input": report_input(size)}, id=workflow_id)["valid"]
    return workflow_id


def _executions(call, client, workflow_id, size):
    execution_id = call("POST /workflows/{id}/executions", {"input": report_input(size)}, id=workflow_id)[
        "id"
    ]
    execution = client.finish(execution_id)
    assert execution["status"] == "succeeded", execution["error"]
    for path in ("", "/output", "/steps/{stepId}", "/steps/{stepId}/input", "/steps/{stepId}/output"):
        call(f"GET /executions/{{id}}{path}", id=execution_id, stepId="s0")
    call("GET /verifications/{id}", id=execution.step("s0")["verificationId"])
    client.finish(call("POST /executions/{id}/resume", id=execution_id)["id"])


def _approvals(call, client, size):
    workflow_id = client.save(flow(approval(input={"data": "{{input.rows}}"})))
    first, second = (client.run(workflow_id, report_input(size))["id"] for _ in range(2))
    call("POST /executions/{id}/steps/{stepId}/approval", {"approved": True}, id=first, stepId="approve")
    call("POST /executions/{id}/cancel", id=second)
