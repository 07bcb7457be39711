"""References and criteria against the types of what they read: true faults are found, and no others."""

import pytest

from tests.unit.workflow.samples import approval, assert_one_error, find, note, step, workflow
from vouchflow.workflow.validation import validate_definition

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}
INPUT = {
    "$defs": {"node": {"properties": {"name": TEXT, "next": {"$ref": "#/$defs/node"}}}},
    "properties": {
        "subject": TEXT,
        "n": {"type": ["integer", "null"]},
        "tags": {"type": "array", "items": TEXT},
        "size": {"enum": ["small", "large"]},
        "chain": {"$ref": "#/$defs/node"},
        "free": {},
        "open": {"properties": {"a": TEXT}, "additionalProperties": True},
        "counts": {"additionalProperties": NUMBER},
        "one": {"oneOf": [{"properties": {"a": TEXT}}, {"properties": {"b": NUMBER}}]},
        "all": {"properties": {"a": TEXT}, "allOf": [{"properties": {"b": NUMBER}}]},
        "maybe": {"properties": {"a": TEXT}, "if": {"required": ["a"]}, "then": {"properties": {"b": TEXT}}},
        "pair": {"prefixItems": [NUMBER], "items": TEXT},
    },
}
SCORES = {"type": "object", "properties": {"score": NUMBER, "why": TEXT}}
QUESTIONS = {
    "team": {"type": "choice", "instructions": "Which?", "options": ["billing", "technical"]},
    "urgent": {"type": "yesno", "instructions": "Is it?"},
}
EARLIER = [
    find(),
    note(),
    approval(),
    step("rate", "llm.generate", {"prompt": "Rate.", "schema": SCORES}),
    step("loose", "llm.generate", {"prompt": "Rate.", "schema": "{{input.free}}"}),
    step("part", "llm.generate", {"prompt": "Rate.", "schema": {"properties": {"a": "{{input.free}}"}}}),
    step(
        "held",
        "llm.generate",
        {"prompt": "Rate.", "schema": {}},
        verification={"schema": {"properties": {"json": SCORES}}},
    ),
    step("read", "llm.extract", {"text": "It.", "schema": SCORES}),
    step("pick", "llm.decide", {"state": "It.", "questions": QUESTIONS}),
    step("each", "web.extract", {"url": "{{item}}"}, forEach="{{input.tags}}"),
    step(
        "some", "web.extract", {"url": "{{item}}"}, forEach=["a", "{{input.subject}}"], continueOnError=True
    ),
    step(
        "rank",
        "text.rerank",
        {"query": "It", "documents": "{{steps.find.output.results}}"},
        dependsOn=["find"],
    ),
]
LAST = f"steps[{len(EARLIER) + 1}]"


def after_the_rest(last):
    last = last | {"id": "last", "dependsOn": [each["id"] for each in EARLIER if each["id"] != "find"]}
    return workflow(*EARLIER, note(id="apart"), last, inputSchema=INPUT)


@pytest.mark.parametrize(
    "path",
    [
        *("input", "input.free.a[0].b", "input.open.b", "input.counts.any", "input.one.b", "input.all.b"),
        *(
            "input.maybe.b",
            "input.chain.next.next.name",
            "input.tags.0",
            "execution.date",
            "steps.note.status",
        ),
        *("steps.find.output.results[*].publishedAt", "steps.rate.output.json.score", "steps.ask.output.by"),
        *("steps.loose.output.json.any", "steps.part.output.json.a.any", "steps.held.output.model"),
        *("steps.read.output.values.why", "steps.pick.output.answers.team.probabilities.billing"),
        *("steps.each.output.items[0].content", "steps.some.output.errors[*].index"),
        "steps.rank.output.results[*].document.url",
    ],
)
def test_what_may_exist_can_be_read(path):
    assert validate_definition(after_the_rest(note(f"See {{{{{path}}}}}"))).errors == []


