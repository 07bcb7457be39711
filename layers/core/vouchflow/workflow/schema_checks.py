"""Checks the JSON Schemas in a definition."""

from vouchflow.base.jsondata import Json, JsonObject
from vouchflow.verification.schema import Schema, compile_schema
from vouchflow.verification.schemas.work import ADMISSION_UNITS, Meter
from vouchflow.workflow.drafts import defaults_of
from vouchflow.workflow.locations import Location, parse_location
from vouchflow.workflow.notes import Notes
from vouchflow.workflow.schema_shapes import both, schema_shape
from vouchflow.workflow.shapes import OBJECT, Shape
from vouchflow.workflow.template_checks import is_template


class SchemaCheck:
    def __init__(self, notes: Notes) -> None:
        self._notes = notes
        # One for all, since a definition can hold a hundred schemas.
        self._meter = Meter(ADMISSION_UNITS)

    def admit(self, schema: JsonObject, at: Location) -> Schema | None:
        if self._meter.spent <= self._meter.allowed:
            with self._notes.catching(at):
                return compile_schema(schema, meter=self._meter)
        return None

    def admit_with_templates(self, schema: JsonObject, at: Location) -> None:
        """The parts that templates give are checked when the step runs."""
        self.admit(_without_templates(schema), at)

    def input_shape(self, schema: Json) -> Shape:
        if not isinstance(schema, dict):
            return OBJECT
        at = ("inputSchema",)
        if compiled := self.admit(schema, at):
            with self._notes.catching(at):
                self._check_defaults(schema, compiled)
        shape = schema_shape(schema)
        if "object" not in shape.kinds:
            message = f"An execution's input is an object, but this schema asks for {shape.describe()}."
            self._notes.error((*at, "type"), "invalid_schema", message)
        return both(OBJECT, shape)

    def _check_defaults(self, schema: JsonObject, compiled: Schema) -> None:
        defaults = defaults_of(schema)
        for violation in compiled.violations(defaults, self._meter) if defaults else ():
            for name in map(str, parse_location(violation.path)[:1]):
                message = f"The default does not fit its own schema: {violation.message}."
                if name in defaults:
                    self._notes.warn(
                        ("inputSchema", "properties", name, "default"), "invalid_default", message
                    )


def _without_templates(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _without_templates(member) for key, member in value.items() if not _is_open(member)}
    return [_without_templates(member) for member in value] if isinstance(value, list) else value


def _is_open(value: Json) -> bool:
    return any(map(is_template, value)) if isinstance(value, list) else is_template(value)
