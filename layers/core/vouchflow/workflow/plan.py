"""A valid definition, compiled to run."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from vouchflow.base import jsondata, limits
from vouchflow.base.errors import InvalidError
from vouchflow.base.jsondata import Json, JsonObject
from vouchflow.verification.paths import parse_path
from vouchflow.workflow.definition import APPROVAL, Definition, StepDefinition
from vouchflow.workflow.drafts import defaults_of
from vouchflow.workflow.graph import topological_order
from vouchflow.workflow.problems import Problem
from vouchflow.workflow.templates import Template, steps_read
from vouchflow.workflow.wording import describe

if TYPE_CHECKING:
    from vouchflow.verification.schema import Schema


@dataclass(frozen=True, slots=True)
class PlannedStep:
    """`position` and `dependencies` are places in `Plan.steps`.

    `reads_steps` and `reads_input` say what must be loaded to decide on, run and verify the step.
    """

    id: str
    position: int
    definition: StepDefinition
    dependencies: tuple[int, ...]
    input: Template
    for_each: Template | None
    is_approval: bool
    reads_steps: frozenset[str]
    reads_input: bool


class Plan:
    """`data` must have passed validation. `steps` is in topological order, with ties in the order written."""

    def __init__(self, data: JsonObject) -> None:
        self.definition = Definition.model_validate(data)
        written = {step.id: step for step in self.definition.steps}
        order = topological_order({step.id: step.depends_on for step in written.values()})
        positions = {step_id: position for position, step_id in enumerate(order)}
        self.steps = tuple(_plan_step(written[step_id], positions) for step_id in order)
        self.by_id = {step.id: step for step in self.steps}
        self.dependents: list[list[int]] = [[] for _ in self.steps]
        for step in self.steps:
            for dependency in step.dependencies:
                self.dependents[dependency].append(step.position)
        self.uses = uses_of(self.definition)
        self._defaults = defaults_of(self.definition.input_schema)
        output = self.definition.output
        self.output = Template(_default_output(self.definition.steps) if output is None else output)

    def prepare_input(self, value: Json) -> JsonObject:
        """The execution's input with its defaults filled in, checked against `inputSchema`."""
        if value is None:
            value = {}
        if not isinstance(value, dict):
            raise _bad_input([("input", f"must be an object, not {describe(value)}")])
        jsondata.check(value, "The input")
        limits.check_size("The input", len(jsondata.encode(value)), limits.DOCUMENT_BYTES)
        if self.definition.input_schema is None:
            return value
        filled = value | {name: default for name, default in self._defaults.items() if name not in value}
        if violations := self._input_schema.violations(filled):
            raise _bad_input([(_under_input(each.path), each.message) for each in violations])
        return filled

    @cached_property
    def _input_schema(self) -> "Schema":
        # Only the process that starts an execution needs it, and it is slow to import.
        from vouchflow.verification.schema import compile_schema

        return compile_schema(self.definition.input_schema, already_validated=True)


def uses_of(definition: Definition) -> list[tuple[str, str | None]]:
    """Each capability with the provider that is pinned for it, research tools included."""
    uses: dict[tuple[str, str | None], None] = {}
    for step in definition.steps:
        uses[step.capability, step.provider] = None
        tools = step.input.get("tools") if step.capability == "llm.extract" else None
        if isinstance(tools, list):
            uses.update({(tool, None): None for tool in ("web.search", "web.extract") if tool in tools})
    return list(uses)


def _plan_step(step: StepDefinition, positions: dict[str, int]) -> PlannedStep:
    template = Template(step.input)
    for_each = None if step.for_each is None else Template(step.for_each)
    paths = [parse_path(criterion.path) for criterion in step.when]
    source_steps: set[str] = set()
    if step.verification:
        paths += map(parse_path, step.verification.source_paths)
        source_steps.update(step.verification.source_steps)
    templates = [template, for_each] if for_each else [template]
    return PlannedStep(
        id=step.id,
        position=positions[step.id],
        definition=step,
        dependencies=tuple(sorted({positions[dependency] for dependency in step.depends_on})),
        input=template,
        for_each=for_each,
        is_approval=step.capability == APPROVAL,
        reads_steps=steps_read(paths).union(source_steps, *(each.reads_steps for each in templates)),
        reads_input=any(each.reads_input for each in templates) or any(path[0] == "input" for path in paths),
    )


def _default_output(steps: list[StepDefinition]) -> JsonObject:
    needed = {dependency for step in steps for dependency in step.depends_on}
    return {step.id: "{{steps." + step.id + ".output ?? null}}" for step in steps if step.id not in needed}


def _under_input(path: str) -> str:
    return f"input.{path}" if path and not path.startswith("[") else f"input{path}"


def _bad_input(faults: list[tuple[str, str]]) -> InvalidError:
    named = "; ".join(f"{path}: {message.rstrip('.')}" for path, message in faults[:3])
    more = f"; and {len(faults) - 3} more" if len(faults) > 3 else ""
    return InvalidError(
        f"The input does not fit the workflow ({named}{more}).",
        details=[
            Problem(path=path, code="invalid_input", message=text).model_dump() for path, text in faults
        ],
    )
