from functools import cache

from vouchflow.base.jsondata import JsonObject
from vouchflow.execution.assembly import Runtime
from vouchflow.providers.status import CapabilityStatus, ProbeResult, ProviderHealth
from vouchflow.service import views
from vouchflow.service.access import Access
from vouchflow.service.callers import Caller
from vouchflow.workflow.definition import APPROVAL, CONTRACTS

_APPROVAL_STATUS = {
    "name": APPROVAL,
    "description": "Waits for a person to approve or reject.",
    "available": True,
    "providers": [],
    "is_mock": False,
}


@cache
def _schemas(capability: str) -> tuple[JsonObject, JsonObject]:
    contract = CONTRACTS[capability]
    return contract.input.model_json_schema(), contract.output.model_json_schema(mode="serialization")


class Providers:
    def __init__(self, runtime: Runtime, access: Access) -> None:
        self._manager = runtime.provider_manager
        self._table = runtime.store.table
        self._access = access

    async def health(self, caller: Caller) -> list[ProviderHealth]:
        await self._access.require(caller, "providers:read")
        return await self._manager.health()

    async def probe(self, caller: Caller) -> list[ProbeResult]:
        await self._access.require(caller, "providers:probe")
        results = await self._manager.probe()
        outcomes = {result.provider: result.status for result in results}
        await self._table.write([caller.did("providers.probe", results=outcomes)])
        return results

    async def list(self, caller: Caller) -> views.ProviderListing:
        await self._access.require(caller, "providers:read")
        allowed = self._access.allowed_capabilities(caller)
        offers = [
            views.CapabilityOffer(
                **dict(status),
                input_schema=_schemas(status.name)[0],
                output_schema=_schemas(status.name)[1],
                allowed_for_caller=allowed is None or status.name in allowed,
            )
            for status in [*self._manager.capabilities(), CapabilityStatus.model_validate(_APPROVAL_STATUS)]
        ]
        return views.ProviderListing(providers=await self._manager.statuses(), capabilities=offers)
