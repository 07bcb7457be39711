"""Stores what the scheduler decides, by compare-and-swap, and then acts on it."""

import logging
import math
import time
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from functools import partial
from typing import Any, Literal, TypeVar

from vouchflow.base.errors import UnavailableError
from vouchflow.base.model import Failure
from vouchflow.execution import bookkeeping, events
from vouchflow.execution.admissions import Admissions
from vouchflow.execution.plans import Plans
from vouchflow.execution.ports import Dispatcher, Turn
from vouchflow.execution.recent import Recent
from vouchflow.execution.results import Result, storing
from vouchflow.execution.scheduler import advance, outstanding_turns
from vouchflow.execution.scope import Scopes
from vouchflow.execution.watchers import Watchers
from vouchflow.storage import audit, executions
from vouchflow.storage.bodies import Body
from vouchflow.storage.executions import LOAD_KEY, Request
from vouchflow.storage.ports import ABSENT, Put, Write, WriteConflictError
from vouchflow.storage.records import outlast_outage, retry_on_conflict
from vouchflow.storage.state import ExecutionState
from vouchflow.storage.store import Store
from vouchflow.workflow.plan import Plan

_T = TypeVar("_T")
_log = logging.getLogger(__name__)

_RUNNER_ENDINGS = {
    "stopped": events.Stopped("cancelled", Failure(code="cancelled", message="Its runner was stopped.")),
    "lost": events.Stopped(
        "interrupted",
        Failure(code="interrupted", message="Its runner ended before it did. Resume it to go on."),
    ),
}


class LeftToTheSweep:
    """A `with` for what follows a stored change. The change stands, and the sweep makes up for what fails."""

    def __init__(self, failure: str) -> None:
        self._failure = failure

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if isinstance(error, UnavailableError):
            _log.warning(self._failure, extra={"cause": error.message})
            return True
        return False


