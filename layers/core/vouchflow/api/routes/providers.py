from __future__ import annotations

from vouchflow.api.operations import Routes
from vouchflow.api.parameters import SignedIn, UseCases
from vouchflow.providers.status import ProbeResult, ProviderHealth
from vouchflow.service.views import ProviderListing

routes = Routes()


@routes("GET", "/providers", "user")
async def list_providers(service: UseCases, caller: SignedIn) -> ProviderListing:
    """The providers, and each capability with its contract and whether it can be used."""
    return await service.providers.list(caller)


@routes("GET", "/providers/health", "user")
async def get_provider_health(service: UseCases, caller: SignedIn) -> list[ProviderHealth]:
    """Each provider's health, judged from recent calls."""
    return await service.providers.health(caller)


@routes("POST", "/providers/health/probe", "admin", permission="providers:probe", allowance="probe")
async def probe_providers(service: UseCases, caller: SignedIn) -> list[ProbeResult]:
    """Probe each provider with a call that costs nothing."""
    return await service.providers.probe(caller)
