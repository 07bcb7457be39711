"""Keys, values and the graph. Types have a file of their own."""

import copy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.unit.workflow.samples import approval, assert_one_error, find, note, step, workflow
from tests.unit.workflow.strategies import json_values
from vouchflow.workflow.documents import parse_document
from vouchflow.workflow.plan import Plan
from vouchflow.workflow.starters import starters
from vouchflow.workflow.validation import validate_definition

UNSAFE = {"properties": {"a": {"$ref": "https://example.org/a.json"}}}


def checked(*criteria):
    return note(verification={"criteria": list(criteria)})


@pytest.mark.parametrize(
    ("keys", "path", "code", "words"),
    [
        ({"max_parallelism": 2}, "max_parallelism", "unknown_key", 'Did you mean "maxParallelism"?'),
        ({"outptu": "x"}, "outptu", "unknown_key", 'Did you mean "output"?'),
        ({"maxParallelism": "2"}, "maxParallelism", "wrong_type", 'a whole number, not the text "2"'),
        ({"maxParallelism": True}, "maxParallelism", "wrong_type", "not true"),
        ({"maxParallelism": 41}, "maxParallelism", "invalid_value", "at most 40"),
        ({"budgetUsd": -1}, "budgetUsd", "invalid_value", "at least 0"),
        ({"budgetUsd": "{{input.cap}}"}, "budgetUsd", "wrong_type", "Templates work only in"),
        ({"name": " "}, "name", "invalid_value", "not blank"),
        ({"steps": []}, "steps", "invalid_value", "must not be empty"),
        ({"steps": None}, "steps", "wrong_type", "must be a list, but it is empty"),
        ({"steps": [note(id=f"s{n}") for n in range(51)]}, "steps", "invalid_value", "limit of 50"),
        ({"inputSchema": UNSAFE}, "inputSchema", "unsafe_schema", "local"),
        ({"inputSchema": {"type": "array"}}, "inputSchema.type", "invalid_schema", "is an object"),
        ({"inputSchema": {"title": "x" * 70_000}}, "inputSchema", "limit_exceeded", "64 KiB"),
        ({"output": "x" * 2**20}, "", "limit_exceeded", "1 MiB"),
        ({"output": float("nan")}, "", "invalid_input", "NaN"),
        ({"output": {1: "a"}}, "", "invalid_input", "not a string"),
    ],
)
def test_a_fault_in_the_workflow(keys, path, code, words):
    assert_one_error(workflow(note(), **keys), path, code, words)


