import json

import pytest
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.unit.workflow.strategies import json_values, syntax_soup, texts
from vouchflow.base import jsondata, limits
from vouchflow.base.errors import InvalidError, LimitError
from vouchflow.workflow.documents import parse_document, read_document, to_yaml
from vouchflow.workflow.problems import Problem
from vouchflow.workflow.validation import validate_definition
from vouchflow.workflow.yaml_writer import to_yaml_within

AS_YAML = "name: Note\nsteps:\n  - id: a\n    input:\n      prompt: |\n        One\n        二\n"
AS_JSON = '{\n  "name": "Note",\n  "steps": [{"id": "a", "input": {"prompt": "One\\n二\\n"}}]\n}\n'
DATA = {"name": "Note", "steps": [{"id": "a", "input": {"prompt": "One\n二\n"}}]}


def same(first, second):
    """Also in type and order, where `==` takes 1 for true."""
    return json.dumps(first) == json.dumps(second)


@pytest.mark.parametrize(
    "word",
    [
        "no",
        "yes",
        "on",
        "off",
        "2027-03-04",
        "12:30",
        "01234",
        "-007",
        "+4930123",
        "0x1F",
        "1_000",
        "NaN",
        "=",
        "1.2.3",
    ],
)
def test_yaml_keeps_text_as_it_was_typed(word):
    assert parse_document(f"{word}: {word}").data == {word: word}


@pytest.mark.parametrize(
    ("text", "data"),
    [
        (
            "[1, -0.5, .5, 1e3, true, False, null, ~, '1', !!str 2]",
            [1, -0.5, 0.5, 1e3, True, False, None, None, "1", "2"],
        ),
        ("404: a\ntrue: b\nnull: c\nempty:", {"404": "a", "true": "b", "null": "c", "empty": None}),
        ("---\na: 1\n---\n", {"a": 1}),
        ("# Only a comment\n", None),
        ("{name: x, url: https://example.org/a?b=1}", {"name": "x", "url": "https://example.org/a?b=1"}),
        ("a: About {{input.topic}}", {"a": "About {{input.topic}}"}),
        ("a: &x [1]\nb: *x", {"a": [1], "b": [1]}),
        ("- &x {a: 1, b: 1}\n- {a: 2, <<: *x}", [{"a": 1, "b": 1}, {"a": 2, "b": 1}]),
        ("<<: [{a: 1}, {a: 2, b: 2}]\n'<<': 3", {"<<": 3, "a": 1, "b": 2}),
        ('{\n\t"a": "\\ud83d\\ude00 \\/"\n}', {"a": "😀 /"}),
        ('{"a": 12345678901234567890123}', {"a": 12345678901234567890123}),
    ],
)
def test_reading(text, data):
    assert same(parse_document(text).data, data)


