from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.unit.verification.helpers import seeded
from vouchflow.base.errors import InvalidError, LimitError, VouchflowError
from vouchflow.verification.schema import compile_schema

DRAFT_7 = "http://json-schema.org/draft-07/schema#"
DRAFT_2020 = "https://json-schema.org/draft/2020-12/schema"
BACKTRACKING = {"pattern": "^(a+)+$"}


def fits(schema, value):
    return not compile_schema(schema).violations(value)


def doubling(levels, leaf=True, **extra):
    definitions = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2, **extra} for n in range(levels)}
    return {"$ref": "#/$defs/d0", "$defs": {**definitions, f"d{levels}": leaf}}


def test_violations_name_their_place_and_cause():
    row = {"properties": {"ok": {"type": "boolean"}, "hue": {"enum": ["red"]}}, "additionalProperties": False}
    schema = {"properties": {"rows": {"items": row, "minItems": 2}}, "required": ["name"]}
    violations = compile_schema(schema).violations({"rows": [{"ok": None, "hue": "teal", "x y": 1}]})
    assert [(each.path, each.message) for each in violations] == [
        ("rows[0].ok", "null is not of type 'boolean'"),
        ("rows[0].hue", '"teal" is not one of ["red"]'),
        ('rows[0]["x y"]', 'The property "x y" is not allowed'),
        ("rows", '[{"ok": null, "hue": "teal", "x y": 1}] is too short (minItems is 2)'),
        ("", "'name' is a required property"),
    ]


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"multipleOf": 0.01}, 19.99, 19.995),
        ({"multipleOf": 1e-308}, 10**308, 1e-309),
        ({"pattern": r"^\d+\w\b$"}, "12a", "١٢a"),
        ({"pattern": r"^[\w.&&[-]+\/$"}, "a&[-/", "é/"),
        ({"pattern": r"^\p{L}{2}$"}, "京都", "京都\n"),
        ({"uniqueItems": True}, [[1], [True], {"a": 0}, {"a": False}], [[1], [True], [1.0]]),
        ({"properties": {"patternProperties": {"const": {"$ref": "x"}}}}, {}, {"patternProperties": 1}),
        ({"$schema": DRAFT_7, "items": [{"type": "null"}], "additionalItems": False}, [None], [None, 1]),
        ({"$schema": DRAFT_7, "items": True, "additionalItems": False, "maxItems": 1}, [1], [1, 2]),
        ({"$schema": DRAFT_7, "$ref": "#/$defs/a", "$defs": {"a": {"minimum": 1}}, "maximum": 1}, 5, 0),
        ({"$schema": DRAFT_7, "dependencies": {"a": {"required": ["b"]}, "c": ["d"]}}, {"d": 1}, {"c": 1}),
        ({"not": {"$id": "urn:a", "$ref": "#/$defs/a", "$defs": {"a": {"type": "null"}}}}, 1, None),
    ],
)
def test_verdicts(schema, good, bad):
    assert fits(schema, good)
    assert not fits(schema, bad)


@pytest.mark.parametrize(
    ("schema", "code", "cause"),
    [
        ({"type": "strnig"}, "invalid_schema", "at type"),
        ({"properties": {"a": {"minimum": "1"}}}, "invalid_schema", "at properties.a.minimum"),
        ([], "invalid_schema", "not valid JSON Schema"),
        ({"multipleOf": 0}, "invalid_schema", "multipleOf"),
        ({"$id": "http://[", "items": {"$id": "a"}}, "invalid_schema", "bad $id"),
        ({"$ref": "#/x", "x": {"required": 5}}, "invalid_schema", "at required"),
        ({"$ref": "#/title", "title": "a"}, "invalid_schema", "not valid JSON Schema"),
        ({"$ref": "#/title/x", "title": "a"}, "unsafe_schema", "leads nowhere"),
        ({"$ref": "https://schemas.invalid/a.json"}, "unsafe_schema", "Only local"),
        ({"items": {"$dynamicRef": "other.json#a"}}, "unsafe_schema", "Only local"),
        ({"$ref": DRAFT_2020}, "unsafe_schema", "Only local"),
        ({"$schema": "http://json-schema.org/draft-04/schema#"}, "unsafe_schema", "only draft 2020-12 and"),
        ({"items": {"$schema": DRAFT_7}}, "unsafe_schema", "may not change the draft"),
        ({"items": {"patternProperties": {}}}, "unsafe_schema", "at items. patternProperties"),
        ({"$ref": "#/default", "default": {"patternProperties": {}}}, "unsafe_schema", "patternProperties"),
        ({"pattern": "(?=a)b"}, "unsafe_schema", "look-around"),
        ({"pattern": r"(a)\1"}, "unsafe_schema", "backreferences"),
        ({"pattern": "((a{1000}){1000}){1000}"}, "unsafe_schema", "size limit"),
        ({"allOf": [{"pattern": rf"\p{{L}}{{{n}}}"} for n in range(100)]}, "limit_exceeded", "repeat counts"),
        ({"$anchor": "1"}, "invalid_schema", "at $anchor"),
        ({"dependencies": {"a": [1]}}, "invalid_schema", "at dependencies.a"),
        (
            {"$defs": {"a": {"contentSchema": {"title": 1}}}},
            "invalid_schema",
            "at $defs.a.contentSchema.title",
        ),
        ({"$ref": "#"}, "unsafe_schema", "loop"),
        ({"anyOf": [{"type": "null"}, {"not": {"$ref": "#"}}]}, "unsafe_schema", "loop"),
        ({"description": "é" * 33_000}, "limit_exceeded", "64 KiB"),
    ],
)
def test_refusals_name_their_cause(schema, code, cause):
    with pytest.raises(VouchflowError) as refusal:
        compile_schema(schema)
    assert refusal.value.code == code
    assert cause in refusal.value.message


