"""Loads what templates and conditions can read, and no more than they do read."""

from collections.abc import Collection

from vouchflow.base.errors import NotFoundError
from vouchflow.base.jsondata import JsonObject
from vouchflow.execution.recent import Recent
from vouchflow.execution.results import Result
from vouchflow.storage.bodies import Bodies
from vouchflow.storage.executions import Request
from vouchflow.storage.state import ExecutionState
from vouchflow.workflow.plan import Plan


class Scopes:
    def __init__(self, bodies: Bodies, recent: Recent) -> None:
        self._bodies = bodies
        self._recent = recent

    async def load(
        self,
        plan: Plan,
        state: ExecutionState,
        steps: Collection[str],
        with_input: bool,
        *,
        progress_of: str | None = None,
        unstored: Result | None = None,
    ) -> tuple[JsonObject, Request, Result | None]:
        """The scope, the request, and what an earlier delivery stored of the step `progress_of`.

        `unstored` is a result that will be written together with `state`.
        """
        seen: JsonObject = {}
        wanted = [progress_of] if progress_of else []
        for step_id in steps:
            status = state.steps[plan.by_id[step_id].position]
            seen[step_id] = {"status": status}
            # Only a step that succeeded has an output here, so an answer that failed its checks goes no further.
            if status == "succeeded" and not (unstored and unstored.step_id == step_id):
                wanted.append(step_id)
        request, results = await self._recent.read(state.id, wanted)
        if request is None:
            raise NotFoundError("The execution has been deleted.")
        progress = results.pop(progress_of, None) if progress_of else None
        if unstored and unstored.status == "succeeded" and unstored.step_id in seen:
            results[unstored.step_id] = unstored

        bodies = [result.output for result in results.values()]
        *outputs, values = await self._bodies.load_all([*bodies, request.input if with_input else None])
        for step_id, output in zip(results, outputs, strict=True):
            seen[step_id]["output"] = output
        scope = {"steps": seen, "execution": {"id": state.id, "date": request.date}}
        if with_input:
            scope["input"] = values
        return scope, request, progress
