"""What a request used, and what that costs."""

from dataclasses import dataclass

from pydantic import NonNegativeInt

from vouchflow.base.model import Copied


class Usage(Copied):
    """`input_tokens` includes both cache counts, and `output_tokens` includes thinking."""

    input_tokens: NonNegativeInt = 0
    output_tokens: NonNegativeInt = 0
    cache_read_tokens: NonNegativeInt = 0
    cache_write_tokens: NonNegativeInt = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cache_read_tokens=self.cache_read_tokens + other.cache_read_tokens,
            cache_write_tokens=self.cache_write_tokens + other.cache_write_tokens,
        )


@dataclass(frozen=True, kw_only=True)
class Price:
    """What a provider charges, in US dollars. `Price()` is free.

    It prices a request whose provider reports no cost of its own, and bounds every request under a budget.
    """

    listed_under: str | None = None
    """Take the model's token rates from the genai-prices table, under this provider id, such as `openai`."""

    input_usd_per_mtok: float = 0
    output_usd_per_mtok: float = 0
    cache_read_usd_per_mtok: float | None = None
    per_request_usd: float = 0

    per_result_usd: float = 0
    """For each result that a search asks for."""

    worst_case_factor: float = 1
    """Above 1 where one request can be billed more than once, as when a vendor tries a second model."""
