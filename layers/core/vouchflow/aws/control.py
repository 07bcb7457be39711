"""The state machine's tasks that call no provider. Answers hold ids, since a state is limited to 256 KiB."""

import logging

from vouchflow.aws.dispatcher import CAUSE_CHARACTERS, after_any_run, describe_end, runner_key
from vouchflow.aws.function import Function
from vouchflow.base import jsondata, limits
from vouchflow.base.errors import ConflictError, InvalidError, UnavailableError, VouchflowError
from vouchflow.base.ids import is_id
from vouchflow.base.jsondata import Json, JsonObject
from vouchflow.storage.ports import Put
from vouchflow.workflow.plan import PlannedStep

logger = logging.getLogger(__name__)

_GROUP_SIZE = 25
# Escaping can triple the size of JSON on its way out of a function.
_INLINE_OUTPUT_BYTES = 64 * limits.KIB
# Step Functions adds the last when another state machine starts this one.
_START_KEYS = {"workflowId", "input", "AWS_STEP_FUNCTIONS_STARTED_BY_EXECUTION_ID"}


async def run(function: Function, event: JsonObject) -> JsonObject:
    if event["action"] == "begin":
        return await _begin(function, event["request"], event["runner"])
    if event["action"] == "finish":
        return event["refusal"] or await _finish(function, event["executionId"], event["runner"])

    runtime = await function.runtime()
    execution_id, step_id = event["executionId"], event["stepId"]
    match event["action"]:
        case "askApproval":
            await runtime.runner.run_step(execution_id, step_id)
        case "fanOut":
            name = function.resources.capability_function(event["capability"])
            shared = {"executionId": execution_id, "stepId": step_id, "function": name}
            lanes = await runtime.lanes.fan_out(execution_id, step_id)
            return {"lanes": [{**shared, "lane": lane} for lane in range(lanes)]}
        case "gather":
            await runtime.lanes.gather(execution_id, step_id)
        case "recordCrash":
            function.meter.count("FunctionFailures")
            if "lane" in event:
                return {"hasMore": await runtime.lanes.record_crash(execution_id, step_id, event["lane"])}
            await runtime.runner.record_crash(execution_id, step_id)
        case unknown:
            raise ValueError(f"There is no action {unknown!r}.")
    return {}


async def _begin(function: Function, request: Json, runner: str) -> JsonObject:
    try:
        execution_id = await _bind(function, request, runner)
    except UnavailableError:
        raise
    except VouchflowError as error:
        logger.warning(
            "A start on the state machine was refused", extra={"code": error.code, "runner": runner}
        )
        faults = f" {jsondata.encode(error.details).decode()}" if error.details else ""
        refusal = _failed(error.code, f"{error.message}{faults}"[:CAUSE_CHARACTERS])
        return {"executionId": None, "refusal": refusal, "groups": []}

    engine = (await function.runtime()).engine
    state = await engine.state(execution_id)
    # Nothing would release the steps of an execution that was cancelled before this run began.
    steps = (await engine.plan(state)).steps if state and not state.has_ended else ()
    iterations = [_iteration(execution_id, step) for step in steps]
    groups = [{"steps": iterations[at : at + _GROUP_SIZE]} for at in range(0, len(iterations), _GROUP_SIZE)]
    return {"executionId": execution_id, "refusal": None, "groups": groups}


async def _bind(function: Function, request: Json, runner: str) -> str:
    """The execution that this run is for: one that the service stored, or a new one."""
    request = request if isinstance(request, dict) else {}
    if is_id(request.get("executionId"), "exe"):
        execution_id: str = request["executionId"]
        if not await (await function.runtime()).engine.is_runner(execution_id, runner):
            raise ConflictError(
                f"{execution_id} does not belong to this run, and cannot be replayed. To run it again, "
                f"reusing the steps that succeeded, run `vouchflow executions resume {execution_id}`.",
                code="replay_refused",
            )
        return execution_id

    values = request.get("input", {})
    if not (
        isinstance(request.get("workflowId"), str)
        and isinstance(values, dict)
        and request.keys() <= _START_KEYS
    ):
        raise InvalidError('The input must be {"workflowId": "...", "input": {...}}, with no other key.')
    jsondata.check(request, "The input")
    executions = (await function.service()).executions
    execution_id = await executions.start_from_state_machine(request["workflowId"], values, runner)
    await function.table.write([Put(runner_key(runner), execution_id.encode(), expires_at=after_any_run())])
    return execution_id


def _iteration(execution_id: str, step: PlannedStep) -> JsonObject:
    return {
        "executionId": execution_id,
        "stepId": step.id,
        "capability": step.definition.capability,
        "route": "forEach" if step.for_each else step.definition.capability,
        "turnExpiresAt": str(after_any_run()),
    }


async def _finish(function: Function, execution_id: str, runner: str) -> JsonObject:
    runtime = await function.runtime()
    state = await runtime.engine.state(execution_id)
    if state and not state.has_ended:
        # Every iteration is over, so nothing is left that could end it.
        await runtime.engine.runner_ended(execution_id, runner, "lost")
        state = await runtime.engine.state(execution_id)
    if state is None:
        return _failed("not_found", f"The workflow of {execution_id} has been deleted.")
    if state.status != "succeeded":
        failure = describe_end(state)
        return _failed(failure.code, failure.message)
    outcome = {"executionId": execution_id, "status": state.status}
    body = await runtime.engine.output(state)
    if body and body.size > _INLINE_OUTPUT_BYTES:
        return {**outcome, "outputUrl": f"/api/v1/executions/{execution_id}/output"}
    return {**outcome, "output": await runtime.store.bodies.load(body)}


def _failed(code: str, message: str) -> JsonObject:
    return {"status": "failed", "error": {"code": code, "message": message}}
