import subprocess
import sys

import jsonschema
import pytest

from tests.unit.workflow.samples import find, note, workflow
from vouchflow.base.errors import InvalidError, LimitError
from vouchflow.workflow.definition import definition_schema
from vouchflow.workflow.documents import parse_document
from vouchflow.workflow.plan import Plan
from vouchflow.workflow.starters import starters

SCHEMA = {
    "required": ["subject", "n"],
    "properties": {
        "subject": {"type": "string", "default": "tides"},
        "n": {"type": "integer", "default": 5},
        "draft": {"type": "boolean", "default": True},
        "tags": {"items": {"type": "string"}},
    },
}


def test_steps_are_in_dependency_order_with_ties_as_written():
    plan = Plan(workflow(note(id="z", dependsOn=["b", "a", "b"]), note(id="b"), note(id="a"), note(id="y")))
    assert [(step.id, step.dependencies) for step in plan.steps] == [
        ("b", ()),
        ("a", ()),
        ("z", (0, 1)),
        ("y", ()),
    ]
    assert plan.by_id["z"].position == 2


def test_a_step_knows_all_that_it_reads():
    last = note(
        "{{steps.a.output}}",
        dependsOn=list("abcde"),
        forEach="{{steps.b.output.results}}",
        when=[{"type": "required", "path": "steps.c.output"}],
        verification={"criteria": [{"type": "urls_in_step", "path": "text", "sourceStep": "d"}]},
    )
    step = Plan(workflow(*(find(id=name) for name in "abcde"), last)).by_id["note"]
    assert (step.reads_steps, step.reads_input) == (set("abcd"), False)


@pytest.mark.parametrize(
    "keys",
    [
        {"forEach": "{{input.list}}"},
        {"when": [{"type": "required", "path": "input.a"}]},
        {"verification": {"criteria": [{"type": "quotes_in_step", "path": "text", "source": "input.a"}]}},
    ],
)
def test_each_way_of_reading_the_input_counts(keys):
    assert Plan(workflow(note(**keys))).steps[0].reads_input


def test_the_default_output_is_that_of_the_last_steps():
    plan = Plan(workflow(find(), note(dependsOn=["find"]), note(id="other-one")))
    steps = {"note": {"status": "succeeded", "output": {"text": "Hi"}}, "other-one": {"status": "skipped"}}
    assert plan.output.render({"steps": steps}) == {"note": {"text": "Hi"}, "other-one": None}


def test_defaults_fill_only_absent_keys():
    plan = Plan(workflow(note(), inputSchema=SCHEMA))
    assert plan.prepare_input(None) == {"subject": "tides", "n": 5, "draft": True}
    given = {"subject": "", "n": 0, "draft": False}
    assert plan.prepare_input(given) == given


def test_bad_input_names_each_place():
    with pytest.raises(InvalidError, match=r"input\.n") as raised:
        Plan(workflow(note(), inputSchema=SCHEMA)).prepare_input({"n": "5", "tags": ["a", 1]})
    assert [problem["path"] for problem in raised.value.details] == ["input.n", "input.tags[1]"]


@pytest.mark.parametrize(
    ("value", "words"),
    [([], "must be an object"), ({"a": float("nan")}, "NaN"), ({"a": "x" * 2**20}, "1 MiB")],
)
def test_input_is_a_json_object_within_the_limit(value, words):
    with pytest.raises((InvalidError, LimitError), match=words):
        Plan(workflow(note())).prepare_input(value)


def test_running_a_plan_imports_no_slow_library():
    script = (
        "import sys; from vouchflow.workflow.plan import Plan;"
        f"Plan({workflow(note(), inputSchema=SCHEMA)!r}); print({{'yaml', 'jsonschema'}} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_the_schema_for_editors_takes_the_examples_and_refuses_typos():
    validator = jsonschema.Draft202012Validator(definition_schema())
    for starter in starters():
        validator.validate(parse_document(starter.text).data)
    assert not validator.is_valid(workflow(note(depends_on=[])))
    assert not validator.is_valid(workflow(note(capability="llm.generat")))