@pytest.mark.parametrize(
    ("path", "code", "words"),
    [
        ("steps.find.output.resluts", "unknown_field", 'Did you mean "results"?'),
        ("steps.find.output.results[0].published_at", "unknown_field", '"publishedAt"'),
        ("steps.find.output.results.url", "type_mismatch", "all with [*]"),
        ("steps.note.output.text[0]", "type_mismatch", "is text, not a list"),
        ("steps.find.results", "unknown_field", "steps.find.output.results?"),
        ("steps.find", "unknown_reference", "steps.<id>.output"),
        ("steps[*].output", "unknown_reference", "steps.<id>.output"),
        ("steps.fnid.output", "unknown_step", '"find"'),
        ("steps.apart.output", "not_a_dependency", "Add it to dependsOn"),
        ("steps.last.output", "not_a_dependency", "not a dependency"),
        ("find.output", "unknown_reference", "steps.find.output?"),
        ("subject", "unknown_reference", "input.subject?"),
        ("inputs.subject", "unknown_reference", '"input"'),
        ("input.subjcet", "unknown_field", '"subject"'),
        ("input.subject ?? input.subjcet", "unknown_field", '"subject"'),
        ("input.chain.nmae", "unknown_field", '"name"'),
        ("input.one.c", "unknown_field", 'Choose from "a" and "b"'),
        ("execution.time", "unknown_field", '"date"'),
        ("item.url", "no_for_each", "forEach"),
        ("index", "no_for_each", "forEach"),
        ("steps.note.output.json", "unknown_field", "has a schema"),
        ("steps.rate.output.json.scroe", "unknown_field", '"score"'),
        ("steps.held.output.json.scroe", "unknown_field", '"score"'),
        ("steps.read.output.values.scroe", "unknown_field", '"score"'),
        ("steps.pick.output.answers.teem", "unknown_field", '"team"'),
        ("steps.each.output.content", "unknown_field", "items[*]"),
        ("steps.each.output.errors", "unknown_field", 'no "errors"'),
        ("steps.rank.output.results[0].document.snipet", "unknown_field", '"snippet"'),
    ],
)
def test_what_cannot_exist_is_an_error(path, code, words):
    assert_one_error(after_the_rest(note(f"See {{{{{path}}}}}")), f"{LAST}.input.prompt", code, words)


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        ("maxTokens", "{{input.n}}", None),
        ("maxTokens", "{{input.free ?? input.counts.any ?? input.pair[0] ?? 5}}", None),
        ("effort", "{{input.subject}}", None),
        ("system", "{{steps.ask.output.comment ?? null}}", None),
        ("attachments", "{{input.free}}", None),
        ("attachments", ["{{input.free}}", {"text": "{{steps.note.output.text}}"}], None),
        (
            "schema",
            {"type": "{{input.subject}}", "enum": "{{input.tags}}", "required": ["{{input.subject}}"]},
            None,
        ),
        ("maxTokens", "{{input.tags}}", "is a list, where a number is needed"),
        ("maxTokens", '{{input.n ?? "5"}}', '"5" is text, where a number'),
        ("maxTokens", "{{input.n}}0", "exactly one {{...}}"),
        ("system", "{{steps.find.output.results[*].url}}", "is a list, where text"),
        ("system", "{{steps.pick.output.answers.urgent.value}}", "is true or false, where text"),
        ("effort", "{{input.size}}", 'is "small" or "large", where "low"'),
        ("attachments", "{{input.tags}}", "each element is text, where an object"),
        ("attachments", "{{steps.find.output.results}}", 'has the key "url"'),
    ],
)
def test_a_template_must_give_the_type_that_is_needed(key, value, words):
    definition = after_the_rest(note(input={"prompt": "Write.", key: value}))
    if words:
        assert_one_error(definition, f"{LAST}.input.{key}", "type_mismatch", words)
    else:
        assert validate_definition(definition).errors == []


def checked(kind, path, **keys):
    return note(verification={"criteria": [{"type": kind, "path": path, **keys}]})


def when(kind, path, **keys):
    return {"when": [{"type": kind, "path": path, **keys}]}


TEAM = "steps.pick.output.answers.team.value"


@pytest.mark.parametrize(
    ("last", "path", "code", "words"),
    [
        (
            note("{{item.ulr}}", forEach="{{steps.find.output.results}}"),
            "input.prompt",
            "unknown_field",
            '"url"',
        ),
        (note(forEach="{{input.subject}}"), "forEach", "type_mismatch", "where a list is needed"),
        (note(forEach="{{item}}"), "forEach", "no_for_each", "only in the input"),
        (
            note(**when("required", "item"), forEach="{{input.tags}}"),
            "when[0].path",
            "unknown_reference",
            "whole",
        ),
        (note(**when("required", "steps.apart.output")), "when[0].path", "not_a_dependency", "dependsOn"),
        (note(**when("min_items", "input.subject", min=1)), "when[0].path", "type_mismatch", "judges a list"),
        (note(**when("equals", TEAM, value="biling")), "when[0].value", "invalid_value", '"billing"'),
        (note(**when("equals", "input.n", value="5")), "when[0].value", "type_mismatch", "is a number"),
        (note(**when("contains", "input.subject", value=5)), "when[0].value", "type_mismatch", "is text"),
        (checked("required", "txet"), "path", "unknown_field", '"text"'),
        (checked("required", "output.text"), "path", "unknown_field", "inside the step's own output"),
        (checked("number_range", "text", min=1), "path", "type_mismatch", "judges a number"),
        (checked("urls_in_step", "text", sourceStep="apart"), "sourceStep", "not_a_dependency", "dependsOn"),
        (
            checked("urls_in_step", "text", sourceStep=["find", "rank"]),
            "sourceStep",
            "not_a_retrieval_step",
            "rank",
        ),
        (checked("quotes_in_step", "text", sourceStep="gone"), "sourceStep", "unknown_step", '"gone"'),
        (checked("quotes_in_step", "text", source="input.subjcet"), "source", "unknown_field", '"subject"'),
        (checked("numbers_in_step", "text", source="item"), "source", "no_for_each", "forEach"),
        (
            note(verification={"schema": {"required": ["score"]}}),
            "verification.schema",
            "type_mismatch",
            "whole",
        ),
    ],
)
def test_for_each_and_criteria_are_checked_against_what_they_read(last, path, code, words):
    if path in ("path", "sourceStep", "source"):
        path = f"verification.criteria[0].{path}"
    assert_one_error(after_the_rest(last), f"{LAST}.{path}", code, words)