@pytest.mark.parametrize(
    ("text", "place", "code", "words"),
    [
        ("a: 1\nquery: {{input.topic}}", (2, 8), "unquoted_template", "in quotes"),
        ("a:\n  - {{input.topic}} and more", (2, 5), "unquoted_template", "in quotes"),
        ('a: {{input.topic ?? "x"}}', (1, 4), "unquoted_template", "in quotes"),
        ("a: [{{input.topic}}]", (1, 5), "unquoted_template", "in quotes"),
        ("input: {query: about {{input.topic}}}", (1, 22), "unquoted_template", "in quotes"),
        ('{"a": {{input.topic}}}', (1, 8), "invalid_json", "in quotes"),
        ("id: a\nx: 1\nid: b", (3, 1), "duplicate_key", '"id" is given twice, first on line 1'),
        ('1: a\n"1": b', (2, 1), "duplicate_key", '"1" is given twice'),
        ('{"a": {"id": 1,\n "id": 2}}', (2, 2), "duplicate_key", '"id" is given twice'),
        ("<<: {a: 1}\n<<: {b: 1}", (2, 1), "duplicate_key", "<< is given twice"),
        ("<<: 5", (1, 5), "invalid_yaml", "can be merged"),
        ("a:\n\tb: 1", (2, 1), "invalid_yaml", "tab"),
        ("a:\n\xa0\xa0b: 1", (2, 1), "invalid_yaml", "no-break"),
        ("a:\xa01\nb: 2", (1, 3), "invalid_yaml", "no-break"),
        ("```yaml\na: 1\n```", (1, 1), "invalid_yaml", "Markdown"),
        ("a: .nan", (1, 4), "invalid_value", "NaN"),
        ("a: -.inf", (1, 4), "invalid_value", "infinity"),
        ("commit: 123e4567", (1, 9), "invalid_value", "put it in quotes"),
        ("a: " + "9" * 5000, (1, 4), "invalid_value", "beyond 1e308"),
        ('{"a": NaN}', (1, 7), "invalid_value", "NaN"),
        ('{"a": -Infinity}', (1, 7), "invalid_value", "infinity"),
        ('{"a": ' + "9" * 5000 + "}", (1, 7), "invalid_value", "beyond 1e308"),
        ('{"a": "\\ud800"}', (1, 7), "invalid_value", "lone surrogate"),
        ('{"\\ud800": 1}', (1, 2), "invalid_value", "lone surrogate"),
        ('a: "\\ud800"', (1, 7), "invalid_yaml", "Unicode"),
        ("a: \ud800", (1, 4), "invalid_yaml", "U+D800"),
        ("a: 1\nb: \x00", (2, 4), "invalid_yaml", "U+0000"),
        ("a: !!python/object/apply:os.getcwd []", (1, 4), "invalid_yaml", "tag"),
        ("a: !!binary aGk=", (1, 4), "invalid_yaml", '"!!binary"'),
        ("a: 1\n---\nb: 2", (3, 1), "invalid_yaml", "second document"),
        ('{"a": 1}\n{"a": 2}', (2, 1), "invalid_json", "only one"),
        ("[a, b]: 1", (1, 1), "invalid_yaml", "key must be text"),
        ("a: &x [*x]", (1, 8), "invalid_yaml", "its own anchor"),
        ("query: issue #12", (1, 14), "invalid_yaml", "ends the text at this #"),
        ("é: 京都\nb: 😀 Fix\n  bug #12", (3, 7), "invalid_yaml", "ends the text at this #"),
        ("input:\n  prompt: Count the # of rows", (2, 21), "invalid_yaml", "ends the text at this #"),
        ("a: *bold", (1, 4), "invalid_yaml", "in quotes"),
        ("prompt: Answer this: {{input.q}}", (1, 20), "invalid_yaml", 'holds ": " in quotes'),
        ('path: "C:\\dir"', (1, 10), "invalid_yaml", "backslash"),
        ('a: "open\nb: 1', (1, 4), "invalid_yaml", "quoted scalar"),
        ('{"a": 1,}', (1, 9), "invalid_json", "Remove the comma"),
        ('// Note\n{"a": 1}', (1, 1), "invalid_json", "no comments"),
        ('{"a": tru}', (1, 7), "invalid_json", "Expecting value"),
        ('{"a": 01234}', (1, 8), "invalid_json", "Expecting"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_fault_is_named_with_its_place(text, place, code, words):
    with pytest.raises(InvalidError) as raised:
        parse_document(text, what="note.yaml")
    [problem] = raised.value.details
    assert (problem["line"], problem["code"]) == (place[0], code)
    # From Python 3.13 on, a trailing comma is shown at the comma and not at the bracket after it.
    assert problem["column"] == place[1] or "comma" in words
    assert words in problem["message"]
    assert raised.value.message.startswith(f"note.yaml, line {place[0]}, column ")


def test_faults_that_leave_it_readable_are_reported_together():
    with pytest.raises(InvalidError) as raised:
        parse_document("a: 1\na: 2\nb: [0, .nan]\nc: !x 1")
    assert [problem["path"] for problem in raised.value.details] == ["a", "b[1]", "c"]


def test_a_comment_that_cannot_be_text_is_a_comment():
    text = "name: A b # why\ninput:\n  a: 5 #five\n  b: word # why\n  c: Go on. # why\n  d: Go on  #why\n  e: 'x' #y"
    expected = {"a": 5, "b": "word", "c": "Go on.", "d": "Go on", "e": "x"}
    assert parse_document(text).data == {"name": "A b", "input": expected}


def test_only_a_file_may_hold_more_values_than_a_definition(tmp_path):
    text = json.dumps({"readings": [0] * 50_000})
    with pytest.raises(LimitError, match="50,000 values"):
        parse_document(text)
    (tmp_path / "input.json").write_text(text)
    assert len(read_document(tmp_path / "input.json").data["readings"]) == 50_000


def _bomb(wrap):
    return "a0: &a0 {x: lol}\n" + "".join(f"a{n + 1}: &a{n + 1} {wrap(f'*a{n}')}\n" for n in range(70))


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        (_bomb(lambda alias: f"[{alias}, {alias}, {alias}]"), "1 MiB"),
        (_bomb(lambda alias: f"{{a: {{<<: {alias}}}, b: {{<<: {alias}}}}}"), "1 MiB"),
        (_bomb(lambda alias: f"[{alias}]"), "64 levels"),
        ("[" * 65 + "]" * 65, "64 levels"),
        ("[" * 500_000, "64 levels"),
        ("- " * 500_000, "64 levels"),
        ('{"a":' * 200_000, "64 levels"),
        ("a: " + "京" * 350_000, "1 MiB"),
    ],
    ids=lambda value: ascii(value[:40]),
)
def test_limits(text, limit):
    with pytest.raises(LimitError, match=limit):
        parse_document(text)


def test_just_under_the_limits():
    assert json.dumps(parse_document("[" * 64 + "]" * 64).data) == "[" * 64 + "]" * 64
    assert (
        len(parse_document("a: " + "x" * (limits.DOCUMENT_BYTES - 3)).data["a"]) == limits.DOCUMENT_BYTES - 3
    )


@pytest.mark.parametrize("text", [AS_YAML, AS_JSON], ids=["yaml", "json"])
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-8", "\r")])
def test_a_file_is_the_same_however_it_was_saved(tmp_path, text, encoding, newline):
    path = tmp_path / "note.txt"
    path.write_text(text, encoding=encoding, newline=newline)
    document = read_document(path)
    assert document.data == DATA
    [problem] = document.locate([Problem(path="steps[0].id", code="", message="")])
    assert (problem.line, problem.column) == ((3, 9) if text == AS_YAML else (3, 20))


def test_a_file_that_cannot_be_read_is_named(tmp_path):
    with pytest.raises(InvalidError, match=r"gone\.yaml: No such file"):
        read_document(tmp_path / "gone.yaml")
    (tmp_path / "wide.yaml").write_text(AS_YAML, encoding="utf-16")
    with pytest.raises(InvalidError, match="Save it as UTF-8"):
        read_document(tmp_path / "wide.yaml")


def test_problems_are_placed_at_their_key_value_or_expression():
    document = parse_document(
        "name: Note\n"
        "steps:\n"
        "  - id: a\n"
        "    capability: llm.generate\n"
        "    timeout_ms: 5\n"
        "    input:\n"
        "      maxTokens: many\n"
        "      prompt: |\n"
        "        First line\n"
        "        京都 {{nope}}\n"
        "  - id: b\n"
        'output: {"odd.key[0]": "{{item}}"}\n'
    )
    problems = document.locate(validate_definition(document.data).errors)
    assert [(each.path, each.line, each.column) for each in problems] == [
        ("steps[0].timeout_ms", 5, 5),
        ("steps[0].input.maxTokens", 7, 18),
        ("steps[0].input.prompt", 10, 12),
        ("steps[1].capability", 11, 5),
        ('output["odd.key[0]"]', 12, 25),
    ]


def test_writing_stops_at_the_line_that_passes_a_limit():
    never_reached = object()

    assert to_yaml_within({"a": "é"}, "It", 6) == "a: é\n"
    with pytest.raises(LimitError, match="It is over the limit of 1 KiB"):
        to_yaml_within({"a": [*["é"] * 150, never_reached]}, "It", 1024)


def test_yaml_is_written_as_a_person_would():
    assert to_yaml(DATA) == AS_YAML
    assert to_yaml({"a": ["x", "no"], "b": "{{input.a}}", "c": "See {{index}} 😀\nnext"}) == (
        'a: [x, "no"]\nb: "{{input.a}}"\nc: |-\n  See {{index}} 😀\n  next\n'
    )


@settings(max_examples=300)
@given(json_values)
@example({"k" * 2000: {"a": ["k" * 2000]}})
@example([{"k" * 2000: [[], {}, ["a\n\n b\n"]]}])
def test_written_yaml_reads_back_the_same(value):
    assert same(parse_document(to_yaml(value)).data, value)


@given(st.dictionaries(texts, texts))
def test_another_reader_takes_written_text_the_same_way(value):
    assert yaml.safe_load(to_yaml(value)) == value


@given(json_values, st.sampled_from([None, 2, "\t"]), st.booleans())
def test_json_reads_as_the_standard_library_reads_it(value, indent, ensure_ascii):
    for data in ({"a": value}, [value], value):
        assert same(parse_document(json.dumps(data, indent=indent, ensure_ascii=ensure_ascii)).data, data)


@settings(max_examples=500)
@given(
    syntax_soup(
        *"{}[],\"'\n\t #|>?", "a", "1", ": ", "- ", "&x ", "*x", "<<", "!!", "---", '{"a":', "%", "\\"
    )
)
def test_any_text_gives_json_data_or_a_placed_error(text):
    try:
        data = parse_document(text).data
    except InvalidError as error:
        details = error.details
    else:
        return jsondata.check(data, "It")
    assert details
    assert all(problem["line"] >= 1 and problem["column"] >= 1 for problem in details)
    return None
