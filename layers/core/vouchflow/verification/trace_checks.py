"""Applies a criterion that traces citations, quotations or figures to a source."""

from collections.abc import Sequence
from itertools import chain

from vouchflow.base.jsondata import Json
from vouchflow.verification.evidence import fitting, mention_of
from vouchflow.verification.paths import ABSENT, Path, expand, parse_path
from vouchflow.verification.report import Check, TraceEvidence
from vouchflow.verification.sources import RESULT_URLS, SOURCE_TEXT, Passage, PassageReader, Sources, Trace
from vouchflow.verification.trace_criteria import TraceCriterion, UrlsInStep
from vouchflow.verification.value_checks import describe_unfit, first_of, name, outcome_of
from vouchflow.verification.values import clip, counted

_MOST_NAMED = 10
_LONGEST_MESSAGE = 2000


def check_trace(criterion: TraceCriterion, data: Json, sources: Sources, room: int) -> Check:
    for source in criterion.source_paths:
        if sources.values.get(source, ABSENT) is ABSENT:
            return outcome_of(criterion, False, f"The source `{clip(source)}` is absent.", None)
    path = parse_path(criterion.path)
    faults: list[str] = []
    answer = PassageReader()
    by_place: dict[Path, list[Trace]] = {}
    for place, value in expand(path, data):
        if criterion.can_judge(place, value):
            by_place[place] = []
            answer.read(value, place)
        else:
            faults.append(f"{name(place)} must be text to trace, but it {describe_unfit(place, value)}.")
    # All elements are traced together, so that the sources are read once.
    traces = list(criterion.trace(answer.passages, _source_passages(criterion, sources)))
    for trace in traces:
        by_place[trace.mention.passage.path[: len(path)]].append(trace)
    for place, own in by_place.items():
        fault = _fault(criterion, place, own)
        if criterion.negated and not fault:
            faults.append(f"{_all_traced(criterion, place, own)} The criterion requires the opposite.")
        elif fault and not criterion.negated:
            faults.append(fault)

    untraced = [trace for trace in traces if trace.match is None]
    if faults:
        message = clip(first_of(faults, len(faults)), _LONGEST_MESSAGE)
        message += f" {criterion.advice}" if untraced and not criterion.negated else ""
    elif criterion.negated:
        message = f"{name(path)} does not pass {criterion.type}, which is what the criterion requires."
    else:
        message = _all_traced(criterion, path, traces)
    in_order = chain(untraced, (trace for trace in traces if trace.match))
    mentions = fitting((mention_of(trace, sources) for trace in in_order), room)
    evidence = TraceEvidence(
        kind=criterion.kind, found=len(traces), traced=len(traces) - len(untraced), mentions=mentions
    )
    return outcome_of(criterion, not faults, message, evidence if by_place else None)


def _source_passages(criterion: TraceCriterion, sources: Sources) -> list[Passage]:
    parts = RESULT_URLS if criterion.kind == "citation" else SOURCE_TEXT
    return [
        *(passage for step in criterion.source_steps for passage in sources.step_passages(step, parts)),
        *(passage for source in criterion.source_paths for passage in sources.value_passages(source)),
    ]


def _fault(criterion: TraceCriterion, place: Path, traces: Sequence[Trace]) -> str | None:
    mentions = (trace.mention for trace in traces if trace.match is None)
    if untraced := list(dict.fromkeys(passage.text[start:end] for passage, start, end in mentions)):
        named = ", ".join(f"“{clip(text, 160)}”" for text in untraced[:_MOST_NAMED])
        more = f" and {len(untraced) - _MOST_NAMED:,} more" if len(untraced) > _MOST_NAMED else ""
        count = counted(len(untraced), criterion.kind)
        return f"{name(place)} has {count} not {_where(criterion)}: {named}{more}."
    if isinstance(criterion, UrlsInStep):
        # Citing one page three times is not citing three.
        cited = len({trace.match for trace in traces})
        if cited < criterion.min_citations:
            wanted = f"{counted(criterion.min_citations, 'URL')} {_where(criterion)}"
            return f"{name(place)} must cite at least {wanted}, but it cites {cited or 'none'}."
    return None


def _all_traced(criterion: TraceCriterion, place: Path, traces: Sequence[Trace]) -> str:
    if not traces:
        return f"{name(place)} has no {criterion.kind}s."
    each = "" if len(traces) == 1 else "each "
    return f"{name(place)} has {counted(len(traces), criterion.kind)}, {each}{_where(criterion)}."


def _where(criterion: TraceCriterion) -> str:
    named = clip(" or ".join(f"`{source}`" for source in (*criterion.source_steps, *criterion.source_paths)))
    return f"retrieved by {named}" if criterion.kind == "citation" else f"found in {named}"
