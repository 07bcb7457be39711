import json
import subprocess
import sys
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vouchflow.sdk import ProviderError, map_schema, parse_json_object, parse_retry_after, required_schema
from vouchflow.sdk.numbers import read_number

VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(10**9), 10**9)
    | st.text(st.sampled_from('a{}"\\`\n京'), max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=8,
)


def decode_one(schema, answer):
    return required_schema({"properties": {"it": schema}}).decode({"it": answer})


@pytest.mark.parametrize(
    ("text", "value"),
    {
        "$4,250": 4250,
        "-$4,250.75": -4250.75,
        "(1,200)": -1200,
        "($1,200.50)": -1200.5,
        "$-5": -5,
        "−7": -7,
        "64,90 €": 64.9,
        "1.234,56": 1234.56,
        "1,234.56": 1234.56,
        "1.234.567": 1234567,
        "1\u202f234,5": 1234.5,
        "0.125": 0.125,
        "3.141": 3.141,
        "0,125": 0.125,
        ".5": 0.5,
        "CHF 1'200.50": 1200.5,
        "₹1,23,456": 123456,
        "1200-": -1200,
        "12%": 12,
        "US$ 5": 5,
        "１２": 12,
        "1.5e3": 1500,
        "0": 0,
        "12345678901234567890": 12345678901234567890,
    }.items(),
)
def test_numbers_are_read_as_people_write_them(text, value):
    assert decode_one({"type": "number"}, text) == ({"it": value}, [])


@pytest.mark.parametrize(
    "text",
    [
        "5 or 6",
        "n/a",
        "5-6",
        "5 million",
        "4.2k",
        "1,2,3",
        "1.2.3",
        "12 34",
        "5 € 100",
        "10²",
        "1/2",
        "NaN",
        "--5",
        "$",
    ],
)
def test_an_unclear_number_is_named_and_never_guessed(text):
    assert decode_one({"type": "number"}, text) == ({}, ["it"])


@given(
    st.decimals(-(10**10), 10**10, places=2),
    st.sampled_from([",.", ".,", " ,", "'."]),
    st.sampled_from(["{} €", "{}"]),
)
def test_any_grouping_of_an_amount_gives_the_amount(amount, marks, frame):
    text = frame.format(f"{amount:,.2f}".translate(str.maketrans(",.", marks)))
    assert Decimal(str(read_number(text))) == amount


@given(st.text(st.sampled_from("0159.,-()$€e' \0٣"), max_size=12))
def test_reading_a_number_never_crashes(text):
    assert isinstance(read_number(text), int | float | None)


def test_every_field_is_required_and_carried_as_a_string():
    row = {
        "type": "object",
        "properties": {"minimum": {"type": "integer", "minimum": 1, "description": "Least."}},
    }
    schema = {
        "$defs": {"row": row},
        "properties": {
            "paid": {"type": "boolean", "title": "Paid"},
            "rows": {"type": "array", "items": {"anyOf": [{"$ref": "#/$defs/row"}, {"type": "null"}]}},
        },
    }
    carried, decode = required_schema(schema)
    assert (carried["required"], carried["additionalProperties"]) == (["paid", "rows"], False)
    assert carried["properties"]["paid"] == {
        "type": "string",
        "enum": ["true", "false", "", "[unreadable]"],
        "title": "Paid",
    }
    least = carried["properties"]["rows"]["items"]["properties"]["minimum"]
    assert (least.keys(), least["description"].startswith("Least.")) == ({"type", "description"}, True)

    answer = {"paid": "false", "rows": [{"minimum": "0"}, {"minimum": "2.5"}, {"minimum": " "}], "other": "x"}
    assert decode(answer) == ({"paid": False, "rows": [{"minimum": 0}, {}]}, ["rows[1].minimum"])


@pytest.mark.parametrize(
    ("schema", "answer", "expected"),
    [
        ({"type": "string"}, "", ({}, [])),
        ({"type": "string"}, "01234", ({"it": "01234"}, [])),
        ({"enum": ["red", "green"]}, "Red", ({"it": "red"}, [])),
        ({"enum": ["red", "green"]}, "teal", ({}, ["it"])),
        ({"enum": [1, 2]}, "2", ({"it": 2}, [])),
        ({"type": ["integer", "null"]}, 3, ({"it": 3}, [])),
        ({"type": "object"}, '{"a": 1}', ({"it": {"a": 1}}, [])),
        ({"type": "array"}, "oak", ({}, ["it"])),
        ({"type": "string"}, "[Unreadable]", ({}, ["it"])),
        ({"type": ["number", "string"]}, "$4,250", ({"it": 4250}, [])),
        ({"type": ["number", "string"]}, "0421", ({"it": "0421"}, [])),
        ({"type": ["integer", "string"]}, "2.5", ({"it": "2.5"}, [])),
        ({"items": {"type": "number"}}, ["", "n/a", "?", "3"], ({"it": [3]}, ["it[0]", "it[1]"])),
    ],
)
def test_decoding(schema, answer, expected):
    assert decode_one(schema, answer) == expected