class Engine:
    def __init__(self, store: Store, dispatcher: Dispatcher, slots: int) -> None:
        self._store = store
        self._table = store.table
        self._dispatcher = dispatcher
        self._slots = slots
        self._admissions = Admissions(store, slots, partial(self.apply, event=events.Admitted()))
        self.plans = Plans(store)
        self.recent = Recent(store.table)
        self.scopes = Scopes(store.bodies, self.recent)
        self.watchers = Watchers(store.executions)

    async def state(self, execution_id: str) -> ExecutionState | None:
        return await self._store.executions.state(execution_id)

    def plan(self, state: ExecutionState) -> Awaitable[Plan]:
        return self.plans.get(state.workflow_id, state.workflow_version)

    async def output(self, state: ExecutionState) -> Body | None:
        return await self._store.executions.output(state.id)

    async def create(self, state: ExecutionState, request: Request, writes: Sequence[Write]) -> None:
        """Store a queued execution, already admitted if a slot is free. It tries once: callers retry a conflict."""
        plan = await self.plan(state)
        load_row = await self._table.peek(LOAD_KEY)
        load = bookkeeping.read_load(load_row)
        turns: list[Turn] = []
        is_next = load.running < self._slots and not load.queued
        if is_next and (admitted := advance(plan, state, events.Admitted(), time.time())):
            state, turns = admitted
        stored = executions.storing(state, over=ABSENT)
        requested = Put(executions.request_key(state.id), request.encode())
        await self._table.write([stored, requested, *bookkeeping.for_status(None, state, load_row), *writes])
        self.recent.note_start(state, stored.body, request, len(requested.body))
        with LeftToTheSweep("An execution was stored, but not started"):
            await self._dispatcher.start(state)
            if turns:
                await self._dispatcher.release(plan, state, turns, is_new=True)
            else:
                await self.admit()

    async def apply(
        self,
        execution_id: str,
        event: events.Event,
        result: Result | None = None,
        writes: Sequence[Write] = (),
    ) -> ExecutionState | None:
        """Store the event's outcome with `result` and `writes`. If it changes nothing, store nothing and give None."""
        if result:
            stored = storing(execution_id, result)
            writes = [*writes, stored]
        change = await retry_on_conflict(partial(self._try, execution_id, event, result, writes))
        if change is None:
            return None
        plan, before, after, turns = change
        if result:
            self.recent.note_result(execution_id, result, len(stored.body))
        self.watchers.tell(after)
        has_just_ended = after.has_ended and not before.has_ended
        with LeftToTheSweep("A change was stored, but not acted on"):
            if turns and not has_just_ended:
                await self._dispatcher.release(plan, after, turns, is_new=True)
            if before.status == "running" and after.status != "running":
                await self.admit()
            if after.has_webhook and (has_just_ended or isinstance(event, events.ApprovalAsked)):
                await self._dispatcher.defer("webhooks")
            # Last, because closing may cancel the very task that runs this.
            if has_just_ended and bookkeeping.needs_closing(plan, after):
                await self.close(after)
        return after

    async def _try(
        self, execution_id: str, event: events.Event, result: Result | None, given: Sequence[Write]
    ) -> tuple[Plan, ExecutionState, ExecutionState, list[Turn]] | None:
        row = await self._table.peek(executions.state_key(execution_id))
        if row is None:
            return None
        before = self.recent.state_in(execution_id, row)
        plan = await self.plan(before)
        advanced = advance(plan, before, event, time.time())
        if advanced is None:
            # `peek` only guesses, so only a durable state can turn an event away.
            durable = await self._store.executions.states([execution_id])
            if durable and advance(plan, durable[0], event, time.time()):
                raise WriteConflictError
            return None
        after, turns = advanced
        if result and result.tally and result.tally.is_mock and not after.is_mock:
            after.has_mock_answer = True
        writes = [*given]
        if after.approvals_expire_at != before.approvals_expire_at:
            writes += bookkeeping.for_approvals(self._store, before, after)
        if after.status != before.status:
            if after.has_ended:
                writes += await bookkeeping.for_ending(self._store, self.scopes, plan, after, result)
            load_row = await self._table.peek(LOAD_KEY)
            if isinstance(event, events.Admitted) and bookkeeping.read_load(load_row).running >= self._slots:
                return None
            writes += bookkeeping.for_status(before, after, load_row)
        stored = executions.storing(after, over=row.version)
        self.recent.note_state(after, stored.body)
        await self._table.write([stored, *writes])
        return plan, before, after, turns

    def admit(self) -> Awaitable[None]:
        return self._admissions.fill_slots()

    async def resend(self, state: ExecutionState) -> None:
        """Repeat what the stored state calls for, in case whoever stored it died before acting."""
        if state.status != "running":
            await self.admit()
        # A timed-out execution has failed, and its runner must get to the end to fail in the same way.
        if state.status not in ("cancelled", "interrupted"):
            plan = await self.plan(state)
            if turns := outstanding_turns(plan, state):
                await self._dispatcher.release(plan, state, turns, is_new=False)
        if state.was_stopped:
            await self._dispatcher.stop(state)

    async def close(self, state: ExecutionState) -> None:
        """Let the runner of an ended execution finish."""
        await self.resend(state)
        await self._table.write([self._store.unclosed_executions.remove(state.id)])

    def persistently(
        self, execution_id: str, work: Callable[[], Awaitable[_T]], until: float = math.inf
    ) -> Coroutine[Any, Any, _T]:
        """Repeat work while the store is unavailable. If that lasts, those who wait here are told why."""
        return outlast_outage(work, until, partial(self.watchers.fail, execution_id))

    async def expire(self, execution_id: str) -> None:
        await self.apply(execution_id, events.DeadlineChecked())

    async def is_runner(self, execution_id: str, runner: str) -> bool:
        """Whether this runner is the one that the execution was stored with. Any other must not run it."""
        state = await self.state(execution_id)
        return state is not None and state.runner == runner

    async def hand_over(self, state: ExecutionState, runner: str) -> ExecutionState:
        """Give an execution whose runner is gone to another, unless a third was quicker. Gives its state."""

        async def attempt() -> ExecutionState:
            row = await self._table.get(executions.state_key(state.id))
            current = ExecutionState.decode(row) if row else state
            if row and current.runner == state.runner:
                current.runner = runner
                await self._table.write([executions.storing(current, over=row.version)])
            return current

        return await retry_on_conflict(attempt)

    async def runner_ended(self, execution_id: str, runner: str, how: Literal["stopped", "lost"]) -> None:
        state = await self.state(execution_id)
        if state and state.runner == runner:
            action = "execution.cancel" if how == "stopped" else "execution.interrupt"
            event = audit.recording(audit.SYSTEM, action, state.id, state.request_id, {"runner": runner})
            await self.apply(execution_id, _RUNNER_ENDINGS[how], writes=[event])
