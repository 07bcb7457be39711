"""Static validation: everything that can be known to be wrong before any money is spent."""

from contextlib import suppress
from typing import NamedTuple

from pydantic_core import ErrorDetails

from vouchflow.base import jsondata, limits
from vouchflow.base.errors import LimitError
from vouchflow.base.jsondata import Json, JsonObject
from vouchflow.workflow.certainty import Certainty
from vouchflow.workflow.definition import CONTRACTS, Definition
from vouchflow.workflow.drafts import DraftStep, as_list, as_object, as_text
from vouchflow.workflow.fields import check_fields
from vouchflow.workflow.graph import Graph, ancestors, loops, stages, topological_order
from vouchflow.workflow.notes import EnoughError, Notes
from vouchflow.workflow.problems import MOST_VALUES, TOO_MANY_VALUES, Problem
from vouchflow.workflow.schema_checks import SchemaCheck
from vouchflow.workflow.scopes import Scope
from vouchflow.workflow.shapes import ANY
from vouchflow.workflow.step_checks import StepCheck
from vouchflow.workflow.template_checks import TemplateCheck
from vouchflow.workflow.wording import quote, shorten, suggest


class Findings(NamedTuple):
    """`stages` and `uses` cover as much of an invalid definition as can be understood."""

    valid: bool
    errors: list[Problem]
    warnings: list[Problem]
    stages: list[list[str]]

    uses: list[tuple[str, str | None]]
    """Each capability that a step uses, approval included, with the provider that it pins."""


def validate_definition(data: Json) -> Findings:
    """Never raises, whatever `data` is."""
    notes = Notes()
    with notes.catching(()):
        jsondata.check(data, "The definition")
        limits.check_size("The definition, as JSON,", len(jsondata.encode(data)), limits.DOCUMENT_BYTES)
        if _count_values(data) > MOST_VALUES:
            raise LimitError(TOO_MANY_VALUES)
    if notes.errors:
        return Findings(False, notes.errors, [], [], [])
    validation = _Validation(data, notes)
    with suppress(EnoughError):
        validation.run()
    uses = [
        (step.capability, as_text(step.data.get("provider")))
        for step in validation.steps
        if step.capability and step.capability in CONTRACTS
    ]
    return Findings(
        not notes.errors, notes.errors, notes.warnings, stages(validation.graph), list(dict.fromkeys(uses))
    )


class _Validation:
    def __init__(self, data: Json, notes: Notes) -> None:
        self._data = data
        self._notes = notes
        written = as_object(data).get("steps")
        # Past the limit, that alone is reported: the work on a graph grows faster than its size.
        readable = written if isinstance(written, list) and len(written) <= limits.STEPS else []
        self.steps = [DraftStep(index, step) for index, step in enumerate(readable) if isinstance(step, dict)]
        self._by_id: dict[str, DraftStep] = {}
        for step in self.steps:
            if step.id is not None:
                self._by_id.setdefault(step.id, step)
        self.graph: Graph = {name: self._known_dependencies(step) for name, step in self._by_id.items()}

    def run(self) -> None:
        check_fields(Definition, self._data, (), self._notes, _is_in_a_criterion)
        self._check_graph()
        self._check_types(as_object(self._data))

    def _known_dependencies(self, step: DraftStep) -> list[str]:
        return [name for name in step.depends_on if name in self._by_id]

    def _check_graph(self) -> None:
        for step in self.steps:
            if step.id is not None and (first := self._by_id[step.id]) is not step:
                message = f"The id {quote(step.id)} is already that of steps[{first.index}]."
                self._notes.error(step.at("id"), "duplicate_id", message)
            for position, name in enumerate(as_list(step.data.get("dependsOn"))):
                if isinstance(name, str) and name not in self._by_id:
                    others = [other for other in self._by_id if other != step.id]
                    message = f"There is no step {quote(name)}.{suggest(name, others)}"
                    self._notes.error(step.at("dependsOn", position), "unknown_dependency", message)
        for loop in loops(self.graph):
            message = f"These steps wait for each other in a loop: {' -> '.join(map(shorten, loop))}."
            self._notes.error(self._by_id[loop[0]].at("dependsOn"), "cycle", message)

    def _check_types(self, data: JsonObject) -> None:
        schemas = SchemaCheck(self._notes)
        input_shape = schemas.input_shape(data.get("inputSchema"))
        certainty = Certainty(self._by_id, self.graph, as_object(data.get("inputSchema")))
        outputs = dict.fromkeys(self._by_id, ANY)
        # Dependencies go first, since what a step gives can depend on what it is given.
        ordered = [self._by_id[name] for name in topological_order(self.graph)]
        for step in dict.fromkeys([*ordered, *self.steps]):
            direct = self._known_dependencies(step)
            scope = Scope(input_shape, outputs, ancestors(self.graph, direct), certainty.doubts(step.id))
            output = StepCheck(step, schemas, self._notes).run(scope, self._by_id)
            if step.id is not None and self._by_id[step.id] is step:
                outputs[step.id] = output
        if self.steps:
            scope = Scope(input_shape, outputs, outputs, certainty.doubts(None))
            TemplateCheck(scope, self._notes).check(data.get("output"), ANY, ("output",))


def _count_values(value: Json) -> int:
    members = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return 1 + sum(map(_count_values, members))


def _is_in_a_criterion(error: ErrorDetails) -> bool:
    """Those are checked one at a time, each against the keys of its own type."""
    match error["loc"]:
        case ("steps", _, "when", _, *_) | ("steps", _, "verification", "criteria", _, *_):
            return True
    return False
