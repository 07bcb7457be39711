"""Loads what templates and conditions can read, and no more than they do read."""

from collections.abc import Collection
from typing import NamedTuple

from vouchflow.base.errors import NotFoundError
from vouchflow.base.jsondata import JsonObject
from vouchflow.execution.results import Result, result_key
from vouchflow.storage.executions import Request, request_key
from vouchflow.storage.state import ExecutionState
from vouchflow.storage.store import Store
from vouchflow.workflow.plan import Plan


class Surroundings(NamedTuple):
    """`progress` is what an earlier delivery stored of the step itself."""

    scope: JsonObject
    request: Request
    progress: Result | None


async def load_surroundings(
    store: Store,
    plan: Plan,
    state: ExecutionState,
    *,
    steps: Collection[str],
    with_input: bool,
    progress_of: str | None = None,
    unstored: Result | None = None,
) -> Surroundings:
    """Read it all in one request. `unstored` is a result that will be written together with `state`."""
    statuses = {step_id: state.steps[plan.by_id[step_id].position] for step_id in steps}
    # Only a step that succeeded has an output here, so an answer that failed its checks goes no further.
    wanted = [step_id for step_id, status in statuses.items() if status == "succeeded"]
    keys = [result_key(state.id, step_id) for step_id in ([*wanted, progress_of] if progress_of else wanted)]
    rows = await store.table.get_many([request_key(state.id), *keys])
    if (request_row := rows.pop(request_key(state.id), None)) is None:
        raise NotFoundError("The execution has been deleted.")
    request = Request.decode(request_row)
    results = {result.step_id: result for result in map(Result.decode, rows.values())}
    if unstored:
        results[unstored.step_id] = unstored

    seen: JsonObject = {step_id: {"status": status} for step_id, status in statuses.items()}
    outputs = {step_id: results[step_id].output for step_id in wanted if step_id in results}
    for step_id, output in (await store.bodies.load_all(outputs)).items():
        seen[step_id]["output"] = output
    scope = {"steps": seen, "execution": {"id": state.id, "date": request.date}}
    if with_input:
        scope["input"] = await store.bodies.load(request.input)
    return Surroundings(scope, request, results.get(progress_of) if progress_of else None)
