"""Calls the providers of another machine, which runs `vouchflow providers serve`."""

from functools import partial
from typing import TypeVar

import httpx2
from pydantic import ValidationError

from vouchflow.base.jsondata import JsonObject
from vouchflow.base.model import Model
from vouchflow.providers.builtin.adapter import Adapter
from vouchflow.providers.relay import CALLS_PATH, OFFER_PATH, Offer, Reply
from vouchflow.sdk import CAPABILITIES, PROVIDER_API_VERSION, Call, ProviderError, Setup, ToolTurn

_M = TypeVar("_M", bound=Model)


class RemoteProvider(Adapter):
    vendor = "The remote provider server"
    key_setting = "token"

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        for capability in CAPABILITIES.values():
            setattr(self, capability.method, partial(self._relay, capability.name))

    async def probe(self) -> str:
        """Ask what the server offers, and offer the same."""
        offer = self._read_as(Offer, await self.client.get(OFFER_PATH))
        if offer.api_version != PROVIDER_API_VERSION:
            raise ProviderError(
                "bad_request",
                f"{self.vendor} has provider API version {offer.api_version}, and this is {PROVIDER_API_VERSION}.",
            )
        self.capabilities, self.accepts = offer.capabilities, offer.accepts
        self.tool_use, self.max_options = offer.tool_use, offer.max_options
        return f"It offers {', '.join(offer.capabilities) or 'nothing'}."

    async def _relay(self, capability: str, request: Model, call: Call) -> JsonObject | ToolTurn | None:
        response = await self.client.post(
            f"{CALLS_PATH}/{capability}",
            params={"maxOutputTokens": call.max_output_tokens},
            headers={"content-type": "application/json"},
            content=request.model_dump_json(),
        )
        reply = self._read_as(Reply, response)
        call.is_mock = reply.is_mock
        # A failure that cost the server nothing is not to be priced by this side's overrides.
        is_unbilled = reply.error is not None and reply.usage is None and reply.cost_usd == 0
        if not is_unbilled:
            call.report(reply.usage, model=reply.model, cost_usd=reply.cost_usd)
        if reply.error:
            raise ProviderError(**dict(reply.error), maybe_billed=not is_unbilled)
        return reply.turn or reply.output

    def _read_as(self, shape: type[_M], response: httpx2.Response) -> _M:
        self.check(response)
        try:
            return shape.model_validate_json(response.content)
        except ValidationError:
            raise self.malformed("it is not what `vouchflow providers serve` sends") from None


async def create(setup: Setup) -> RemoteProvider:
    provider = RemoteProvider(setup)
    try:
        await provider.probe()
    except BaseException:
        await provider.close()
        raise
    return provider
