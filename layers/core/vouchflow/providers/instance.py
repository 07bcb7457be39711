"""A configured provider, with what one process keeps about it between calls."""

import asyncio
import logging
from typing import Any

from vouchflow.base.errors import ConfigurationError
from vouchflow.base.redaction import redact
from vouchflow.base.settings import Settings
from vouchflow.providers.builtin.table import MOCK
from vouchflow.providers.calls import Route
from vouchflow.providers.pacing import Pace
from vouchflow.providers.pricing import Tariff
from vouchflow.sdk import CAPABILITIES, ProviderError, ProviderPlan

_CREATE_SECONDS = 60

_log = logging.getLogger(__name__)


class Instance:
    def __init__(self, plan: ProviderPlan, host: Settings) -> None:
        self.plan = plan
        self.name = plan.name
        self.is_mock = plan.definition is MOCK
        self.pace = Pace(plan.name, plan.settings["maxConcurrency"])
        self.models: dict[str, str | None] = {
            name: plan.settings.get(CAPABILITIES[name].model_setting or "") for name in plan.capabilities
        }
        self.routes = {name: Route(plan.name, model, self.is_mock) for name, model in self.models.items()}
        self.tariffs = {name: Tariff(plan, name, model) for name, model in self.models.items()}
        self.provider: Any = None
        """The provider's own object, once it has been created."""
        self._host = host
        self._creating = asyncio.Lock()

    def serves(self, capability: str) -> bool:
        found = getattr(self.provider, "capabilities", None)
        return capability in self.models and (found is None or capability in found)

    async def create(self) -> Any:
        async with self._creating:
            if self.provider is None:
                try:
                    async with asyncio.timeout(_CREATE_SECONDS):
                        self.provider = await self.plan.create(self._host)
                except Exception as error:
                    raise self.explain(error, "") from None
        return self.provider

    async def close(self) -> None:
        provider, self.provider = self.provider, None
        if hasattr(provider, "close"):
            try:
                await provider.close()
            except Exception:
                _log.exception("A provider failed to close", extra={"provider": self.name})

    def explain(self, error: Exception, request_id: str) -> ProviderError:
        """What a caller may be told of an exception that came out of the provider."""
        if isinstance(error, ProviderError):
            error.message = redact(error.message)[:2000]
            error.args = (error.message,)
            return error
        if isinstance(error, TimeoutError):
            return ProviderError("timeout", f"{self.name} did not answer in time.")
        if isinstance(error, ConfigurationError):
            return ProviderError("provider_error", redact(error.message), maybe_billed=False)
        # A vendor's own error can hold account details, so it goes to the log alone.
        _log.error(
            "A provider raised an unexpected error",
            exc_info=error,
            extra={"provider": self.name, "request_id": request_id},
        )
        where = f" under the request id {request_id}" if request_id else ""
        return ProviderError("provider_error", f"{self.name} failed. The cause is in the log{where}.")
