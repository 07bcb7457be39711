"""What happens with no caller: schedule ticks, the state machine's status events, the sweep and chores."""

from datetime import UTC, datetime

from vouchflow.aws.dispatcher import runner_key
from vouchflow.aws.function import Function
from vouchflow.aws.timers import SCHEDULED_TIME
from vouchflow.base.ids import is_id
from vouchflow.base.jsondata import JsonObject
from vouchflow.base.model import Failure

_REDRIVE_REFUSED = Failure(
    code="redrive_refused",
    message="An execution that has ended cannot be redriven. To run it again, reusing the steps that "
    "succeeded, run `vouchflow executions resume` with its id.",
)


async def run(function: Function, event: JsonObject) -> None:
    service = await function.service()
    match event:
        case {"scheduleId": str(schedule_id), "scheduledAt": str(time)}:
            await service.schedules.tick(schedule_id, _read_time(time))
        case {"detail": {"executionArn": str(runner), "status": "RUNNING"}}:
            # The rule passes only redriven runs. One would wait for ever for turns that nobody releases.
            await function.dispatcher.abort(runner, _REDRIVE_REFUSED)
        case {"detail": {"executionArn": str(runner), "status": str(status)}}:
            row = await function.table.get(runner_key(runner))
            execution_id = row.body.decode() if row else runner.rpartition(":")[2]
            if is_id(execution_id, "exe"):
                await service.engine.runner_ended(
                    execution_id, runner, "stopped" if status == "ABORTED" else "lost"
                )
        case {"chore": "webhooks" | "purge" as chore}:
            await service.sweep.do(chore)
        case {"sweep": True}:
            await service.sweep.run()
            function.meter.count("Sweeps")
        case _:
            raise ValueError(f"No event has the keys {sorted(event)}.")


def _read_time(text: str) -> datetime:
    """A schedule's input that is sent as it stands, say from Lambda's console, is a tick for this minute."""
    if text == SCHEDULED_TIME:
        return datetime.now(UTC).replace(second=0, microsecond=0)
    return datetime.fromisoformat(text)