@pytest.mark.parametrize(
    "last",
    [
        note("{{item.url}} {{index}}", forEach="{{steps.find.output.results ?? []}}"),
        note("{{item.any}}", forEach="{{steps.find.output.results ?? input.free}}"),
        note(**when("equals", TEAM, value="billing")),
        note(**when("equals", "steps.some.output.items[0]", value=None)),
        note(**when("number_range", "steps.rank.output.results[*].score", min=0.5)),
        note(**when("contains", "input.free", value=5)),
        checked("urls_in_step", "", sourceStep=["find", "each"]),
        checked("quotes_in_step", "text", source="item") | {"forEach": "{{input.tags}}"},
    ],
)
def test_sound_uses_pass(last):
    assert validate_definition(after_the_rest(last)).errors == []


def test_the_output_may_read_any_step_and_is_checked_too():
    output = {"a": "{{steps.find.output.results}}", "b": ["{{steps.note.output.txet}}"]}
    assert_one_error(workflow(find(), note(), output=output), "output.b[0]", "unknown_field", '"text"')


def test_a_schema_that_doubles_at_every_level_is_read_within_bounds():
    def level(n):
        below = [{"$ref": f"#/$defs/{side}{n + 1}"} for side in "ab"]
        return {
            "anyOf": [
                {"properties": {"x": below[0], "y": below[1]}},
                {"properties": {"x": below[1], "y": below[0]}},
            ]
        }

    definitions = {f"{side}{n}": level(n) if n < 40 else TEXT for side in "ab" for n in range(41)}
    schema = {"$defs": definitions, "properties": {"top": {"$ref": "#/$defs/a0"}}}
    assert validate_definition(workflow(note("{{input.top.x.y.x}}"), inputSchema=schema)).errors == []


SHORT = note(id="short", **when("number_range", "input.n", max=4))
LONG = note(id="long", **when("number_range", "input.n", min=5))
SHAKY = find(continueOnError=True)


@pytest.mark.parametrize(
    ("steps", "keys", "words"),
    [
        (
            [SHORT, LONG, note("{{steps.short.output.text}}", dependsOn=["short", "long"])],
            {},
            "may be skipped",
        ),
        ([SHORT, note(dependsOn=["short"])], {"output": "{{steps.note.output}}"}, "may be skipped"),
        ([SHAKY, note("See {{steps.find.output}}", dependsOn=["find"])], {}, "may fail"),
        ([note("{{input.a}}")], {"inputSchema": {"properties": {"a": TEXT}}}, "has no default"),
        ([note()], {"inputSchema": {"properties": {"a": TEXT | {"default": 1}}}}, "does not fit"),
        ([note(forEach="{{input.list}}")], {}, "the same call"),
        ([note(itemParallelism=2)], {}, "without forEach"),
        ([note(verification={"repair": 1})], {}, "checks nothing"),
        ([note(**when("equals", "input.a", value="{{input.b}}"))], {}, "not as a template"),
        ([note()], {"output": {"{{input.a}}": 1}}, "A key is never"),
        ([SHORT, note("{{steps.short.output.text}}", dependsOn=["short"])], {}, None),
        (
            [
                SHORT,
                find(),
                note("{{steps.short.output.text}}", dependsOn=["short", "find"], when=SHORT["when"]),
            ],
            {},
            None,
        ),
        ([SHORT, LONG, note(dependsOn=["short", "long"])], {"output": "{{steps.note.output}}"}, None),
        ([SHAKY, note("See {{steps.find.output ?? 0}} {{steps.find.status}}", dependsOn=["find"])], {}, None),
        (
            [
                SHAKY,
                note(
                    "See {{steps.find.output}}", dependsOn=["find"], **when("required", "steps.find.output")
                ),
            ],
            {},
            None,
        ),
    ],
)
def test_warnings(steps, keys, words):
    findings = validate_definition(workflow(*steps, **keys))
    assert findings.valid
    assert [words in warning.message for warning in findings.warnings] == ([True] if words else [])
