"""What one instance's requests for one capability cost. An unknown cost is None, never 0."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from vouchflow.sdk import CAPABILITIES, Price, ProviderPlan, Usage
from vouchflow.sdk.provider import Charge

_MILLION = 1_000_000
_FREE = Price()
_NO_CHARGES = (Charge(None, None, None),)


def add_costs(first: float | None, second: float | None) -> float | None:
    if first is None or second is None:
        return None
    # Rounding keeps three cents from becoming 0.030000000000000002.
    return round(first + second, 12) if second else first


def add_usage(first: Usage | None, second: Usage | None) -> Usage | None:
    return first + second if first and second else first or second


class Tariff:
    def __init__(self, plan: ProviderPlan, capability: str, model: str | None) -> None:
        declared = plan.definition.price
        price = declared(capability, plan.settings) if callable(declared) else declared
        self._model = model
        self._input, self._output, self._cached = _overrides(plan, capability, is_priced=price is not None)
        self._has_own_rates = (self._input, self._output, self._cached) != (None, None, None)
        if self._input is not None and self._output is not None:
            price = replace(price or _FREE, listed_under=None, input_usd_per_mtok=0, output_usd_per_mtok=0)
        self._flat = plan.settings["usdPerRequest"] if CAPABILITIES[capability].is_retrieval else None
        if self._flat is not None:
            price = Price(per_request_usd=self._flat)
        self._price = price
        self._counts_tokens = price is None or any(
            (
                price.listed_under,
                price.input_usd_per_mtok,
                price.output_usd_per_mtok,
                self._input,
                self._output,
            )
        )
        self.is_free = price is not None and not (
            self._counts_tokens or price.per_request_usd or price.per_result_usd
        )
        self._loading: asyncio.Future[None] | None = None

    def start_loading(self) -> asyncio.Future[None] | None:
        """Load the price table, if this needs it, off the event loop and while the first request is out."""
        if self._loading is None and self._price and self._price.listed_under:
            self._loading = asyncio.get_running_loop().run_in_executor(None, _load_table)
        return self._loading

    async def load(self) -> None:
        if loading := self.start_loading():
            await asyncio.shield(loading)

    def is_known(self) -> bool:
        return self.worst_case(1, 1, 0) is not None

    def worst_case(self, input_tokens: int, output_tokens: int, results: int) -> float | None:
        # Writing the whole prompt to a cache is the dearest way to send it, where it is priced at all.
        plain = Usage(input_tokens=input_tokens, output_tokens=output_tokens)
        cached = plain + Usage(cache_write_tokens=input_tokens)
        costs = [self._compute(usage, self._model, results) for usage in (plain, cached)]
        if self._price is None or None in costs:
            return None
        return round(max(cost or 0 for cost in costs) * self._price.worst_case_factor, 12)

    def cost(self, charges: Sequence[Charge], results: int) -> float | None:
        """The cost of a request that was answered, from what the provider reported of it."""
        total: float | None = 0.0
        for usage, model, reported in charges or _NO_CHARGES:
            is_overridden = self._flat is not None or (self._has_own_rates and usage and self._price)
            if reported is None or is_overridden:
                reported = 0.0 if self.is_free else self._compute(usage, model or self._model, results)
            total = add_costs(total, reported)
        return total

    def _compute(self, usage: Usage | None, model: str | None, results: int) -> float | None:
        price = self._price
        if price is None:
            return None
        flat = price.per_request_usd + price.per_result_usd * results
        if not self._counts_tokens:
            return flat
        if usage is None:
            return None
        if price.listed_under:
            if (listed := _look_up(price.listed_under, model, usage)) is None:
                return None
            read, written = listed
        else:
            read = _input_cost(usage, price.input_usd_per_mtok, price.cache_read_usd_per_mtok)
            written = usage.output_tokens * price.output_usd_per_mtok / _MILLION
        if self._input is not None:
            read = _input_cost(usage, self._input, self._cached)
        if self._output is not None:
            written = usage.output_tokens * self._output / _MILLION
        return flat + read + written


def _overrides(plan: ProviderPlan, name: str, *, is_priced: bool) -> Sequence[float | None]:
    capability = CAPABILITIES[name]
    has_chat_model = any(CAPABILITIES[each].is_model for each in plan.definition.capabilities)
    # Where an instance has a chat model, the rates are that model's, and suit another only for want of any.
    if not capability.model_setting or (has_chat_model and is_priced and not capability.is_model):
        return None, None, None
    read, written, cached = (plan.settings[f"{kind}UsdPerMtok"] for kind in ("input", "output", "cacheRead"))
    return read, written if capability.is_model or read is None else 0, cached


def _input_cost(usage: Usage, rate: float, cached_rate: float | None) -> float:
    cached = 0 if cached_rate is None else min(usage.cache_read_tokens, usage.input_tokens)
    return ((usage.input_tokens - cached) * rate + cached * (cached_rate or 0)) / _MILLION


@cache
def _load_table() -> None:
    _look_up("openai", "text-embedding-3-small", Usage())


def _look_up(vendor: str, model: str | None, usage: Usage) -> tuple[float, float] | None:
    import genai_prices

    try:
        counts = genai_prices.Usage(**usage.model_dump(by_alias=False))
        found = genai_prices.calc_price(counts, model or "", provider_id=vendor)
    except (LookupError, ValueError):
        return None
    return float(found.total_price - found.output_price), float(found.output_price)
