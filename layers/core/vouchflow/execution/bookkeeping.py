"""The writes that go with a change of state. They share its commit, so none can be lost or made twice."""

from vouchflow.base import jsondata, limits
from vouchflow.base.errors import InvalidError, LimitError
from vouchflow.base.model import Failure
from vouchflow.execution import webhooks
from vouchflow.execution.results import Result
from vouchflow.execution.scheduler import outstanding_turns
from vouchflow.execution.scope import Scopes
from vouchflow.storage import executions, rollups
from vouchflow.storage.executions import Load
from vouchflow.storage.ports import Put, Row, Write
from vouchflow.storage.records import version_of
from vouchflow.storage.state import ExecutionState
from vouchflow.storage.store import Store
from vouchflow.workflow.plan import Plan


def read_load(row: Row | None) -> Load:
    return Load.decode(row) if row else Load()


def for_status(before: ExecutionState | None, after: ExecutionState, load_row: Row | None) -> list[Write]:
    """Move it between lists, and take or give up its slot or its place in the queue."""
    load = read_load(load_row)
    was = before.status if before else None
    counted = Load(
        running=load.running + (after.status == "running") - (was == "running"),
        queued=load.queued + (after.status == "queued") - (was == "queued"),
    )
    writes = executions.relisting(before, after)
    writes.append(Put(executions.LOAD_KEY, counted.encode(), expect=version_of(load_row)))
    if before is None or after.has_ended:
        event = after.status if before else "started"
        writes.append(
            rollups.counting(after.finished_at or after.created_at, f"user:{after.owner}", {event: 1})
        )
    return writes


def for_approvals(store: Store, before: ExecutionState, after: ExecutionState) -> list[Write]:
    asked, open_before = after.approvals_expire_at.items(), before.approvals_expire_at.items()
    agenda = store.expiring_approvals
    return [
        *(agenda.add(f"{after.id}:{step}", due_at) for step, due_at in asked - open_before),
        *(agenda.remove(f"{after.id}:{step}", due_at) for step, due_at in open_before - asked),
    ]


def needs_closing(plan: Plan, state: ExecutionState) -> bool:
    """Whether the runner of an ended execution may still be waiting or working, until it is told."""
    return state.was_stopped or bool(outstanding_turns(plan, state))


async def for_ending(
    store: Store, scopes: Scopes, plan: Plan, after: ExecutionState, unstored: Result | None
) -> list[Write]:
    """Store the output, or fail `after` if it cannot be rendered; and note who must be told."""
    writes: list[Write] = []
    if after.status == "succeeded":
        try:
            writes.append(await _output(store, scopes, plan, after, unstored))
        except (InvalidError, LimitError) as error:
            after.status = "failed"
            after.error = Failure(code=error.code, message=f"The workflow's output failed: {error.message}")
    if needs_closing(plan, after):
        writes.append(store.unclosed_executions.add(after.id))
    return writes + await webhooks.announcing(store, after, f"execution.{after.status}")


async def _output(
    store: Store, scopes: Scopes, plan: Plan, state: ExecutionState, unstored: Result | None
) -> Put:
    template = plan.output
    scope, _, _ = await scopes.load(
        plan, state, template.reads_steps, template.reads_input, unstored=unstored
    )
    output = template.render(scope, limit=limits.EXECUTION_OUTPUT_BYTES)
    data = jsondata.encode_within(output, "It", limits.EXECUTION_OUTPUT_BYTES)
    body = await store.bodies.store(executions.folder(state.id), data)
    return Put(executions.output_key(state.id), body.encode())
