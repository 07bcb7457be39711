"""Checks a step's output. A failure's message also tells a model what to mend, so it names what failed."""

from collections.abc import Sequence

from vouchflow.base.errors import InvalidError, LimitError
from vouchflow.base.jsondata import Json
from vouchflow.verification.assessment import assess, combine
from vouchflow.verification.criteria import Criterion, VerificationSpec
from vouchflow.verification.evidence import EVIDENCE_BYTES, fitting
from vouchflow.verification.report import Check, Report, SchemaEvidence, Subject, Violation
from vouchflow.verification.schema import compile_schema
from vouchflow.verification.sources import NO_SOURCES, Sources, StepSource
from vouchflow.verification.trace_checks import check_trace
from vouchflow.verification.trace_criteria import TraceCriterion
from vouchflow.verification.value_checks import check_value, first_of

__all__ = ["NO_SOURCES", "Sources", "StepSource", "check", "combine", "schema_check", "verify"]


def verify(spec: VerificationSpec, output: Json, sources: Sources, failed: Sequence[Check] = ()) -> Report:
    """`spec` has passed validation. `failed` are checks of the output's shape that it has already failed."""
    checks: list[tuple[Subject, Check]] = [("schema", earlier) for earlier in failed]
    if spec.schema_ is not None:
        checks.append(("schema", schema_check(spec.schema_, output, already_validated=True)))
    for criterion in spec.criteria:
        outcome = check(criterion, output, sources, room=_room_for(criterion, spec.criteria))
        checks.append(("tracing" if isinstance(criterion, TraceCriterion) else "criterion", outcome))
    outcomes = [outcome for _, outcome in checks]
    return Report(passed=all(each.passed for each in outcomes), checks=outcomes, assessment=assess(checks))


def check(
    criterion: Criterion, data: Json, sources: Sources = NO_SOURCES, *, room: int = EVIDENCE_BYTES
) -> Check:
    """Apply one criterion. Its evidence takes at most `room` bytes; its verdict covers everything."""
    if isinstance(criterion, TraceCriterion):
        return check_trace(criterion, data, sources, room)
    return check_value(criterion, data, room)


def schema_check(schema: Json, value: Json, path: str = "", *, already_validated: bool = False) -> Check:
    """Check the value that stands at `path` in an output. A schema that cannot be run fails the check."""
    try:
        violations = compile_schema(schema, already_validated=already_validated).violations(value)
    except (InvalidError, LimitError) as error:
        return Check(type="schema", path=path, passed=False, message=error.message)
    violations = [Violation(path=_joined(path, each.path), message=each.message) for each in violations]
    faults = (
        f"At `{each.path}`: {each.message}." if each.path else f"{each.message}." for each in violations
    )
    return Check(
        type="schema",
        path=path,
        passed=not violations,
        message=f"It does not fit the schema. {first_of(faults, len(violations))}"
        if violations
        else "It fits the schema.",
        evidence=SchemaEvidence(violations=fitting(violations, EVIDENCE_BYTES // 10)),
    )


def _joined(outer: str, inner: str) -> str:
    return f"{outer}.{inner}" if outer and inner and not inner.startswith("[") else outer + inner


def _room_for(criterion: Criterion, criteria: Sequence[Criterion]) -> int:
    """Its share of the report's evidence. Tracing has far more to show than a check of a value."""

    def share(each: Criterion) -> int:
        return 20 if isinstance(each, TraceCriterion) else 1

    return EVIDENCE_BYTES * share(criterion) // sum(map(share, criteria))