@pytest.mark.parametrize(
    ("faulty", "path", "code", "words"),
    [
        (note(id="2nd"), "id", "invalid_value", "a letter, then"),
        (note(id="note\n"), "id", "invalid_value", "a letter, then"),
        (note(id="find"), "id", "duplicate_id", "steps[0]"),
        (note("See {{steps.find.output}}", depends_on=["find"]), "depends_on", "unknown_key", '"dependsOn"'),
        (note(dependsOn="find"), "dependsOn", "wrong_type", 'Write ["find"]'),
        (note(dependsOn=["fnid"]), "dependsOn[0]", "unknown_dependency", 'Did you mean "find"?'),
        (note(capability="llm.generat"), "capability", "unknown_capability", '"llm.generate"'),
        (note(continueOnError="yes"), "continueOnError", "wrong_type", "true or false"),
        (note(timeoutMs=840_001), "timeoutMs", "invalid_value", "at most 840,000"),
        (note(input="Write."), "input", "wrong_type", "an object"),
        (note(input={}), "input.prompt", "missing_key", "required"),
        (note(input={"promt": "x"}), "input.promt", "unknown_key", '"prompt"'),
        (
            note(input={"prompt": "x", "max_tokens": "{{input.n}}"}),
            "input.max_tokens",
            "unknown_key",
            "maxTokens",
        ),
        (
            note(input={"prompt": "{{input.a}}", "maxTokens": "9"}),
            "input.maxTokens",
            "wrong_type",
            "whole number",
        ),
        (note(input={"prompt": "x", "effort": "hihg"}), "input.effort", "invalid_value", '"high"'),
        (
            note(input={"prompt": "x", "attachments": [{}]}),
            "input.attachments[0]",
            "invalid_value",
            "text or file",
        ),
        (note(input={"prompt": "x", "schema": UNSAFE}), "input.schema", "unsafe_schema", "local"),
        (
            note(input={"prompt": "x", "schema": {"enum": "{{input.a}}", "pattern": "(?=a)"}}),
            "input.schema",
            "unsafe_schema",
            "pattern",
        ),
        (step("a", "github.repo", {"repo": "httpx"}), "input.repo", "invalid_value", "owner/name"),
        (
            step("a", "text.rerank", {"query": "x", "documents": [1]}),
            "input.documents[0]",
            "wrong_type",
            "text or an",
        ),
        (note("{{input.a"), "input.prompt", "template_syntax", "no closing"),
        (note(verification={"schema": UNSAFE}), "verification.schema", "unsafe_schema", "local"),
        (note(verification={"critera": []}), "verification.critera", "unknown_key", '"criteria"'),
        (note(verification={"repair": 4}), "verification.repair", "invalid_value", "at most 3"),
        (find(id="a", verification={"repair": 1}), "verification.repair", "not_allowed", "Only a model"),
        (checked("required"), "verification.criteria[0]", "wrong_type", "A criterion is an object"),
        (checked({"path": "text"}), "verification.criteria[0].type", "missing_key", "needs a type"),
        (checked({"type": "minItems"}), "verification.criteria[0].type", "unknown_criterion", '"min_items"'),
        (
            checked({"type": "required", "path": "a..b"}),
            "verification.criteria[0].path",
            "invalid_value",
            "not a path",
        ),
        (
            checked({"type": "string_length", "path": "text"}),
            "verification.criteria[0]",
            "invalid_value",
            "min, max",
        ),
        (
            checked({"type": "contains", "path": "text", "value": "a", "ignore_case": True}),
            "verification.criteria[0].ignore_case",
            "unknown_key",
            '"ignoreCase"',
        ),
        (
            note(when=[{"type": "quotes_in_step", "path": "input.a", "source": "input.b"}]),
            "when[0].type",
            "not_allowed",
            "belongs in verification",
        ),
        (note(when="input.n > 3"), "when", "wrong_type", "Write criteria, such as"),
        (note(verification=[]), "verification", "wrong_type", "under criteria"),
        (
            checked({"type": "quotes_in_step", "path": "text", "sourceStep": "note"}),
            "verification.criteria[0].sourceStep",
            "not_a_dependency",
            "not this one",
        ),
        (note(forEach="input.list"), "forEach", "type_mismatch", "a template that gives a list"),
        (note(forEach=[0] * 201), "forEach", "limit_exceeded", "200"),
        (approval(continueOnError=True), "continueOnError", "not_allowed", "An approval cannot"),
        (approval(forEach="{{input.list}}"), "forEach", "not_allowed", "An approval cannot"),
        (approval(cacheSeconds=60), "cacheSeconds", "not_allowed", "never reused"),
        (approval(provider="mock"), "provider", "not_allowed", "a person"),
        (approval(timeoutMs=1000), "timeoutMs", "not_allowed", "expiresInSeconds"),
    ],
)
def test_a_fault_in_a_step(faulty, path, code, words):
    assert_one_error(workflow(find(), faulty), f"steps[1].{path}", code, words)


def test_each_loop_is_named_once():
    edges = {"after": "a", "a": "c", "b": "a", "c": "b", "own": "own"}
    errors = validate_definition(
        workflow(*(note(id=name, dependsOn=[on]) for name, on in edges.items()))
    ).errors
    assert [(error.code, error.message.partition(": ")[2]) for error in errors] == [
        ("cycle", "a -> c -> b -> a."),
        ("cycle", "own -> own."),
    ]


def test_one_fault_hides_no_other():
    findings = validate_definition(
        workflow(
            find(timeoutMs="soon", input={"query": "{{item}}", "count": 0}),
            "not a step",
            note("{{a b}} {{steps.find.output.resluts}} {{}}", dependsOn=["find", 5, "gone"]),
            name=None,
        )
    )
    assert sorted((error.path, error.code) for error in findings.errors) == [
        ("name", "wrong_type"),
        ("steps[0].input.count", "invalid_value"),
        ("steps[0].input.query", "no_for_each"),
        ("steps[0].timeoutMs", "wrong_type"),
        ("steps[1]", "wrong_type"),
        ("steps[2].dependsOn[1]", "wrong_type"),
        ("steps[2].dependsOn[2]", "unknown_dependency"),
        ("steps[2].input.prompt", "template_syntax"),
        ("steps[2].input.prompt", "template_syntax"),
        ("steps[2].input.prompt", "unknown_field"),
    ]
    assert findings.stages == [["find"], ["note"]]


