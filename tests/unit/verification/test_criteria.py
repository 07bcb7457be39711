import pytest
from pydantic import ValidationError

from tests.unit.verification.helpers import criterion
from vouchflow.verification.criteria import VerificationSpec
from vouchflow.verification.verify import check


def passes(written, data, path="v", negated=False):
    return check(criterion({**written, "path": path, "not": negated}), data).passed


@pytest.mark.parametrize(
    ("written", "good", "bad"),
    [
        ({"type": "required"}, [0, False, "", []], [None]),
        ({"type": "min_items", "min": 2}, [[1, 2]], [[], [1]]),
        ({"type": "max_items", "max": 1}, [[], [1]], [[1, 2]]),
        ({"type": "string_length", "min": 2, "max": 3}, ["京都", "😀😀😀"], ["a", "abcd"]),
        ({"type": "contains", "value": "oak"}, ["an oak", ["oak"]], ["Oak", ["an oak"]]),
        ({"type": "contains", "value": "STRASSE", "ignoreCase": True}, ["die Straße", ["strasse"]], ["weg"]),
        ({"type": "contains", "value": 1}, [[1.0]], [[True], ["1"]]),
        ({"type": "not_contains", "value": "oak"}, ["elm", []], ["oaks", ["oak"]]),
        ({"type": "equals", "value": 1}, [1, 1.0], [True, "1", None, [1]]),
        ({"type": "equals", "value": None}, [None], [0, False]),
        ({"type": "equals", "value": {"a": [0], "b": 2}}, [{"b": 2, "a": [-0.0]}], [{"a": [False], "b": 2}]),
        ({"type": "number_range", "min": 0, "max": 1.5}, [0, 1.5], [-0.1, 2]),
        ({"type": "number_range", "max": 2**53 + 1}, [2**53 + 1], [2**53 + 2]),
    ],
)
def test_verdicts_and_their_negation(written, good, bad):
    for values, expected in ((good, True), (bad, False)):
        for value in values:
            assert passes(written, {"v": value}) is expected
            assert passes(written, {"v": value}, negated=True) is not expected


@pytest.mark.parametrize("negated", [False, True])
@pytest.mark.parametrize(
    ("written", "wrong_type"),
    [
        ({"type": "min_items", "min": 0}, "abc"),
        ({"type": "max_items", "max": 9}, {}),
        ({"type": "string_length", "max": 9}, []),
        ({"type": "contains", "value": "a"}, {"a": 1}),
        ({"type": "not_contains", "value": "a"}, None),
        ({"type": "not_contains", "value": 5}, "a string"),
        ({"type": "number_range", "min": 0}, True),
        ({"type": "number_range", "min": 0}, "5"),
        ({"type": "urls_in_step", "sourceStep": "a", "minCitations": 0}, 5),
        ({"type": "quotes_in_step", "sourceStep": "a"}, None),
        ({"type": "numbers_in_step", "sourceStep": "a"}, False),
    ],
)
def test_an_absent_or_mistyped_value_fails_either_way(written, wrong_type, negated):
    assert not passes(written, {"v": wrong_type}, negated=negated)
    assert not passes(written, {}, negated=negated)
    assert not passes(written, {"v": []}, "v[*]", negated)


def test_only_not_required_passes_on_an_absent_value():
    assert passes({"type": "required"}, {}, negated=True)
    assert not passes({"type": "required"}, {})
    assert not passes({"type": "equals", "value": None}, {}, negated=True)


def test_with_a_wildcard_every_element_must_pass():
    one = {"type": "equals", "value": 1}
    assert passes(one, {"v": [{"n": 1}, {"n": 1}]}, "v[*].n")
    assert not passes(one, {"v": [{"n": 1}, {}]}, "v[*].n")
    assert not passes(one, {"v": [[1], []]}, "v[*][*]")
    assert passes(one, {"v": [2, 3]}, "v[*]", negated=True)
    assert not passes(one, {"v": [1, 3]}, "v[*]", negated=True)
    assert not passes({"type": "required"}, {"v": []}, "v[*]")


def test_a_failure_names_each_place_and_lists_it_first():
    outcome = check(
        criterion({"type": "number_range", "path": "v[*].n", "max": 5}), {"v": [{"n": 1}, {"n": 9}, {}]}
    )
    assert outcome.message == (
        "`v[1].n` must be at most 5, but it is 9. `v[2].n` must be at most 5, but it is absent."
    )
    listed = [(each.path, each.passed, each.value) for each in outcome.evidence.values]
    assert listed == [("v[1].n", False, "9"), ("v[2].n", False, None), ("v[0].n", True, "1")]


@pytest.mark.parametrize(
    ("written", "complaint"),
    [
        ({"type": "required", "mni": 1}, "Extra inputs"),
        ({"type": "required", "negated": True}, "Extra inputs"),
        ({"type": "required", "not": "yes"}, "valid boolean"),
        ({"type": "required", "path": "a..b"}, "is not a path"),
        ({"type": "min_items"}, "Field required"),
        ({"type": "min_items", "min": -1}, "greater than or equal to 0"),
        ({"type": "max_items", "max": True}, "valid integer"),
        ({"type": "string_length"}, "needs min, max or both"),
        ({"type": "string_length", "min": 1.5}, "valid integer"),
        ({"type": "number_range", "min": 2, "max": 1}, "greater than max"),
        ({"type": "number_range", "min": "2"}, "valid number"),
        ({"type": "equals"}, "Field required"),
        ({"type": "urls_in_step"}, "Field required"),
        ({"type": "urls_in_step", "sourceStep": []}, "at least one"),
        ({"type": "urls_in_step", "sourceStep": "a", "source": "input.a"}, "Extra inputs"),
        ({"type": "quotes_in_step"}, "either sourceStep or source"),
        ({"type": "quotes_in_step", "sourceStep": "a", "source": "item"}, "not both"),
        ({"type": "numbers_in_step", "source": "steps.a.output"}, "must start at input or item"),
    ],
)
def test_refuses_a_criterion_that_makes_no_sense(written, complaint):
    with pytest.raises(ValidationError, match=complaint):
        criterion({"path": "v", **written})


def test_a_spec_names_its_sources_and_survives_being_written_out():
    criteria = [
        {"type": "urls_in_step", "path": "text", "sourceStep": ["a", "b"]},
        {"type": "quotes_in_step", "path": "text", "sourceStep": "a"},
        {"type": "numbers_in_step", "path": "text", "source": "input.doc", "not": True},
    ]
    spec = VerificationSpec.model_validate({"schema": {}, "criteria": criteria})
    assert (spec.source_steps, spec.source_paths) == (("a", "b"), ("input.doc",))
    assert VerificationSpec.model_validate(spec.model_dump()) == spec
