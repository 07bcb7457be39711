"""The `Dispatcher` port on Step Functions.

A step's iteration of the state machine stores its task token on the step's turn, unless that is already
released. Releasing marks the turn, and answers the token if one is there. Each is a write to one item,
so whichever comes second sees the other, and no wake-up is lost.
"""

import asyncio
import json
import logging
import time
from collections.abc import Sequence

from vouchflow.aws import items
from vouchflow.aws.clients import AwsError, Clients, ignoring
from vouchflow.aws.resources import Resources
from vouchflow.base.model import Failure
from vouchflow.execution.ports import Chore, RunnerStatus, Turn
from vouchflow.storage.ports import Key
from vouchflow.storage.state import ExecutionState
from vouchflow.workflow.plan import Plan

logger = logging.getLogger(__name__)

CAUSE_CHARACTERS = 4000
_RUNNER_STATUSES: dict[str, RunnerStatus] = {"RUNNING": "alive", "ABORTED": "stopped"}
_DAY_SECONDS = 24 * 3600


def runner_key(runner: str) -> Key:
    """The row that gives the execution of a run that was started on the state machine, under any name."""
    return Key(f"runner:{runner}", "execution")


def after_any_run() -> int:
    """A time that no run of the state machine started by now can reach: they last a year at most."""
    return int(time.time()) + 370 * _DAY_SECONDS


def describe_end(state: ExecutionState) -> Failure:
    """Why an execution did not succeed, as the state machine's error and cause."""
    failure = state.error or Failure(code=state.status, message=f"The execution was {state.status}.")
    advice = f"To go on from here, run `vouchflow executions resume {state.id}`. A redrive does not."
    return Failure(code=failure.code, message=f"{failure.message[:CAUSE_CHARACTERS]} {advice}")


class StepFunctionsDispatcher:
    def __init__(self, clients: Clients, resources: Resources) -> None:
        self._clients = clients
        self._resources = resources

    def new_runner(self, execution_id: str) -> str:
        return f"{self._resources.state_machine.replace(':stateMachine:', ':execution:')}:{execution_id}"

    async def start(self, state: ExecutionState) -> None:
        # Its run came first. If the sweep cannot find that yet, it is only because reads lag behind.
        if state.trigger == "step_functions":
            return
        with ignoring("ExecutionAlreadyExists"):
            await self._clients.call(
                "stepfunctions",
                "start_execution",
                stateMachineArn=self._resources.state_machine,
                name=state.id,
                input=json.dumps({"executionId": state.id}),
            )

    async def release(self, plan: Plan, state: ExecutionState, turns: Sequence[Turn], is_new: bool) -> None:
        # Lambda freezes whatever is still in flight, so every release ends before a failure is raised.
        outcomes = await asyncio.gather(
            *(self._release(state, turn) for turn in turns), return_exceptions=True
        )
        for outcome in outcomes:
            if outcome is not None:
                raise outcome

    async def stop(self, state: ExecutionState) -> None:
        """After a timeout the functions drop their calls by themselves, and the run goes on to fail."""
        if state.runner and state.status != "failed":
            await self.abort(state.runner, describe_end(state))

    async def abort(self, runner: str, why: Failure) -> None:
        with ignoring("ExecutionDoesNotExist"):
            await self._clients.call(
                "stepfunctions", "stop_execution", executionArn=runner, error=why.code, cause=why.message
            )

    async def runner_status(self, state: ExecutionState) -> RunnerStatus:
        with ignoring("ExecutionDoesNotExist"):
            reply = await self._clients.call("stepfunctions", "describe_execution", executionArn=state.runner)
            return _RUNNER_STATUSES.get(reply["status"], "lost")
        return "not_started"

    async def defer(self, chore: Chore) -> None:
        try:
            await self._clients.call(
                "lambda",
                "invoke",
                FunctionName=self._resources.events_function,
                InvocationType="Event",
                Payload=json.dumps({"chore": chore}),
            )
        except AwsError:
            logger.warning("A chore is left to the sweep", extra={"chore": chore}, exc_info=True)

    async def _release(self, state: ExecutionState, turn: Turn) -> None:
        reply = await self._clients.call(
            "dynamodb",
            "update_item",
            TableName=self._resources.table,
            Key=items.key_item(Key(f"turns:{state.id}", f"{turn.kind}:{turn.step_id}")),
            UpdateExpression="SET released = :released, expiresAt = :expiresAt",
            ExpressionAttributeValues={
                ":released": {"BOOL": True},
                # Its iteration reads it within minutes. For one that starts late, the sweep releases it again.
                ":expiresAt": items.number(int(time.time()) + _DAY_SECONDS),
            },
            ReturnValues="ALL_NEW",
        )
        if token := reply["Attributes"].get("taskToken"):
            # These mean that the token was answered before, or that its run was stopped.
            with ignoring("TaskTimedOut", "TaskDoesNotExist"):
                await self._clients.call(
                    "stepfunctions", "send_task_success", taskToken=token["S"], output="{}"
                )
