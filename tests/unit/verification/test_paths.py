import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.unit.verification.helpers import seeded
from vouchflow.base.errors import InvalidError
from vouchflow.verification.paths import ABSENT, WILDCARD, format_path, parse_path, resolve

DATA = {
    "rows": [{"tags": ["a", "b"], "n": 0}, None, {"tags": ["c"], "n": None}],
    "empty": [],
    "2027": {"007": "bond", "First name": "Ada", "नाम": "आदा"},
    "text": "abc",
}


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("", DATA),
        ("rows[0].n", 0),
        ("rows.0.tags.1", "b"),
        ("rows[1]", None),
        ("rows[*].n", [0, None]),
        ("rows[*].tags[*]", ["a", "b", "c"]),
        ("rows[*].tags", [["a", "b"], ["c"]]),
        ("empty[*].n", []),
        ("2027.007", "bond"),
        ('2027["First name"]', "Ada"),
        ("2027.नाम", "आदा"),
        ("rows[3]", ABSENT),
        ("rows[*].typo", ABSENT),
        ("text[0]", ABSENT),
        ("text[*]", ABSENT),
        ("text.__class__", ABSENT),
        ("rows.length", ABSENT),
    ],
)
def test_resolves(path, expected):
    assert resolve(parse_path(path), DATA) == expected


@pytest.mark.parametrize(
    "text", [".a", "a.", "a..b", "a[", "a[-1]", "a[b]", "a b", "a[0]b", "a|upper", "a.*"]
)
def test_refuses_what_is_not_a_path(text):
    with pytest.raises(InvalidError, match="is not a path"):
        parse_path(text)


@seeded
@given(st.lists(st.text() | st.integers(0, 10**6) | st.just(WILDCARD)).map(tuple))
def test_any_path_survives_formatting(path):
    assert parse_path(format_path(path)) == path


@seeded
@given(st.text('a0.[]*"\\u é'))
def test_any_text_is_read_or_refused(text):
    try:
        path = parse_path(text)
    except InvalidError:
        return
    assert parse_path(format_path(path)) == path
