"""Sums up checks in words that keep shape, tracing and truth apart, and claim no more than was checked."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, TypeAlias

from vouchflow.verification.report import Assessment, Check, MentionKind, Subject, Tally, TraceEvidence
from vouchflow.verification.values import counted

_Tallies: TypeAlias = Mapping[Subject, Tally]

_TRUTH = "Whether its claims are true was not checked."


def assess(checks: Iterable[tuple[Subject, Check]]) -> Assessment:
    return _assessment(entry for subject, check in checks for entry in _count(subject, check))


def combine(assessments: Iterable[Assessment]) -> Assessment:
    """One assessment for all the elements of a `forEach` step."""
    return _assessment(entry for assessment in assessments for entry in assessment.tallies.items())


def _count(subject: Subject, check: Check) -> Iterator[tuple[Subject, Tally]]:
    yield subject, Tally(total=1, passed=int(check.passed))
    # Counted from the evidence, not the verdict: with `not`, a check passes because tracing failed.
    if isinstance(evidence := check.evidence, TraceEvidence):
        yield evidence.kind, Tally(total=evidence.found, passed=evidence.traced)


def _assessment(entries: Iterable[tuple[Subject, Tally]]) -> Assessment:
    tallies: dict[Subject, Tally] = {}
    for subject, tally in entries:
        if earlier := tallies.get(subject):
            tally = Tally(total=earlier.total + tally.total, passed=earlier.passed + tally.passed)
        tallies[subject] = tally
    citations = tallies.get("citation")
    return Assessment(
        structural_conformance=_outcome(tallies.get("schema"), tallies.get("criterion")),
        citation_tracing="nothing_cited" if citations and not citations.total else _outcome(citations),
        summary=" ".join([_shape(tallies), *_tracing(tallies), _TRUTH]),
        tallies=tallies,
    )


def _outcome(*tallies: Tally | None) -> Literal["passed", "failed", "not_checked"]:
    if not any(tallies):
        return "not_checked"
    return "passed" if all(tally.passed == tally.total for tally in tallies if tally) else "failed"


def _shape(tallies: _Tallies) -> str:
    schema, criteria = tallies.get("schema"), tallies.get("criterion")
    if schema is None:
        sentence = "The output was not checked against a schema."
    else:
        sentence = (
            f"The output {'has' if schema.passed == schema.total else 'does not have'} the declared shape."
        )
    if criteria is None:
        return sentence
    if criteria.passed == criteria.total:
        return f"{sentence} It passed {counted(criteria.total, 'check')} on its values."
    return f"{sentence} It failed {_failures(criteria, 'check')} on its values."


def _failures(tally: Tally, noun: str) -> str:
    return f"{tally.total - tally.passed:,} of {counted(tally.total, noun)}"


def _tracing(tallies: _Tallies) -> Iterator[str]:
    if "citation" not in tallies:
        yield "Citations were not traced."
    kinds: tuple[MentionKind, ...] = ("citation", "quotation", "figure")
    for kind in kinds:
        if tally := tallies.get(kind):
            yield _mentions(kind, tally)
    # A check can also fail for too few citations, an absent value or a `not`, which the counts do not show.
    if (checks := tallies.get("tracing")) and checks.passed < checks.total:
        yield f"It failed {_failures(checks, 'tracing check')}."


def _mentions(kind: MentionKind, tally: Tally) -> str:
    if not tally.total:
        return (
            "The checked text cites nothing." if kind == "citation" else f"The checked text has no {kind}s."
        )
    target = "what was retrieved" if kind == "citation" else "the source"
    if tally.passed < tally.total:
        return f"{_failures(tally, kind)} checked could not be traced to {target}."
    if tally.total == 1:
        return f"The one {kind} checked traces to {target}."
    return f"All {counted(tally.total, kind)} checked trace to {target}."