def test_stages_and_uses():
    findings = validate_definition(
        workflow(
            approval(dependsOn=["find", "note"]),
            note(dependsOn=["find"], provider="fast"),
            find(),
            find(id="b"),
        )
    )
    assert findings.valid
    assert findings.stages == [["find", "b"], ["note"], ["ask"]]
    assert findings.uses == [("human.approve", None), ("llm.generate", "fast"), ("web.search", None)]


@pytest.mark.parametrize(
    "faulty",
    [
        note("".join(f"{{{{nope{n}}}}}" for n in range(5000))),
        note("{{" + "nope ?? " * 5000 + "1}}"),
        note(dependsOn=[1] * 5000),
        step("a", "llm.generate", {"prompt": "x", "attachments": [{"a": 1, "b": 1}] * 16_000}),
    ],
)
def test_a_flood_of_errors_is_cut_short(faulty):
    errors = validate_definition(workflow(faulty)).errors
    assert len(errors) <= 201
    assert errors[-1].code == "too_many_errors"


def test_a_definition_holds_only_so_many_values():
    assert validate_definition(workflow(note(), output=[0] * 49_000)).valid
    assert_one_error(workflow(note(), output=[0] * 50_000), "", "limit_exceeded", "50,000 values")


def test_the_schemas_of_a_definition_share_one_work_limit_whatever_is_cached():
    heavy = {"allOf": [{"pattern": rf"^\p{{L}}{{{count}}}"} for count in range(1, 40)]}
    steps = [note(id=f"s{number}", verification={"schema": heavy}) for number in range(6)]
    for _ in range(2):
        assert_one_error(
            workflow(*steps), "steps[3].verification.schema", "limit_exceeded", "those before it"
        )
        assert validate_definition(workflow(*steps[:3])).valid


def test_a_step_with_no_text_is_no_source():
    traced = checked({"type": "numbers_in_step", "path": "text", "sourceStep": "embed"}) | {
        "dependsOn": ["embed"]
    }
    definition = workflow(step("embed", "text.embed", {"texts": ["a"]}), traced)
    assert_one_error(definition, "steps[1].verification.criteria[0].sourceStep", "type_mismatch", "no text")


@pytest.mark.parametrize(
    ("prompt", "warns"),
    [
        ("On {input.topic}.", True),
        ("On ${ steps.a.output.text }", True),
        ("On {{ input.topic }} {a.b}", False),
    ],
)
def test_single_braces_get_a_warning(prompt, warns):
    warnings = validate_definition(workflow(note(prompt))).warnings
    assert [each.code for each in warnings] == ["not_a_template"] * warns


def test_messages_stay_short_and_hold_no_control_character():
    nasty = "\x1b[2J\x9b\n" + "x" * 5000
    errors = validate_definition(workflow(note("{{" + nasty, dependsOn=[nasty], **{nasty: 1}))).errors
    assert len(errors) == 3
    assert all(
        (each.path + each.message).isprintable() and len(each.path + each.message) < 600 for each in errors
    )


def _places(value):
    for key in (
        list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    ):
        yield value, key
        yield from _places(value[key])


EXAMPLES = [parse_document(starter.text).data for starter in starters()]


@settings(max_examples=400)
@given(st.data())
def test_a_damaged_example_never_crashes_and_compiles_if_it_is_valid(data):
    definition = copy.deepcopy(data.draw(st.sampled_from(EXAMPLES)))
    places = list(_places(definition))
    elsewhere = st.sampled_from([copy.deepcopy(holder[key]) for holder, key in places]).map(copy.deepcopy)
    for _ in range(data.draw(st.integers(1, 3))):
        holder, key = places[data.draw(st.integers(0, len(places) - 1))]
        holder[key] = data.draw(json_values | elsewhere)
    findings = validate_definition(definition)
    if findings.valid:
        assert len(Plan(definition).steps) == sum(map(len, findings.stages))
    else:
        assert findings.errors


@given(json_values)
def test_anything_else_is_refused(value):
    assert not validate_definition(value).valid
