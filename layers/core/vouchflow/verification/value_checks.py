"""Applies a criterion that needs nothing but the value."""

from collections.abc import Iterable
from itertools import islice

from vouchflow.base.jsondata import Json
from vouchflow.verification.base_criterion import BaseCriterion
from vouchflow.verification.criteria import ValueCriterion
from vouchflow.verification.evidence import fitting
from vouchflow.verification.paths import ABSENT, WILDCARD, Path, expand, format_path, parse_path
from vouchflow.verification.report import Check, Evidence, Observation, ValueEvidence
from vouchflow.verification.values import clip, json_type, preview

_MOST_NAMED = 5
_MOST_PASSED_LISTED = 20


def check_value(criterion: ValueCriterion, data: Json, room: int) -> Check:
    failed: list[tuple[Path, Json]] = []
    passed: list[tuple[Path, Json]] = []
    for place, value in expand(parse_path(criterion.path), data):
        holds = criterion.can_judge(place, value) and criterion.holds(value) != criterion.forbids
        (passed if holds else failed).append((place, value))
    demand = f"must {'not ' if criterion.forbids else ''}{criterion.demand()}"
    if failed:
        faults = (
            f"{name(place)} {demand}, but it {_found(criterion, place, value)}." for place, value in failed
        )
        message = first_of(faults, len(failed))
    else:
        message = f"{name(parse_path(criterion.path))} {demand}, and that holds."
    observations = (
        Observation(
            path=format_path(place), passed=outcome, value=None if value is ABSENT else preview(value)
        )
        for outcome, places in ((False, failed), (True, passed[:_MOST_PASSED_LISTED]))
        for place, value in places
    )
    listed = fitting(observations, room)
    evidence = ValueEvidence(checked=len(failed) + len(passed), failed=len(failed), values=listed)
    return outcome_of(criterion, not failed, message, evidence)


def _found(criterion: ValueCriterion, place: Path, value: Json) -> str:
    if value is not ABSENT and criterion.can_judge(place, value):
        return criterion.describe(value)
    return describe_unfit(place, value)


def describe_unfit(place: Path, value: Json) -> str:
    """Why a criterion could not judge a value, worded to follow "it"."""
    if value is ABSENT:
        return "is absent"
    if WILDCARD in place:
        return "has no elements"
    return "is null" if value is None else f"is the {json_type(value)} {preview(value, 60)}"


def name(place: Path) -> str:
    return f"`{clip(format_path(place))}`" if place else "The value"


def first_of(sentences: Iterable[str], count: int) -> str:
    more = f" And {count - _MOST_NAMED:,} more." if count > _MOST_NAMED else ""
    return " ".join(islice(sentences, _MOST_NAMED)) + more


def outcome_of(criterion: BaseCriterion, passed: bool, message: str, evidence: Evidence | None) -> Check:
    return Check(
        type=criterion.type,
        path=criterion.path,
        negated=criterion.negated,
        passed=passed,
        message=message,
        evidence=evidence,
    )
