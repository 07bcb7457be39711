"""Does one unit of paid work: reuse or call, verify, repair, and record."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from vouchflow.base.deadlines import Deadlines
from vouchflow.base.errors import UnavailableError, VouchflowError
from vouchflow.base.logs import log_context
from vouchflow.base.model import Failure
from vouchflow.execution.budget import SharedBudget
from vouchflow.execution.engine import Engine
from vouchflow.execution.failures import failure_of, timed_out
from vouchflow.execution.job import Job
from vouchflow.execution.recorder import Recorder
from vouchflow.execution.repair import ask_until_verified
from vouchflow.execution.reuse import Reuse
from vouchflow.execution.sources import load_sources, read_file
from vouchflow.providers.calls import CallContext
from vouchflow.providers.manager import ProviderManager
from vouchflow.sdk import ProviderError
from vouchflow.storage.state import ExecutionState
from vouchflow.storage.store import Store

_log = logging.getLogger(__name__)

# Shorter than any back-off, and long enough to spare a step's first request another read.
_CONFIRMED_SECONDS = 0.2


class Worker:
    def __init__(
        self, store: Store, engine: Engine, providers_for: Callable[[ExecutionState], ProviderManager]
    ) -> None:
        self._store = store
        self._engine = engine
        self._providers_for = providers_for
        self._reuse = Reuse(store)
        self._deadlines = Deadlines()

    async def perform(self, job: Job) -> None:
        recorder = Recorder(self._store, self._engine, job)
        try:
            with log_context(
                request_id=job.state.request_id, execution_id=job.state.id, step_id=str(job.unit)
            ):
                error = await self._within_time(job, recorder)
                await recorder.finish("failed" if error else "succeeded", error)
        except (asyncio.CancelledError, UnavailableError):
            with suppress(UnavailableError):
                await recorder.salvage()
                # It may have been cancelled between ending the execution and handing on its slot.
                await self._engine.admit()
            raise

    async def _within_time(self, job: Job, recorder: Recorder) -> Failure | None:
        now = time.time()
        own_deadline = now + job.step.definition.timeout_ms / 1000
        deadline = min(own_deadline, job.state.deadline or own_deadline)
        if job.progress:
            await recorder.restore(job.progress)
        try:
            with self._deadlines.after(deadline - now):
                await self._produce(job, recorder, deadline)
        except TimeoutError:
            if deadline == own_deadline:
                return timed_out("step", job.step.definition.timeout_ms)
            return timed_out("execution", job.plan.definition.timeout_ms)
        except UnavailableError:
            raise
        except VouchflowError as error:
            if isinstance(error, ProviderError) and recorder.output is None:
                recorder.output = error.output
            return failure_of(error)
        except Exception:
            # Letting it through would have the step delivered, and paid for, again.
            _log.exception("A step failed unexpectedly")
            return Failure(code="internal_error", message=f"See the log for request {job.state.request_id}.")
        return None

    async def _produce(self, job: Job, recorder: Recorder, deadline: float) -> None:
        """Leave the step's output in `recorder`, or raise why it failed."""
        definition = job.step.definition
        providers = self._providers_for(job.state)
        call, recorder.input = job.render_input()
        route = providers.route(definition.capability, definition.provider)
        recorder.fingerprint = await self._reuse.fingerprint(
            job.state.owner, definition.capability, route, call
        )
        if (job.request.reusable or definition.cache_seconds) and not recorder.rounds:
            found = await self._reuse.find(
                recorder.fingerprint, job.unit, job.request, definition.cache_seconds
            )
            # Routing may list the mock as a real provider's fallback.
            if found and found.tally and found.tally.is_mock == route.is_mock:
                recorder.reused, recorder.output = found, await self._store.bodies.load(found.output)

        ask = partial(providers.call, definition.capability, call, self._context(job, recorder, deadline))
        if spec := definition.verification:
            # Sources come first: one that cannot be read should fail the step before anything is paid.
            await ask_until_verified(ask, spec, await load_sources(self._store.uploads, job, spec), recorder)
        elif not recorder.reused:
            recorder.output = await ask(None)

    def _context(self, job: Job, recorder: Recorder, deadline: float) -> CallContext:
        state, budget = job.state, None
        if (budget_usd := job.plan.definition.budget_usd) is not None:
            budget = SharedBudget(self._store.table, state.id, job.unit, budget_usd)
        return CallContext(
            deadline=deadline,
            request_id=state.request_id,
            provider=job.step.definition.provider,
            calls=recorder.calls,
            read_file=partial(read_file, self._store.uploads, state.owner),
            may_use=state.may_use,
            confirm=partial(self._confirm, job),
            budget=budget,
        )

    async def _confirm(self, job: Job) -> None:
        """A cancel from another process takes a moment to arrive. No retry or repair may start meanwhile."""
        if time.monotonic() - job.confirmed_at > _CONFIRMED_SECONDS:
            with suppress(UnavailableError):
                state = await self._engine.state(job.state.id)
                if state is None or state.has_ended:
                    raise VouchflowError("The execution has ended.", code="cancelled")
            job.confirmed_at = time.monotonic()
