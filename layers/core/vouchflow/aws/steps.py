"""What a capability's function does: one plain step, or the next elements of one lane of a `forEach`."""

import time

from vouchflow.aws.function import Function
from vouchflow.aws.leases import Guard
from vouchflow.base.jsondata import JsonObject

# Quick elements share an invocation, which saves two state transitions each and keeps a throttled
# account moving. After this long, the function's 15 minutes could no longer hold the slowest element.
LANE_SECONDS = 15


async def run(function: Function, event: JsonObject) -> JsonObject:
    until = time.time() + LANE_SECONDS
    runtime = await function.runtime()
    execution_id, step_id = event["executionId"], event["stepId"]
    guard = Guard(function.table, runtime.engine, execution_id)
    if "lane" not in event:
        await runtime.runner.run_step(execution_id, step_id, guard)
        return {}
    return {"hasMore": await runtime.lanes.run_lane(execution_id, step_id, event["lane"], guard, until)}
