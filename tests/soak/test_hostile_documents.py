"""Definitions, schemas and YAML that are within the limits, and made to cost far more than their size."""

import json

import pytest

from tests.soak.sizes import bounded
from tests.support.client import data, error
from tests.support.definitions import ask, flow
from vouchflow.base.limits import MIB

pytestmark = bounded


@pytest.mark.parametrize("capability", ["llm.generate", "llm.extract"])
def test_a_schema_whose_references_double_at_each_level(user, provider, capability):
    def twice(level):
        return {"type": "object", "properties": {name: {"$ref": f"#/$defs/d{level + 1}"} for name in "ab"}}

    schema = twice(-1) | {
        "$defs": {f"d{level}": twice(level) for level in range(50)} | {"d50": {"type": "string"}}
    }
    values = {"schema": schema, "prompt" if capability == "llm.generate" else "text": "x"}
    definition = flow({"id": "a", "capability": capability, "input": values}, budgetUsd=1000)
    provider.on("*", {})

    if (saved := user.post("/workflows", json=definition)).status_code != 422:
        assert user.run(data(saved, 201)["id"])["status"] in ("succeeded", "failed")


@pytest.mark.parametrize(
    "definition",
    [
        lambda: flow(ask("a"), **{f"k{number}": 0 for number in range(49_000)}),
        lambda: flow(ask("a", "{{nowhere}}" * 90_000)),
        lambda: flow(ask("a", after=[f"s{number}" for number in range(49_000)])),
        lambda: flow(ask("a", verification={"criteria": [{}] * 49_000})),
        lambda: flow(ask("a", input={"attachments": [0] * 49_000})),
    ],
    ids=["keys", "references", "dependencies", "criteria", "attachments"],
)
def test_a_definition_that_is_all_faults(user, definition):
    refused = user.post("/workflows", json=definition())

    assert error(refused, 422)["code"] == "invalid_workflow"
    assert len(refused.content) < 4 * MIB


def test_an_input_that_is_all_faults(user):
    schema = {"type": "object", "properties": {"items": {"items": {"type": "string"}}}}
    path = f"/workflows/{user.save(flow(ask('a'), inputSchema=schema))}/executions"

    refused = user.post(path, json={"input": {"items": [0] * 400_000}})

    assert refused.status_code in (413, 422)
    assert len(refused.content) < 4 * MIB


def _bomb(entry):
    levels = (f"l{level}: &l{level} {entry(f'*l{level - 1}')}" for level in range(1, 40))
    return "\n".join(["l0: &l0 {x: y}", *levels])


@pytest.mark.parametrize(
    "text",
    [
        _bomb(lambda alias: f"[{', '.join([alias] * 9)}]"),
        _bomb(lambda alias: f"{{<<: [{', '.join([alias] * 9)}], a: {alias}, b: {alias}}}"),
        f"a: &a {'x' * 500_000}\nb: [{'*a,' * 150_000}]",
        "a: &a [*a]",
        "a: &a {<<: *a}",
        "- " * 400_000,
        "a: " + "[" * 900_000,
        "a: .nan",
        "a: " + "9" * 900_000,
        "a: 0x" + "f" * 900_000,
        "a: 1e999",
        'a: "\\ud800"',
        "? [a]\n: b",
        "a: !!python/object/apply:os.getpid []",
    ],
    ids=lambda text: f"{text[:24]} {len(text)}",
)
def test_hostile_yaml(user, text):
    draft = data(user.post("/workflows/parse", json={"text": text}))

    assert draft["validation"]["errors"]
    assert len(json.dumps(draft["definition"])) < 2 * MIB
