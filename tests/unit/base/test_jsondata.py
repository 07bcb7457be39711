import pytest
from hypothesis import given
from hypothesis import strategies as st

from vouchflow.base import jsondata
from vouchflow.base.errors import InvalidError, LimitError

scalars = st.none() | st.booleans() | st.integers() | st.floats(-1e300, 1e300) | st.text()
values = st.recursive(
    scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=20
)


@given(values)
def test_what_is_accepted_is_stored_and_read_back_the_same(value):
    assert jsondata.decode(jsondata.encode(jsondata.parse(jsondata.encode(value), "It"))) == value


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"a": 1, "a": 2}', "'a' twice"),
        ("[NaN]", "NaN"),
        ("1e999", "infinity"),
        ("9" * 400, "1e308"),
        ("9" * 5000, "not valid JSON"),
        ('"\\ud800"', "surrogate"),
        ('{"\\udc00": 1}', "surrogate"),
        (b'"\xff"', "not valid JSON"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_could_not_be_read_back_is_refused(text, cause):
    with pytest.raises(InvalidError, match=cause):
        jsondata.parse(text, "It")


def test_nesting_is_limited_to_64_levels():
    assert jsondata.parse("[" * 64 + "]" * 64, "It")
    for depth in (65, 100_000):
        with pytest.raises(LimitError, match="64 levels"):
            jsondata.parse("[" * depth + "]" * depth, "It")


def test_a_rendered_value_is_limited_to_128_levels():
    def nested(depth):
        return jsondata.decode("[" * depth + "1" + "]" * depth)

    assert jsondata.encode_within([nested(127), {}], "It", 1000)
    with pytest.raises(LimitError, match="128 levels"):
        jsondata.encode_within({"a": 1, "b": nested(128)}, "It", 1000)
