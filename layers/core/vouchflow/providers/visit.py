"""One provider's part in a call: its requests, each paced, reserved for, timed, retried and recorded."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from functools import partial
from typing import Any, TypeVar

from vouchflow.base.deadlines import Deadlines
from vouchflow.base.errors import InvalidError
from vouchflow.base.model import Model
from vouchflow.base.settings import Settings
from vouchflow.providers.calls import Budget, CallContext, CallRecord
from vouchflow.providers.instance import Instance
from vouchflow.providers.pricing import add_costs, add_usage
from vouchflow.providers.worst_case import most_input_tokens
from vouchflow.sdk import CAPABILITIES, Call, Capability, GenerateRequest, ProviderError, SearchInput
from vouchflow.sdk.llm import DEFAULT_MAX_TOKENS

_T = TypeVar("_T")

_FIRST_PAUSE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 8
_LONGEST_RETRY_AFTER_SECONDS = 60


def unpriced(instance: Instance, capability: str) -> InvalidError:
    model = instance.models[capability]
    rates = (
        ["usdPerRequest"]
        if CAPABILITIES[capability].is_retrieval
        else ["inputUsdPerMtok", "outputUsdPerMtok"]
    )
    advice = " and ".join(instance.plan.sources.variables(key)[0] for key in rates)
    return InvalidError(
        f"A budget needs a price, and none is known for {capability} on {instance.name}"
        f"{f' ({model})' if model else ''}. Set {advice}, or remove budgetUsd.",
        code="unpriced_model",
    )


class Visit:
    def __init__(
        self,
        instance: Instance,
        capability: Capability,
        context: CallContext,
        settings: Settings,
        attempts: int,
        deadlines: Deadlines,
    ) -> None:
        self.instance = instance
        self.capability = capability
        self.context = context
        self.pdf_tokens = 0
        """An upper bound for the PDFs that go whole with each request."""
        self.record = CallRecord(
            capability=capability.name,
            provider=instance.name,
            model=instance.models[capability.name],
            is_mock=instance.is_mock,
            started_at=datetime.now(UTC),
            cost_usd=0.0,
        )
        self._tariff = instance.tariffs[capability.name]
        self._timeout = (
            settings.llm_timeout_ms if capability.is_model else settings.provider_timeout_ms
        ) / 1000
        self._most_attempts = attempts
        self._deadlines = deadlines
        self.token_cap: int | None = instance.plan.settings.get("maxOutputTokens")

    def limit_output(self, tokens: int | None) -> None:
        self.token_cap = min(filter(None, (self.token_cap, tokens)), default=None)

    async def create_provider(self) -> None:
        await self._retry(lambda attempt: self.instance.create())

    def send(self, request: Model) -> Awaitable[Any]:
        """What the provider answers. Each round of research is one `send`, so none is ever repeated."""
        return self._retry(partial(self._attempt, request))

    async def _retry(self, run: Callable[[int], Awaitable[_T]]) -> _T:
        attempt = 1
        while True:
            try:
                return await run(attempt)
            except ProviderError as error:
                if not error.retryable or attempt >= self._most_attempts:
                    raise
                pause = _pause(error, attempt)
                if pause > _LONGEST_RETRY_AFTER_SECONDS or time.time() + pause >= self.context.deadline:
                    raise
                # After a 429 the whole instance pauses, and the next attempt waits that out in its queue.
                if error.code != "rate_limited" or self.instance.provider is None:
                    await asyncio.sleep(pause)
            attempt += 1

    async def _attempt(self, request: Model, attempt: int) -> Any:
        call = Call(self.context.request_id, self._timeout, self._most_output_tokens(request))
        results = request.count if type(request) is SearchInput else 0
        budget = None if self._tariff.is_free else self.context.budget
        pace = self.instance.pace
        reservation = None
        seated = answered = maybe_billed = False
        try:
            if budget:
                reservation = await self._reserve(budget, request, call, results)
            # The money is held first, so that one execution's tight budget keeps no seat from another.
            if not pace.try_enter():
                await pace.enter(attempt, self.context.deadline)
            seated = True
            await self.context.confirm()

            call.timeout = min(self._timeout, self._seconds_left())
            self._tariff.start_loading()
            self.record.attempts += 1
            maybe_billed = True
            try:
                with self._deadlines.after(call.timeout):
                    answer = await getattr(self.instance.provider, self.capability.method)(request, call)
            except Exception as raised:
                error = self.instance.explain(raised, call.request_id)
                maybe_billed = error.maybe_billed
                if error.code == "rate_limited" and _pause(error, attempt) <= _LONGEST_RETRY_AFTER_SECONDS:
                    pace.slow_down(_pause(error, attempt))
                raise error from None
            answered = True
            return answer
        except TimeoutError:
            raise ProviderError("timeout", "The step's deadline passed.", retryable=False) from None
        finally:
            if seated:
                pace.leave(succeeded=answered)
            cost = await self._account(call, results, answered, maybe_billed)
            if budget and reservation is not None:
                await asyncio.shield(budget.settle(reservation, cost))

    async def _account(self, call: Call, results: int, answered: bool, maybe_billed: bool) -> float | None:
        record = self.record
        record.is_mock |= call.is_mock
        for usage, model, _ in call.charges:
            record.model = model or record.model
            record.usage = add_usage(record.usage, usage)
        cost: float | None = None if maybe_billed and not self._tariff.is_free else 0.0
        # Unknown until priced, in case the call is cancelled while the price table loads.
        before, record.cost_usd = record.cost_usd, None
        if answered or call.charges:
            await self._tariff.load()
            cost = self._tariff.cost(call.charges, results)
        record.cost_usd = add_costs(before, cost)
        return cost

    async def _reserve(self, budget: Budget, request: Model, call: Call, results: int) -> str:
        await self._tariff.load()
        # The model's thinking in earlier rounds can be replayed as input, however short its stored form.
        replayed = self.record.usage.output_tokens if self.record.usage else 0
        input_tokens = most_input_tokens(request) + self.pdf_tokens + replayed
        output_tokens = call.max_output_tokens if self.capability.is_model else 0
        worst_case = self._tariff.worst_case(input_tokens, output_tokens, results)
        if worst_case is None:
            raise unpriced(self.instance, self.capability.name)
        seconds = self._seconds_left()
        with self._deadlines.after(seconds):
            return await budget.reserve(worst_case, seconds)

    def _seconds_left(self) -> float:
        if (left := self.context.deadline - time.time()) <= 0:
            raise TimeoutError
        return left

    def _most_output_tokens(self, request: Model) -> int:
        if type(request) is GenerateRequest:
            return min(request.max_tokens, self.token_cap or request.max_tokens)
        return self.token_cap or DEFAULT_MAX_TOKENS


def _pause(error: ProviderError, attempt: int) -> float:
    if error.retry_after is not None:
        return error.retry_after
    return min(_FIRST_PAUSE_SECONDS * 2.0 ** (attempt - 1), _LONGEST_PAUSE_SECONDS) * random.uniform(0.5, 1)