@pytest.mark.parametrize("schema", [{"properties": {"a": {"$ref": "#"}}}, {"$ref": "#"}, {"type": "string"}])
def test_a_schema_that_cannot_be_carried_is_a_clear_error(schema):
    with pytest.raises(ProviderError, match="schema"):
        required_schema(schema)


def test_the_path_of_an_unreadable_value_names_its_own_row():
    rows = {"items": {"properties": {"price": {"type": "number"}}}}
    answer = [{"price": ""}, {"price": "n/a"}, {"price": "3"}]
    assert decode_one(rows, answer) == ({"it": [{}, {"price": 3}]}, ["it[0].price"])


def test_the_model_is_shown_labelled_options_and_what_references_stand_for():
    currency = {"oneOf": [{"const": "eur", "title": "Euro"}, {"const": "usd"}]}
    prices = {"type": "object", "additionalProperties": {"$ref": "#/$defs/price"}}
    schema = {"$defs": {"price": {"title": "Net price"}}, "properties": {"a": currency, "b": prices}}
    a, b = required_schema(schema).schema["properties"].values()
    assert (a["enum"], a["description"]) == (["eur", "usd", "", "[unreadable]"], "eur: Euro")
    assert "Net price" in b["description"]


def test_references_cannot_multiply_a_schema_without_limit():
    fields = {f"f{number}": {"$ref": "#/$defs/long"} for number in range(1000)}
    with pytest.raises(ProviderError, match="1 MiB"):
        required_schema({"$defs": {"long": {"description": "x" * 30_000}}, "properties": fields})


def test_mapping_a_schema_spares_a_property_named_like_a_keyword():
    schema = {"properties": {"minimum": {"minimum": 1, "const": {"minimum": 2}}}}
    stripped = map_schema(schema, lambda each: {key: each[key] for key in each if key != "minimum"})
    assert stripped == {"properties": {"minimum": {"const": {"minimum": 2}}}}


@given(
    st.dictionaries(st.text(max_size=3), VALUES, max_size=3),
    st.sampled_from(["", "```json\n", 'A 6" pipe, {so} to say :-{ \n```\n', '{"bad": oops} ']),
    st.sampled_from(["", "\n```", ' and {"second": 2}']),
    st.sampled_from([None, 2]),
)
def test_the_same_object_is_found_however_it_is_wrapped(value, before, after, indent):
    assert parse_json_object(before + json.dumps(value, indent=indent) + after) == value


@given(st.dictionaries(st.text(max_size=3), VALUES, max_size=3), st.data())
def test_a_cut_off_object_is_never_mended(value, data):
    text = json.dumps({"rows": [{"id": 1}, value]})
    with pytest.raises(ProviderError):
        parse_json_object(text[: data.draw(st.integers(0, len(text) - 1))])


@pytest.mark.parametrize("piece", ["{", '{"', '{"a":', '{"a":x}', '{"\\"', "{ ", '{"a"', '{"{\\"'])
def test_long_hostile_text_is_refused(piece):
    """At this length, quadratic work would outlast the test's timeout."""
    with pytest.raises(ProviderError):
        parse_json_object(piece * 100_000)


@pytest.mark.parametrize("text", ['{"a": NaN}', '{"a": 1, "a": 2}', '{"a":' * 100 + "1" + "}" * 100, "[1]"])
def test_json_that_could_not_be_stored_is_refused(text):
    with pytest.raises(ProviderError):
        parse_json_object(text)


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        ("Mon, 04 Jan 2027 10:00:07 GMT", 7),
        ("1.5", 1.5),
        ("soon", None),
        ("nan", None),
        ("-3", 0),
        (None, None),
    ],
)
def test_retry_after(header, seconds):
    assert parse_retry_after(header, datetime(2027, 1, 4, 10, tzinfo=UTC).timestamp()) == seconds


def test_the_sdk_imports_nothing_else_of_the_product():
    program = "import sys, vouchflow.sdk; print(*{n.split('.')[1] for n in sys.modules if n.startswith('vouchflow.')})"
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert set(printed.stdout.split()) == {"base", "sdk"}
