"""An odd value in each place of a request, and of a provider's answer, on a capped server."""

import json
import random

import pytest

from tests.fakes.chat import Says
from tests.fakes.server import Reply
from tests.soak.sizes import IS_FULL, bounded, report
from tests.support.client import data
from tests.support.definitions import approval, ask, ask_each, flow, search, text_of

pytestmark = bounded

JSON = {"content-type": "application/json"}

# As JSON text, since Python would refuse to write some of them.
UNSTORABLE = [
    "NaN",
    "-Infinity",
    "1e999",
    "9" * 400,
    "9" * 5000,
    '"\\ud800"',
    '{"\\udfff": 1}',
    "[" * 5000 + "]" * 5000,
]
EXTREMES = {int: "1" + "0" * 300, float: "1e308", str: f'"{"x" * 500_000}"'}
STORABLE = [
    *EXTREMES.values(),
    *("-1" + "0" * 300, str(2**63), str(10**12), "5e-324", "-1", "0", "null", "true"),
    *('""', '"\\u0000"', f'"{"😀" * 150_000}"', "[]", "{}", "[" * 50 + "]" * 50),
]
HOLE = "<the odd value>"
OUR_FAULTS = ("internal_error", "function_failed")

CRITERIA = [
    {"type": "string_length", "path": "text", "min": 1, "max": 100},
    {"type": "contains", "path": "text", "value": "re"},
    {"type": "equals", "path": "model", "value": "other", "not": True},
    {"type": "urls_in_step", "path": "text", "sourceStep": "find", "minCitations": 0},
    {"type": "numbers_in_step", "path": "text", "source": "input.n"},
]
DEFINITION = flow(
    search("find", cacheSeconds=60, timeoutMs=60_000) | {"input": {"query": "find", "count": 2, "days": 7}},
    ask("note", "note {{input.n}}", after=["find"], verification={"criteria": CRITERIA, "required": False}),
    ask_each(itemParallelism=2, when=[{"type": "number_range", "path": "input.n", "min": 0, "max": 9}]),
    approval(input={"expiresInSeconds": 60, "data": 1}),
    description="All that holds a number or a text.",
    inputSchema={
        "type": "object",
        "properties": {"n": {"default": 1, "maximum": 9, "multipleOf": 0.5}, "items": {"default": [1]}},
    },
    output={"note": text_of("note")},
    timeoutMs=600_000,
    budgetUsd=1,
)


def _places(value):
    """For each leaf: its path, its type, and the whole value with a hole there."""
    if not (value and isinstance(value, dict | list)):
        yield "", type(value), HOLE
        return
    for key, member in value.items() if isinstance(value, dict) else enumerate(value):
        for path, kind, holed in _places(member):
            copy = value.copy()
            copy[key] = holed
            yield f"{key}.{path}".rstrip("."), kind, copy


def _variants(value, odd_values):
    """Pairs of a label and JSON text. The quick size gives each leaf the extreme of its type, and one other."""
    chance = random.Random(0)
    for path, kind, holed in _places(value):
        few = {EXTREMES.get(kind), chance.choice(odd_values)}
        for odd in odd_values:
            if IS_FULL or odd in few:
                yield f"{path} = {odd[:20]} ({len(odd)})", json.dumps(holed).replace(json.dumps(HOLE), odd)


def _codes(execution):
    return {each["error"]["code"] for each in (execution, *execution["steps"]) if each["error"]}


def _start_and_finish(user, workflow_id, body):
    """Gives what went wrong that is not a plain refusal."""
    started = user.post(f"/workflows/{workflow_id}/executions", content=body, headers=JSON)
    if started.status_code != 202:
        return started.is_server_error and started.text
    execution = user.settle(data(started, 202)["id"])
    if execution["status"] == "waiting":
        user.decide(execution["id"], "approve")
        execution = user.finish(execution["id"])
    return _codes(execution).intersection(OUR_FAULTS)


def test_in_a_definition(user):
    assert user.run(DEFINITION)["status"] == "waiting"
    user.cancel(user.read("/executions")[0]["id"])
    faults, accepted, tried = {}, 0, 0
    for label, text in _variants(DEFINITION, STORABLE):
        saved = user.post("/workflows", content=text, headers=JSON)
        tried += 1
        if saved.status_code == 201:
            accepted += 1
            faults[label] = _start_and_finish(user, data(saved, 201)["id"], '{"input": {}}')
        else:
            faults[label] = saved.is_server_error and saved.text

    assert {label: fault for label, fault in faults.items() if fault} == {}
    assert accepted > tried / 10
    report("Odd definitions", tried=tried, accepted_and_run=accepted)


