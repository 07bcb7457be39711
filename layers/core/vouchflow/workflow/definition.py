"""The shape of a workflow definition. The field descriptions reach editors through `definition_schema`."""

from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

from pydantic import BaseModel, Field

from vouchflow.base import limits
from vouchflow.base.jsondata import Json, JsonObject
from vouchflow.base.model import Model
from vouchflow.sdk.capabilities import CAPABILITIES
from vouchflow.verification.base_criterion import Written
from vouchflow.verification.criteria import MOST_CRITERIA, Criterion, VerificationSpec

APPROVAL = "human.approve"
STEP_ID = r"^[A-Za-z][A-Za-z0-9_-]*$"

_DAY_SECONDS = 24 * 60 * 60


class StepDefinition(Written):
    id: str = Field(pattern=STEP_ID, max_length=64, description="A letter, then letters, digits, _ or -.")
    capability: str = Field(description="What the step does.")
    input: JsonObject = Field({}, description="The capability's input. Any string may hold {{templates}}.")
    depends_on: list[str] = Field([], description="The steps that must end before this one starts.")
    provider: str | None = Field(
        None,
        min_length=1,
        max_length=63,
        description="Pins one provider instance, within what routing allows.",
    )
    timeout_ms: int = Field(
        limits.STEP_TIMEOUT_MS,
        ge=1,
        le=limits.STEP_TIMEOUT_MS,
        description="For the step (with forEach, each element), retries and repairs included.",
    )
    continue_on_error: bool = Field(
        False, description="Its failure does not fail the execution, and its dependents run."
    )
    verification: VerificationSpec | None = Field(None, description="Checks of the step's output.")
    when: list[Criterion] = Field(
        [],
        max_length=MOST_CRITERIA,
        description="Criteria whose paths start at input or steps. Unless all hold, the step is skipped.",
    )
    for_each: str | list[Json] | None = Field(
        None, description="A template that gives a list. The step runs once per element, as {{item}}."
    )
    item_parallelism: int = Field(4, ge=1, le=limits.PARALLELISM, description="Elements running at once.")
    cache_seconds: int | None = Field(
        None,
        ge=0,
        le=365 * _DAY_SECONDS,
        description="Reuse the owner's earlier successful result of the same call for this long.",
    )


class Definition(Written):
    name: str = Field(pattern=r"^[^\x00-\x1f\x7f]*[^\s\x00-\x1f\x7f][^\x00-\x1f\x7f]*$", max_length=200)
    description: str | None = Field(None, max_length=4000)
    input_schema: JsonObject | None = Field(
        None, description="JSON Schema for the execution's input. Top-level defaults fill absent keys."
    )
    steps: list[StepDefinition] = Field(min_length=1, max_length=limits.STEPS, description="In any order.")
    output: Json = Field(
        None, description="A template. By default, the outputs of the steps that nothing depends on, by id."
    )
    max_parallelism: int = Field(8, ge=1, le=limits.PARALLELISM, description="Steps running at once.")
    timeout_ms: int = Field(
        30 * 60 * 1000,
        ge=1,
        le=7 * _DAY_SECONDS * 1000,
        description="For the whole execution. Time queued or waiting for a person does not count.",
    )
    budget_usd: float | None = Field(None, ge=0, description="A hard cap on estimated provider spend.")


class ApprovalInput(Written):
    message: str = Field(min_length=1, description="What the person is asked.")
    data: Json = Field(None, description="Shown beside the message.")
    expires_in_seconds: int = Field(7 * _DAY_SECONDS, ge=1, le=90 * _DAY_SECONDS)


class ApprovalOutput(Model):
    approved: bool
    by: str
    comment: str | None = None
    at: datetime


class Contract(NamedTuple):
    input: type[BaseModel]
    output: type[BaseModel]


CONTRACTS: Mapping[str, Contract] = {
    **{name: Contract(capability.input, capability.output) for name, capability in CAPABILITIES.items()},
    APPROVAL: Contract(ApprovalInput, ApprovalOutput),
}


def definition_schema() -> JsonObject:
    """The definition as JSON Schema, for editors."""
    schema = Definition.model_json_schema()
    schema["$defs"]["StepDefinition"]["properties"]["capability"]["enum"] = list(CONTRACTS)
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **schema,
        "title": "Vouchflow workflow",
    }
