"""Checks the criteria of a step's `when` and `verification` against what they will judge."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import get_args

from vouchflow.base.errors import InvalidError
from vouchflow.base.jsondata import Json, JsonObject
from vouchflow.verification.base_criterion import BaseCriterion
from vouchflow.verification.criteria import MOST_CRITERIA, Criterion
from vouchflow.verification.paths import Path, parse_path
from vouchflow.verification.sources import RESULT_URLS, SOURCE_TEXT
from vouchflow.verification.trace_criteria import TraceCriterion
from vouchflow.workflow.definition import CONTRACTS
from vouchflow.workflow.drafts import DraftStep, as_list, as_text
from vouchflow.workflow.fields import check_fields
from vouchflow.workflow.locations import Location
from vouchflow.workflow.notes import Notes
from vouchflow.workflow.scopes import Scope, follow
from vouchflow.workflow.shapes import ANY, Shape, shape_of
from vouchflow.workflow.template_checks import is_template
from vouchflow.workflow.wording import describe, join, quote, shorten, suggest

_MODELS: dict[str, type[BaseCriterion]] = {
    get_args(model.model_fields["type"].annotation)[0]: model for model in get_args(get_args(Criterion)[0])
}


class CriteriaCheck:
    def __init__(self, step: DraftStep, steps: Mapping[str, DraftStep], notes: Notes) -> None:
        self._step = step
        self._steps = steps
        self._notes = notes

    def check_when(self, scope: Scope) -> None:
        def read(path: Path) -> Shape:
            if path[:1] not in (("input",), ("steps",)):
                message = "A path in when starts at input or steps. It is decided once, for the whole step."
                raise InvalidError(message, code="unknown_reference")
            return scope.read_each(path)

        for at, criterion, model in self._each(self._step.data.get("when"), self._step.at("when")):
            if issubclass(model, TraceCriterion):
                message = f"{criterion['type']} traces a step's own output, so it belongs in verification."
                self._notes.error((*at, "type"), "not_allowed", message)
            else:
                self._check_target(criterion, model, at, read)

    def check_verification(self, scope: Scope, output: Shape) -> None:
        def read(path: Path) -> Shape:
            if path[:1] in (("output",), ("steps",)) and output.member(str(path[0])) is None:
                message = "A path here starts inside the step's own output."
                raise InvalidError(message + suggest(str(path[-1]), output.members), code="unknown_field")
            return follow(output, path)

        criteria = self._step.verification.get("criteria")
        for at, criterion, model in self._each(criteria, self._step.at("verification", "criteria")):
            self._check_target(criterion, model, at, read)
            if issubclass(model, TraceCriterion):
                self._check_source_steps(criterion, (*at, "sourceStep"), scope)
                if (source := _path(criterion.get("source"))) and source[0] in ("input", "item"):
                    with self._notes.catching((*at, "source")):
                        scope.read(source)

    def _each(
        self, criteria: Json, at: Location
    ) -> Iterator[tuple[Location, JsonObject, type[BaseCriterion]]]:
        """The criteria of a known type, after noting what is wrong with the keys of each."""
        for index, criterion in enumerate(criteria[:MOST_CRITERIA] if isinstance(criteria, list) else ()):
            here = (*at, index)
            if not isinstance(criterion, dict):
                message = f"A criterion is an object with a type and a path, not {describe(criterion)}."
                self._notes.error(here, "wrong_type", message)
            elif "type" not in criterion:
                self._notes.error(
                    (*here, "type"), "missing_key", f"A criterion needs a type.{suggest('', _MODELS)}"
                )
            elif model := _MODELS.get(name := str(criterion["type"])):
                check_fields(model, criterion, here, self._notes)
                yield here, criterion, model
            else:
                message = f"There is no criterion {quote(criterion['type'])}.{suggest(name, _MODELS)}"
                self._notes.error((*here, "type"), "unknown_criterion", message)

    def _check_target(
        self, criterion: JsonObject, model: type[BaseCriterion], at: Location, read: Callable[[Path], Shape]
    ) -> None:
        if (path := _path(criterion.get("path"))) is None:
            return
        with self._notes.catching((*at, "path")):
            shape = read(path)
            name = shorten(criterion["path"]) or "the output"
            accepted = Shape(frozenset(model.accepts))
            if shape.kinds.isdisjoint(accepted.kinds):
                message = (
                    f"{criterion['type']} judges {accepted.describe()}, but {name} is {shape.describe()}."
                )
                raise InvalidError(message, code="type_mismatch")
            if "value" in criterion and "value" in model.model_fields:
                self._check_value(criterion, shape, name, (*at, "value"))

    def _check_value(self, criterion: JsonObject, shape: Shape, name: str, at: Location) -> None:
        value = criterion["value"]
        if is_template(value):
            self._notes.warn(
                at, "not_a_template", "A criterion's value is taken as it is, not as a template."
            )
        if criterion["type"] != "equals":
            if "array" in shape.kinds or isinstance(value, str):
                return
            shape = Shape(shape.kinds & {"string"} or ANY.kinds)
        if shape.kinds.isdisjoint(shape_of(value).kinds):
            message = f"{name} is {shape.describe()}, so it cannot be compared with {describe(value)}."
            self._notes.error(at, "type_mismatch", message)
        elif isinstance(value, str) and shape.choices and value not in shape.choices:
            self._notes.error(
                at, "invalid_value", f"{name} is never {quote(value)}.{suggest(value, shape.choices)}"
            )

    def _check_source_steps(self, criterion: JsonObject, at: Location, scope: Scope) -> None:
        named = criterion.get("sourceStep")
        for source in dict.fromkeys(filter(None, map(as_text, as_list(named)))):
            with self._notes.catching(at):
                if source == self._step.id:
                    message = "sourceStep names an earlier step that holds the sources, not this one."
                    raise InvalidError(message, code="not_a_dependency")
                scope.require_dependency(source)
                capability = self._steps[source].capability
                if capability not in CONTRACTS:
                    continue
                if criterion["type"] == "urls_in_step" and capability not in RESULT_URLS:
                    raise InvalidError(
                        f"Citations are traced to a step that retrieves ({join(RESULT_URLS, 'or')}), "
                        f"but {quote(source)} is {capability}.",
                        code="not_a_retrieval_step",
                    )
                if capability not in SOURCE_TEXT:
                    message = f"{quote(source)} is {capability}, whose output has no text to trace to."
                    raise InvalidError(message, code="type_mismatch")


def _path(text: Json) -> Path | None:
    """None for a malformed path, which the check of the criterion's keys reports."""
    with suppress(InvalidError):
        return parse_path(text) if isinstance(text, str) else None
    return None