def test_a_file_is_never_read(tmp_path):
    (tmp_path / "any.json").write_text("true")
    schema = {"$ref": (tmp_path / "any.json").as_uri()}
    with pytest.raises(InvalidError, match="leads nowhere"):
        compile_schema(schema, already_validated=True).violations(1)
    with pytest.raises(InvalidError, match="Only local"):
        compile_schema(schema)


@pytest.mark.parametrize(
    "schema",
    [
        BACKTRACKING,
        {"allOf": [{"$schema": DRAFT_2020, **BACKTRACKING}]},
        {"$ref": "#/hidden", "hidden": {"$schema": DRAFT_2020, "allOf": [BACKTRACKING]}},
        {"$schema": DRAFT_7, "not": {"$schema": DRAFT_7, "not": BACKTRACKING}},
    ],
)
def test_patterns_never_backtrack(schema):
    assert not fits(schema, "a" * 10_000 + "!")


def chain(keyword):
    links = {f"d{n}": {keyword: {"$ref": f"#/$defs/d{n + 1}"}} for n in range(600)}
    return {"$ref": "#/$defs/d0", "$defs": {**links, "d600": True}}


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        (doubling(60), 1),
        (doubling(60, **{"$schema": DRAFT_2020}), 1),
        ({"unevaluatedProperties": False, **doubling(60)}, {}),
        ({"not": doubling(60)["$defs"]["d0"], "$defs": doubling(60)["$defs"]}, 1),
        (doubling(60, {"items": True}), [0] * 100_000),
        (doubling(60, {"uniqueItems": True}), [[n] for n in range(300)]),
        (doubling(60, {"not": {"type": "null"}}), "a" * 100_000),
        (chain("not"), 1),
        (chain("if"), 1),
        ({"$dynamicAnchor": "a", "unevaluatedItems": False, "$dynamicRef": "#a"}, []),
        ({"pattern": "[ab]*a[ab]{5000}c"}, "ab" * 1_000_000),
        ({"items": {"pattern": "^[ab]*a[ab]{5000}c|$"}}, ["c" * 10_000] * 100),
    ],
    ids=range(12),
)
def test_endless_work_is_cut_short(schema, value):
    with pytest.raises(LimitError, match="work limit"):
        compile_schema(schema).violations(value)


def test_large_ordinary_work_is_within_the_limit():
    assert fits({"uniqueItems": True}, [{"n": n} for n in range(50_000)])
    assert fits({"items": {"enum": list(range(10_000))}}, [9_999] * 20_000)
    assert fits({"contains": True, "unevaluatedItems": False}, [0] * 50_000)
    assert fits({"pattern": "^[a-z ]*$"}, "word " * 800_000)
    assert fits({"items": {"pattern": "^.{1,5000}$"}}, ["word " * 800] * 1000)
    deep = None
    for _ in range(64):
        deep = {"next": deep}
    assert fits({"anyOf": [{"type": "null"}, {"properties": {"next": {"$ref": "#"}}}]}, deep)


def test_a_schema_is_compiled_once_and_later_edits_do_not_reach_it():
    schema = {"enum": [1]}
    compiled = compile_schema(schema)
    assert compile_schema({"enum": [1]}) is compiled
    assert compile_schema({"enum": [True]}) is not compiled
    schema["enum"].append(2)
    assert compiled.violations(2)


def test_threads_share_a_schema_but_not_its_work_limit():
    schema = {
        "properties": {"endless": {"$ref": "#/$defs/d0"}, "n": {"items": {"enum": [0], "pattern": "a"}}}
    }
    schema["$defs"] = doubling(60)["$defs"]

    def verdict(number):
        value = {"endless": 1} if number % 8 == 0 else {"n": [0] * 2000 + [number % 2]}
        try:
            return [each.path for each in compile_schema(schema).violations(value)]
        except LimitError:
            return "limit"

    with ThreadPoolExecutor(8) as threads:
        verdicts = list(threads.map(verdict, range(16)))
    assert verdicts == ["limit", *[["n[2000]"], []] * 3, ["n[2000]"]] * 2


KEYWORDS = st.sampled_from(
    ["$ref", "$dynamicRef", "$id", "$anchor", "$dynamicAnchor", "$defs", "a", "allOf", "anyOf", "not", "if", "items",
     "additionalItems", "properties", "dependencies", "unevaluatedItems", "unevaluatedProperties", "pattern", "enum"]
)  # fmt: skip
ODD_JSON = st.recursive(
    st.sampled_from([True, False, None, 1, "a", "#", "#a", "#/a", "#/$defs", "#/items/0", "a/b", "(", {}]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYWORDS, inner, max_size=3),
    max_leaves=8,
)


@seeded
@given(st.dictionaries(KEYWORDS, ODD_JSON, max_size=2), st.sampled_from([DRAFT_7, DRAFT_2020]), ODD_JSON)
def test_any_schema_gives_a_verdict_or_a_clear_error(schema, draft, value):
    try:
        messages = [each.message for each in compile_schema({"$schema": draft, **schema}).violations(value)]
    except (InvalidError, LimitError) as error:
        messages = [error.message]
    assert all(messages)
