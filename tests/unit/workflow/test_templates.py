import json
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.unit.workflow.strategies import json_values, syntax_soup
from vouchflow.base.errors import InvalidError, LimitError
from vouchflow.workflow.templates import Template

SCOPE = {
    "input": {
        "note": "see {{input.pin}}",
        "pin": "4711",
        "tags": ["oak", "elm"],
        "part": '6" pipe\nC:\\tmp',
        "place": {"city": "京都"},
        "zero": 0,
        "no": False,
        "blank": "",
        "none": None,
        "First name": "Ada",
    },
    "steps": {
        "find": {"status": "succeeded", "output": {"results": [{"url": "a"}, {"url": "b"}]}},
        "each": {"status": "succeeded", "output": {"items": [{"text": "{{input.pin}}"}, None]}},
        "long": {"status": "skipped"},
    },
    "execution": {"id": "exe_1", "date": "2027-03-04"},
    "item": {"n": 7},
    "index": 0,
}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("N: {{input.note}}", "N: see {{input.pin}}"),
        ("{{steps.each.output.items[0].text}}", "{{input.pin}}"),
        ("{{input.tags}}", ["oak", "elm"]),
        ("Tags: {{input.tags}}", 'Tags: ["oak","elm"]'),
        (" {{input.zero}}", " 0"),
        ("Fit {{input.part}}", 'Fit 6" pipe\nC:\\tmp'),
        ("In {{input.place}}", 'In {"city":"京都"}'),
        ("{{input.no}} {{input.none}}", "false null"),
        ("{{input.none}}", None),
        ("{{input.zero ?? 5}}", 0),
        ("{{input.no ?? true}}", False),
        ('{{input.blank ?? "x"}}', ""),
        ('{{input.none??input.gone ?? "x"}}', "x"),
        ("{{ steps.long.output.text ?? null }}", None),
        ('{{input.gone ?? {"a": {"b": "?? }}"}}}}', {"a": {"b": "?? }}"}}),
        ('{{"{{"}}input.pin}}', "{{input.pin}}"),
        ('{"pin": {"is": {{input.pin}}}}', '{"pin": {"is": 4711}}'),
        ("{{input.tags.1}} {{input.tags[0]}}", "elm oak"),
        ('{{input["First name"]}}', "Ada"),
        ("{{steps.find.output.results[*].url}}", ["a", "b"]),
        ("{{steps.each.output.items[*]}}", [{"text": "{{input.pin}}"}]),
        ("{{execution.date}}/{{index}}/{{item.n}}/{{steps.long.status}}", "2027-03-04/0/7/skipped"),
        ({"a": [1, {"b": "{{item.n}}"}], "{{item.n}}": []}, {"a": [1, {"b": 7}], "{{item.n}}": []}),
    ],
)
def test_rendering(source, expected):
    assert json.dumps(Template(source).render(SCOPE)) == json.dumps(expected)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("Say {{steps.long.output.text}}", "step long has no output (its status is skipped)"),
        ("{{input.place.street.number}}", "input.place.street is absent"),
        ("{{input.tags[2]}}", "input.tags[2] is absent"),
        ("{{input.none ?? input.gone}}", "input.gone is absent"),
        ("{{input.pin.__class__}}", "input.pin.__class__ is absent"),
        ("{{input.pin[0]}}", "input.pin[0] is absent"),
    ],
)
def test_an_absent_value_is_an_error_that_names_it(source, cause):
    with pytest.raises(InvalidError) as raised:
        Template(source).render(SCOPE)
    assert raised.value.code == "template_error"
    assert cause in raised.value.message


@pytest.mark.parametrize(
    ("source", "advice"),
    [
        ("{{input.a", "no closing }}"),
        ("{{}}", "missing"),
        ("{{input.a ?? }}", "missing"),
        ("{{input.a ?? 'x'}}", "double quotes"),
        ("{{input.a | upper}}", "no filters"),
        ("{{#each input.a}}", "no filters, loops"),
        ("{{{input.a}}}", "must be JSON"),
        ("{{input.a + 1}}", "not a path"),
        ("{{input" + ".a" * 500 + "}}", "1,000 characters"),
        ("{{1 2}}", "Expected ??"),
        ("{{1e999}}", "beyond 1e308"),
        ('{{"\\ud800"}}', "lone surrogate"),
        ("{{" + "[" * 5000, "must be JSON"),
    ],
    ids=lambda value: value[:30],
)
def test_there_is_no_other_syntax(source, advice):
    with pytest.raises(InvalidError) as raised:
        Template(source)
    assert advice in raised.value.message


@pytest.mark.parametrize("source", ["{{input}}" * 1000, ["{{input}}"] * 1000], ids=["text", "list"])
@pytest.mark.parametrize("value", ["京" * 400_000, ["x" * 1_200_000]], ids=["string", "data"])
def test_growth_stops_at_the_limit_before_it_is_built(source, value):
    template = Template(source)
    tracemalloc.start()
    try:
        with pytest.raises(LimitError, match="4 MiB"):
            template.render({"input": value})
        assert tracemalloc.get_traced_memory()[1] < 20_000_000
    finally:
        tracemalloc.stop()


def test_the_limit_counts_bytes():
    assert Template("{{input}}!").render({"input": "京都"}, limit=7) == "京都!"
    with pytest.raises(LimitError):
        Template("{{input}}!").render({"input": "京都"}, limit=6)


def test_changing_a_result_does_not_change_the_next():
    template = Template({"schema": {"required": ["a"]}, "n": "{{index}}", "list": "{{input.gone ?? []}}"})
    first = template.render(SCOPE)
    first["schema"]["required"].clear()
    first["list"].append(1)
    assert template.render(SCOPE) == {"schema": {"required": ["a"]}, "n": 0, "list": []}


def test_it_knows_what_it_reads():
    template = Template({"a": ["{{steps.x.output ?? steps.y.status}}"], "b": '{{"input"}}'})
    assert (template.reads_steps, template.reads_input) == ({"x", "y"}, False)
    assert Template("{{item ?? input.a}}").reads_input


@given(json_values)
def test_any_value_comes_through_unchanged(value):
    assert Template({"a": ["{{input}}"]}).render({"input": value}) == {"a": [value]}
    assert Template("{{" + json.dumps(value) + "}}").render({}) == value
    inside = Template("<{{input}}>").render({"input": value})[1:-1]
    assert (inside if isinstance(value, str) else json.loads(inside)) == value


@given(
    syntax_soup("{{", "}}", "{", "}", "??", '"', "input", ".", "tags", "[", "]", "*", "0", " ", "\\", "null")
)
def test_any_text_can_be_escaped_and_none_crashes(text):
    assert Template(text.replace("{", '{{"{"}}')).render({}) == text
    try:
        rendered = Template(text).render(SCOPE)
    except InvalidError:
        assert "{{" in text
    else:
        assert rendered == text or "{{" in text


@given(st.text())
def test_data_is_never_read_as_a_template(text):
    data = f"{text}{{{{input.pin}}}}{text}"
    assert Template("{{item}}{{item}}").render(SCOPE | {"item": data}) == data * 2
