"""A provider instance, what it is created from, and what it is handed with each request."""

import logging
import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from vouchflow.base.errors import ConfigurationError
from vouchflow.sdk.errors import ProviderError
from vouchflow.sdk.llm import DEFAULT_MAX_TOKENS
from vouchflow.sdk.usage import Usage

_log = logging.getLogger(__name__)

# Both come from a vendor's answer, and go into stored records and arithmetic.
_MOST_TOKENS = 10**12
_LONGEST_MODEL_NAME = 200


@dataclass(frozen=True)
class Setup:
    """What `create` is given."""

    name: str

    settings: Mapping[str, Any] = field(repr=False)
    """Every declared setting, resolved and typed. One that is not set is None."""

    options: Mapping[str, Any] = field(repr=False)
    """The instance's options as they were given in code. Tests pass a fake client here."""

    config: Mapping[str, Any]
    """The host's own settings that concern providers, such as `llmTimeoutMs`. Read-only."""

    missing_messages: Mapping[str, str] = field(default_factory=dict, repr=False)

    def require_setting(self, key: str) -> Any:
        """The setting's value, or an error that names every variable that would set it."""
        if (value := self.settings[key]) is None:
            raise ConfigurationError(self.missing_messages[key])
        return value


class Provider:
    """A handy base for instances. Any object with the same attributes will do.

    Add `async def method(self, request, call)` for each capability, under the name in `Capability.method`.
    Each call makes one request: the host does the timing out, retrying and pacing. Optionally add
    `async def probe(self) -> str | None`, which checks the key at no cost, and `async def close(self)`.
    """

    accepts: Collection[str] = ("text",)
    """With `pdf`, it is given PDFs whole and not their text layer."""

    tool_use: bool = False
    """Whether `extract` can research with tools."""

    max_options: int | None = None
    """The most options that `decide` takes in one question."""

    capabilities: Collection[str] | None = None
    """Set where an instance finds that it can serve fewer than its type declares."""

    def __init__(self, setup: Setup) -> None:
        self.name = setup.name
        self.settings = setup.settings
        self.model: str | None = setup.settings.get("model")


class Charge(NamedTuple):
    usage: Usage | None
    model: str | None
    cost_usd: float | None


@dataclass(slots=True)
class Call:
    """One request's surroundings."""

    request_id: str = ""

    timeout: float = 30.0
    """The seconds after which the host cancels it."""

    max_output_tokens: int = DEFAULT_MAX_TOKENS
    """The most that a model may be allowed to write. A budget counts on it."""

    is_mock: bool = False
    """Set by a provider that passes on a mock's answer."""

    charges: list[Charge] = field(default_factory=list)

    def report(
        self, usage: Usage | None = None, *, model: str | None = None, cost_usd: float | None = None
    ) -> None:
        """Say what the request used, before judging the answer: a refusal is paid for too. Reports add up.

        Give `model` if another than the configured one may have answered, and `cost_usd` if you know it.
        """
        if usage and max(vars(usage).values()) > _MOST_TOKENS:
            raise ProviderError("malformed_response", "The answer reports an impossible number of tokens.")
        if cost_usd is not None and not 0 <= cost_usd < math.inf:
            cost_usd = None
        self.charges.append(
            Charge(usage and usage.model_copy(), model and model[:_LONGEST_MODEL_NAME], cost_usd)
        )

    def progress(self, message: str) -> None:
        """Tell the log how a long request is going."""
        _log.info("Provider progress", extra={"progress": message})
