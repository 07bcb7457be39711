"""What calls add up to: for a step, for an execution's cost, and for the hourly roll-ups."""

from collections.abc import Iterable, Sequence
from functools import reduce

from vouchflow.providers.calls import CallRecord, Fallback
from vouchflow.providers.pricing import add_costs, add_usage
from vouchflow.sdk import Usage
from vouchflow.storage import rollups
from vouchflow.storage.ports import Add
from vouchflow.storage.records import Record

_MOST_FALLBACKS = 10


class Tally(Record, kw_only=True):
    """`provider` and `model` are those of the last call."""

    provider: str | None = None
    model: str | None = None
    calls: int = 0
    attempts: int = 0
    fallbacks: list[Fallback] | None = None
    usage: Usage | None = None
    cost_usd: float | None
    is_mock: bool = False


def total_cost(priced: Iterable[CallRecord | Tally]) -> float | None:
    total: float | None = 0.0
    for each in priced:
        total = add_costs(total, each.cost_usd)
    return total


def tally_calls(capability: str, calls: Sequence[CallRecord]) -> Tally:
    """A research tool's calls count towards usage and cost, but are not the step's own attempts."""
    tally, last = Tally(calls=len(calls), cost_usd=0.0), None
    for call in calls:
        tally.cost_usd = add_costs(tally.cost_usd, call.cost_usd)
        tally.usage = add_usage(tally.usage, call.usage)
        tally.is_mock |= call.is_mock
        if call.capability == capability:
            if last and last.error and last.provider != call.provider:
                fallback = Fallback(provider=last.provider, error=last.error)
                tally.fallbacks = [*(tally.fallbacks or ()), fallback][:_MOST_FALLBACKS]
            tally.provider, tally.model, last = call.provider, call.model, call
            tally.attempts += call.attempts
    return tally


def combine_tallies(tallies: Sequence[Tally]) -> Tally:
    last = next((tally for tally in reversed(tallies) if tally.provider), None)
    fallbacks = {
        (each.provider, each.error.code): each for tally in tallies for each in tally.fallbacks or ()
    }
    return Tally(
        provider=last.provider if last else None,
        model=last.model if last else None,
        calls=sum(tally.calls for tally in tallies),
        attempts=sum(tally.attempts for tally in tallies),
        fallbacks=list(fallbacks.values())[:_MOST_FALLBACKS] or None,
        usage=reduce(add_usage, (tally.usage for tally in tallies), None),
        cost_usd=total_cost(tallies),
        is_mock=any(tally.is_mock for tally in tallies),
    )


def counting_call(call: CallRecord, owner: str, now: float) -> Add:
    # Each call is in one latency bucket, so the buckets count the calls too.
    amounts = rollups.timing(call.latency_ms)
    if call.error:
        amounts["errors"] = 1
    if call.usage:
        amounts["input_tokens"] = call.usage.input_tokens
        amounts["output_tokens"] = call.usage.output_tokens
    if call.cost_usd is None:
        amounts["unpriced"] = 1
    elif call.cost_usd:
        amounts[f"nanodollars:{owner}"] = rollups.nanodollars(call.cost_usd)
    kind = "mock" if call.is_mock else "real"
    return rollups.counting(now, f"provider:{call.provider}:{call.capability}:{kind}", amounts)
