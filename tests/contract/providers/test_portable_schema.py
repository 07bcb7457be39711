import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from tests.contract.providers.samples import object_of
from vouchflow.providers.builtin.portable_schema import portable_schema

TEXT = {"type": "string"}


def narrowed(member):
    portable = portable_schema(object_of(a=member) | {"$defs": {"text": TEXT | {"maxLength": 3}}})
    return portable and portable.schema["properties"]["a"]


@pytest.mark.parametrize(
    ("member", "sent"),
    [
        ({"$ref": "#/$defs/text", "description": "Kept."}, TEXT | {"description": "Kept."}),
        ({"const": 3}, {"type": "integer", "enum": [3]}),
        ({"enum": ["a", None]}, {"type": ["string", "null"], "enum": ["a", None]}),
        ({"oneOf": [TEXT | {"pattern": "a"}, {"type": "null"}]}, {"anyOf": [TEXT, {"type": "null"}]}),
        ({"type": "array", "items": TEXT, "minItems": 2}, {"type": "array", "items": TEXT}),
        (object_of(b=TEXT), object_of(b=TEXT) | {"additionalProperties": False}),
        (object_of(b=TEXT) | {"required": ["c"]}, None),
        (object_of(b=TEXT) | {"oneOf": [object_of(c=TEXT)]}, None),
        ({"allOf": [object_of(b=TEXT), object_of(c=TEXT)]}, None),
        ({"type": "object"}, None),
        ({"type": "array"}, None),
        ({"enum": [[1]]}, None),
        (True, None),
    ],
)
def test_what_is_sent(member, sent):
    assert narrowed(member) == sent


def test_references_that_multiply_are_not_expanded():
    levels = {
        f"d{n}": object_of(**{key: {"$ref": f"#/$defs/d{n + 1}"} for key in "abcdefghij"}) for n in range(9)
    }
    assert portable_schema({"$ref": "#/$defs/d0", "$defs": levels | {"d9": TEXT}}) is None


def _grown(inner):
    """Pairs of a schema and a value that fits it, made from smaller ones."""
    objects = st.dictionaries(st.sampled_from(["a", "type", "minimum", "$ref"]), inner, min_size=1).map(
        lambda pairs: (object_of(**{k: v[0] for k, v in pairs.items()}), {k: v[1] for k, v in pairs.items()})
    )
    lists = inner.map(lambda pair: ({"type": "array", "items": pair[0], "maxItems": 1}, [pair[1]]))
    unions = st.tuples(inner, inner).map(lambda two: ({"anyOf": [two[0][0], two[1][0]]}, two[1][1]))
    return objects | lists | unions


_LEAVES = [(TEXT | {"minLength": 1}, "x"), ({"type": ["number", "null"]}, None), ({"enum": [1, "a"]}, "a")]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.recursive(st.sampled_from(_LEAVES), _grown, max_leaves=8))
def test_an_answer_that_fits_the_schema_fits_what_is_sent(pair):
    member, value = pair
    Draft202012Validator(narrowed(member)).validate(value)


def test_a_schema_that_its_references_would_multiply_is_not_written_out():
    fields = {f"f{number}": {"$ref": "#/$defs/long"} for number in range(1000)}
    long = {"type": "string", "description": "x" * 30_000}
    assert portable_schema({"$defs": {"long": long}, "properties": fields}) is None
