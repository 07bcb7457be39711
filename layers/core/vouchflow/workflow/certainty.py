"""Works out which values may be missing when a step runs, for warnings about reading them."""

from collections.abc import Mapping
from contextlib import suppress
from typing import TypeAlias

from vouchflow.base import jsondata
from vouchflow.base.errors import InvalidError
from vouchflow.base.jsondata import JsonObject
from vouchflow.verification.criteria import MOST_CRITERIA
from vouchflow.verification.paths import Path, parse_path
from vouchflow.workflow.drafts import DraftStep, as_list, as_object, as_text
from vouchflow.workflow.graph import Graph, topological_order
from vouchflow.workflow.wording import quote

_Condition: TypeAlias = tuple[str | None, str]
"""A criterion's path, and a digest of the whole criterion."""

_OPTIONAL = "the input may leave it out, and it has no default"


class Certainty:
    def __init__(self, steps: Mapping[str, DraftStep], graph: Graph, input_schema: JsonObject) -> None:
        self._steps = steps
        self._graph = graph
        self._order = topological_order(graph)
        self._conditions: dict[str, set[_Condition]] = {}
        self._tested: dict[str, set[Path]] = {}
        # If a step runs, so did whatever every one of its dependencies implies.
        self._implied: dict[str, set[str]] = {}
        for step in self._order:
            when = [as_object(each) for each in as_list(steps[step].data.get("when"))[:MOST_CRITERIA]]
            self._conditions[step] = {(as_text(each.get("path")), jsondata.digest(each)) for each in when}
            self._tested[step] = _proven_present(when)
            through = [self._implied[dependency] for dependency in graph[step]]
            self._implied[step] = {step}.union(set.intersection(*through) if through else ())
        required = {name for name in as_list(input_schema.get("required")) if isinstance(name, str)}
        self._optional_inputs = [
            name
            for name, schema in as_object(input_schema.get("properties")).items()
            if name not in required and "default" not in as_object(schema)
        ]

    def doubts(self, reader: str | None) -> dict[Path, str]:
        """Why each `("steps", id)` or `("input", name)` may be missing for that step, or for the output."""
        ran = self._implied.get(reader or "", set())
        held = set().union(*(self._conditions[step] for step in ran))
        tested = set().union(*(self._tested[step] for step in ran))
        doubts: dict[Path, str] = {("input", name): _OPTIONAL for name in self._optional_inputs}
        undecided: dict[str, set[_Condition]] = {}
        for step in self._order:
            undecided[step] = set()
            if step not in ran and ("steps", step) not in tested:
                branches = [undecided[dependency] for dependency in self._graph[step]]
                undecided[step] = (self._conditions[step] - held) | _join(branches)
            if undecided[step]:
                doubts["steps", step] = f"step {quote(step)} may be skipped"
            elif self._steps[step].continues_on_error:
                doubts["steps", step] = f"step {quote(step)} may fail, and has continueOnError"
        return {start: reason for start, reason in doubts.items() if start not in tested}


def _join(branches: list[set[_Condition]]) -> set[_Condition]:
    """The conditions that may keep all of these branches from running."""
    if not branches or not all(branches):
        return set()
    shared = set.intersection(*branches)
    # Branches that test one path in different ways are taken to cover every case, as their author means.
    paths = set.intersection(*({path for path, _ in branch - shared} for branch in branches))
    return shared if paths else set().union(*branches)


def _proven_present(when: list[JsonObject]) -> set[Path]:
    """An absent value fails every criterion but `required` with `not`."""
    starts: set[Path] = set()
    for criterion in when:
        if not (criterion.get("type") == "required" and criterion.get("not")):
            with suppress(InvalidError):
                starts.add(parse_path(as_text(criterion.get("path")) or "")[:2])
    return starts
