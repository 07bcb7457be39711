"""Stores what one delivery of a job has done, together with the event that reports it."""

import time
from collections.abc import Awaitable
from functools import partial
from typing import Literal, TypeAlias

from msgspec.structs import replace

from vouchflow.base import jsondata
from vouchflow.base.jsondata import Json
from vouchflow.base.model import Failure
from vouchflow.execution import events
from vouchflow.execution.engine import Engine
from vouchflow.execution.job import Job
from vouchflow.execution.results import Evidence, Result, Results, Round
from vouchflow.execution.reuse import cache_key, caching
from vouchflow.execution.tally import counting_call, tally_calls, total_cost
from vouchflow.providers.calls import CallRecord
from vouchflow.storage import executions
from vouchflow.storage.ports import Delete, Write
from vouchflow.storage.store import Store
from vouchflow.verification.report import Report

_Progress: TypeAlias = events.Outcome | Literal["running"]


class Recorder:
    """Its public attributes are filled in as the work goes on. Each call is counted once, however often it stores."""

    def __init__(self, store: Store, engine: Engine, job: Job) -> None:
        self._store = store
        self._engine = engine
        self._job = job
        self._started_at = job.progress.started_at if job.progress else time.time()
        self._calls_stored = 0
        self._may_have_written = False

        self.input: bytes | None = None
        self.output: Json = None
        self.fingerprint: str | None = None
        self.reused: Result | None = None
        self.calls: list[CallRecord] = []
        self.report: Report | None = None
        self.rounds: list[Round] = []

    async def restore(self, progress: Result) -> None:
        """Take up the calls and the rejected answers that an earlier delivery stored."""
        calls = await self._store.bodies.load(progress.calls) or ()
        self.calls = [CallRecord.from_json(call) for call in calls]
        self._calls_stored = len(self.calls)
        if progress.evidence:
            evidence = Evidence.model_validate(await self._store.bodies.load(progress.evidence))
            self.report, self.rounds = evidence.report, evidence.rounds
            self.output = await self._store.bodies.load(progress.output)

    def finish(self, status: events.Outcome, error: Failure | None = None) -> Awaitable[None]:
        return self._persistently(status, error)

    async def checkpoint(self) -> None:
        """Store the calls made so far, so that a crash cannot have them paid for again."""
        await self._persistently("running", None)

    async def salvage(self) -> None:
        """Account for the calls of work that is being dropped. It tries once, as someone may be waiting."""
        if len(self.calls) > self._calls_stored:
            await self._write("running", None)

    def _persistently(self, status: _Progress, error: Failure | None) -> Awaitable[None]:
        # Giving up would throw away an answer that has been paid for.
        state = self._job.state
        return self._engine.persistently(state.id, partial(self._write, status, error), state.deadline or 0)

    async def _write(self, status: _Progress, error: Failure | None) -> None:
        state, step, unit = self._job.state, self._job.step, self._job.unit
        if self._may_have_written and (stored := await Results(self._store.table).one(state.id, unit)):
            # A write that failed or was cancelled may have gone through all the same.
            if stored.status != "running":
                return
            self._calls_stored = stored.tally.calls if stored.tally else 0
        result = await self._result(status, error)
        new_calls = self.calls[self._calls_stored :]
        cost = total_cost(new_calls)
        counts: list[Write] = [counting_call(call, state.owner, time.time()) for call in new_calls]

        self._may_have_written = True
        if status != "running":
            event = self._ending(status, result, cost)
            if await self._engine.apply(state.id, event, result, counts + self._cache_entry(result)):
                self._calls_stored = len(self.calls)
                return
            # The execution was stopped meanwhile. The answer is dropped, but it was paid for.
            result = replace(result, status="running", output=None, error=None)
        if new_calls:
            await self._engine.apply(
                state.id, events.Spent(step.position, unit.element, cost), result, counts
            )
            self._calls_stored = len(self.calls)

    def _ending(self, status: events.Outcome, result: Result, cost_usd: float | None) -> events.Event:
        position = self._job.step.position
        if result.element is None:
            return events.StepEnded(position, status, result.error, cost_usd)
        kept = result.output.size if result.output and status == "succeeded" else 0
        return events.ElementEnded(position, result.element, status == "failed", cost_usd, kept)

    def _cache_entry(self, result: Result) -> list[Write]:
        if result.fingerprint is None or not self._job.step.definition.cache_seconds:
            return []
        if result.status == "succeeded":
            return [] if result.reused else [caching(self._job.state.id, result.unit, result.fingerprint)]
        # Left in the cache, an answer that failed today's checks would fail every run until it expired.
        return [Delete(cache_key(result.fingerprint))] if self.reused and result.passed is False else []

    async def _result(self, status: _Progress, error: Failure | None) -> Result:
        tally = tally_calls(self._job.step.definition.capability, self.calls)
        if self.reused and self.reused.tally and not self.calls:
            earlier = self.reused.tally
            tally.provider, tally.model, tally.is_mock = earlier.provider, earlier.model, earlier.is_mock
        report = self.report
        evidence = Evidence(report=report, rounds=self.rounds) if report else None
        input_body, output_body, calls_body, evidence_body = await self._store.bodies.store_all(
            executions.folder(self._job.state.id),
            [
                self.input,
                None if self.output is None else jsondata.encode(self.output),
                jsondata.encode(self.calls) if self.calls else None,
                jsondata.encode(evidence) if evidence else None,
            ],
        )
        return Result(
            step_id=self._job.unit.step_id,
            element=self._job.unit.element,
            status=status,
            started_at=self._started_at,
            finished_at=time.time(),
            error=error,
            tally=tally,
            repairs=len(self.rounds),
            reused=self.reused is not None and not self.calls,
            fingerprint=self.fingerprint,
            passed=report.passed if report else None,
            assessment=report.assessment if report else None,
            input=input_body,
            output=output_body,
            calls=calls_body,
            evidence=evidence_body,
        )
