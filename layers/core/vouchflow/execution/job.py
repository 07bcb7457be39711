"""What the worker is given to do."""

import time
from typing import Self

from msgspec import Struct, field
from msgspec.structs import replace

from vouchflow.base import jsondata, limits
from vouchflow.base.jsondata import Json, JsonObject
from vouchflow.execution.results import Result, Unit
from vouchflow.storage.executions import Request
from vouchflow.storage.state import ExecutionState
from vouchflow.workflow.plan import Plan, PlannedStep


class Job(Struct):
    """A unit of work, with all that it reads. `progress` is what an earlier delivery stored of it."""

    state: ExecutionState
    plan: Plan
    step: PlannedStep
    unit: Unit
    scope: JsonObject
    request: Request
    progress: Result | None
    confirmed_at: float = field(default_factory=time.monotonic)
    """When the execution was last seen to be running."""

    def for_element(self, index: int, item: Json) -> Self:
        scope = self.scope | {"item": item, "index": index}
        return replace(
            self, unit=Unit(self.step.id, index), scope=scope, progress=None, confirmed_at=time.monotonic()
        )

    def render_input(self) -> tuple[JsonObject, bytes]:
        rendered = self.step.input.render(self.scope)
        return rendered, jsondata.encode_within(rendered, "The step's rendered input", limits.CALL_BYTES)