def test_in_an_input(user):
    values = {"n": 1, "items": [1], "count": 2, "days": 7, "tokens": 100, "expiry": 60, "message": "Go on?"}
    definition = flow(
        search("find") | {"input": {"query": "find", "count": "{{input.count}}", "days": "{{input.days}}"}},
        ask(
            "note",
            "note {{input.n}}",
            after=["find"],
            input={"maxTokens": "{{input.tokens}}"},
            verification={"criteria": CRITERIA},
        ),
        ask_each(when=[{"type": "number_range", "path": "input.n", "min": 0}]),
        approval(input={"expiresInSeconds": "{{input.expiry}}", "message": "{{input.message}}"}),
        inputSchema={"properties": {name: {} for name in values} | {"n": {"multipleOf": 0.1}}},
        budgetUsd=1,
    )
    workflow_id = user.save(definition)

    faults = {
        label: fault
        for label, text in _variants({"input": values}, STORABLE)
        if (fault := _start_and_finish(user, workflow_id, text))
    }

    assert faults == {}


def test_in_every_other_request(user, capped_deployment):
    workflow_id = user.save(flow(approval()))
    waiting = user.run(workflow_id)["id"]
    schedule = {
        "cron": "0 0 1 1 *",
        "timezone": "UTC",
        "input": {"n": 1},
        "enabled": True,
        "webhookUrl": None,
    }
    bodies = {
        "/workflows": flow(ask("a")),
        "/workflows/validate": flow(ask("a")),
        "/workflows/format": {"definition": {"n": 1}},
        "/workflows/parse": {"text": "a: 1"},
        f"/workflows/{workflow_id}/validate": {"input": {"n": 1}},
        f"/workflows/{workflow_id}/schedules": schedule,
        f"/workflows/{user.save(flow(ask('a')))}/executions": {"input": {"n": 1}, "webhookUrl": None},
        f"/executions/{waiting}/steps/approve/approval": {"approved": False, "comment": "No."},
        "/files": {"name": "a.txt", "contentType": "text/plain", "size": 1},
        "/tokens": {"name": "someone", "role": "user"},
    }

    for path, body in bodies.items():
        client = capped_deployment.admin if path == "/tokens" else user
        for label, text in _variants(body, UNSTORABLE):
            assert client.post(path, content=text, headers=JSON).status_code in (413, 422), (path, label)
        for label, text in _variants(body, STORABLE):
            assert not client.post(path, content=text, headers=JSON).is_server_error, (path, label)

    user.post(f"/executions/{waiting}/cancel")
    for listed in user.every("/executions"):
        user.finish(listed["id"])


def _answers(provider):
    """By kind: a step, and an answer to it as its provider would send it or its model write it."""
    completion = provider.write(Says("An answer."), provider.model)
    completion["usage"]["cost"] = 0.01
    found = {
        "title": "A page",
        "url": "https://example.org/a",
        "content": "Text.",
        "published_date": "2027-01-01",
    }
    properties = {
        "n": {"type": "number", "multipleOf": 0.1},
        "count": {"type": "integer"},
        "text": {"type": "string"},
    }
    schema = {"type": "object", "properties": properties}
    extract = {"id": "a", "capability": "llm.extract", "input": {"text": "a", "schema": schema}}
    return {
        "a completion": (ask("a"), completion),
        "a search": (search("a"), {"results": [found], "usage": {"credits": 1}}),
        "a refusal": (ask("a"), provider.error(400, "No.", "a_code").body),
        "a model's JSON": (ask("a", input={"schema": schema}), {"n": 1, "count": 1, "text": "a"}),
        "extracted values": (extract, {"n": "1", "count": "1", "text": "a"}),
    }


@pytest.mark.parametrize(
    "kind", ["a completion", "a search", "a refusal", "a model's JSON", "extracted values"]
)
def test_in_a_providers_answer(user, provider, kind):
    step, answer = _answers(provider)[kind]
    reader = {
        "id": "b",
        "capability": "text.embed",
        "input": {"texts": ["b {{steps.a.output}}"]},
        "dependsOn": ["a"],
    }
    workflow_id = user.save(flow(step, reader, budgetUsd=1000))
    faults = {}

    for label, text in _variants(answer, UNSTORABLE + STORABLE):
        provider.reset()
        is_wire = kind in ("a completion", "a search", "a refusal")
        provider.on("*", Reply(text, 400 if kind == "a refusal" else 200, JSON) if is_wire else text)
        execution = user.run(workflow_id)
        if fault := _codes(execution).intersection(OUR_FAULTS) or len(provider.calls()) != 1:
            faults[label] = fault, len(provider.calls())

    assert faults == {}
