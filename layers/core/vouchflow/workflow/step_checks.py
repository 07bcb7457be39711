"""Checks one step against its capability and the steps before it."""

from collections.abc import Mapping

from msgspec.structs import replace
from pydantic_core import ErrorDetails

from vouchflow.base import limits
from vouchflow.sdk.capabilities import CAPABILITIES
from vouchflow.workflow.criteria_checks import CriteriaCheck
from vouchflow.workflow.definition import APPROVAL, CONTRACTS
from vouchflow.workflow.drafts import DraftStep
from vouchflow.workflow.fields import check_fields
from vouchflow.workflow.notes import Notes
from vouchflow.workflow.outputs import call_output, step_output
from vouchflow.workflow.schema_checks import SchemaCheck
from vouchflow.workflow.schema_shapes import both, model_shape, schema_shape
from vouchflow.workflow.scopes import Scope
from vouchflow.workflow.shapes import ANY, LIST, Shape, mismatch
from vouchflow.workflow.template_checks import TemplateCheck, is_template
from vouchflow.workflow.wording import join, quote, sentence, suggest

_MODELS = [name for name, capability in CAPABILITIES.items() if capability.is_model]
_NOT_ON_APPROVALS = {
    "continueOnError": "a rejection must stop the steps that depend on it",
    "forEach": "ask once, and show the whole list in its data",
    "cacheSeconds": "a decision is never reused",
    "provider": "a person answers it",
    "timeoutMs": "use expiresInSeconds in its input",
    "verification": "its output is a person's decision",
}


class StepCheck:
    def __init__(self, step: DraftStep, schemas: SchemaCheck, notes: Notes) -> None:
        self._step = step
        self._schemas = schemas
        self._notes = notes

    def run(self, scope: Scope, steps: Mapping[str, DraftStep]) -> Shape:
        """Gives the shape of the step's output."""
        step = self._step
        criteria = CriteriaCheck(step, steps, self._notes)
        self._check_options()
        criteria.check_when(scope)
        if step.has_for_each:
            scope = replace(scope, item=self._check_for_each(scope))
        templates = self._check_input(scope)
        output = call_output(step, templates.gives.get(step.at("input", "documents")))
        declared = self._check_output_schema(output)
        criteria.check_verification(scope, declared)
        # A verification that is not required promises later steps nothing.
        return step_output(step, output if step.verification.get("required") is False else declared)

    def _check_options(self) -> None:
        step, notes = self._step, self._notes
        if step.capability is not None and step.capability not in CONTRACTS:
            message = f"There is no capability {quote(step.capability)}.{suggest(step.capability, CONTRACTS)}"
            notes.error(step.at("capability"), "unknown_capability", message)
        if step.capability == APPROVAL:
            for key, reason in _NOT_ON_APPROVALS.items():
                if step.data.get(key) is not None and step.data[key] is not False:
                    notes.error(step.at(key), "not_allowed", f"An approval cannot have {key}: {reason}.")
        elif (
            step.verification.get("repair")
            and step.capability in CONTRACTS
            and step.capability not in _MODELS
        ):
            message = (
                f"Only a model can repair its answer ({join(_MODELS, 'or')}), and this is {step.capability}."
            )
            notes.error(step.at("verification", "repair"), "not_allowed", message)
        if "itemParallelism" in step.data and not step.has_for_each:
            notes.warn(
                step.at("itemParallelism"), "no_effect", "itemParallelism does nothing without forEach."
            )
        checks = (
            step.verification.get("schema"),
            step.verification.get("criteria"),
            step.input.get("schema"),
        )
        if isinstance(step.data.get("verification"), dict) and not any(checks):
            message = "This verification has no schema and no criteria, so it checks nothing."
            notes.warn(step.at("verification"), "no_effect", message)

    def _check_for_each(self, scope: Scope) -> Shape:
        """Gives the shape of an element."""
        source, at = self._step.data.get("forEach"), self._step.at("forEach")
        if isinstance(source, str) and not is_template(source):
            message = 'forEach is a template that gives a list, such as "{{steps.find.output.results}}".'
            self._notes.error(at, "type_mismatch", message)
        elif isinstance(source, list) and len(source) > limits.ELEMENTS_PER_STEP:
            message = f"forEach is over the limit of {limits.ELEMENTS_PER_STEP} elements."
            self._notes.error(at, "limit_exceeded", message)
        templates = TemplateCheck(scope, self._notes)
        templates.check(source, LIST, at)
        return templates.gives.get(at, ANY).at(0)

    def _check_input(self, scope: Scope) -> TemplateCheck:
        step, at = self._step, self._step.at("input")
        contract = CONTRACTS.get(step.capability or "")
        wanted = model_shape(contract.input) if contract else ANY
        if contract and isinstance(step.data.get("input", {}), dict):
            check_fields(contract.input, step.input, at, self._notes, _is_left_to_templates)
        if "schema" in wanted.members and isinstance(schema := step.input.get("schema"), dict):
            self._schemas.admit_with_templates(schema, (*at, "schema"))
        templates = TemplateCheck(scope, self._notes)
        templates.check(step.input, wanted, at)
        if step.has_for_each and templates.roots_read.isdisjoint({"item", "index"}):
            message = "The input reads neither {{item}} nor {{index}}, so every element makes the same call."
            self._notes.warn(step.at("forEach"), "no_effect", message)
        return templates

    def _check_output_schema(self, output: Shape) -> Shape:
        schema, at = self._step.verification.get("schema"), self._step.at("verification", "schema")
        if not isinstance(schema, dict) or not self._schemas.admit(schema, at):
            return output
        declared = schema_shape(schema)
        if reason := mismatch(output, declared, depth=1):
            message = f"This schema is checked against the step's whole output, which {reason}"
            self._notes.error(at, "type_mismatch", sentence(message))
            return output
        return both(output, declared)


def _is_left_to_templates(error: ErrorDetails) -> bool:
    return error["type"] != "extra_forbidden" and is_template(error["input"])
