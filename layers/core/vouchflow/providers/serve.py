"""Serves this machine's providers to the `remote` type, behind a token."""

import asyncio
import hmac
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from pydantic import PositiveInt, ValidationError
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from vouchflow.base import limits
from vouchflow.base.errors import (
    ConfigurationError,
    InvalidError,
    NotFoundError,
    UnauthenticatedError,
    VouchflowError,
)
from vouchflow.base.ids import new_id
from vouchflow.base.logs import log_context
from vouchflow.base.model import Model
from vouchflow.base.redaction import register_secrets
from vouchflow.providers.calls import CallContext
from vouchflow.providers.inputs import describe_faults
from vouchflow.providers.manager import ProviderManager
from vouchflow.providers.pricing import add_costs
from vouchflow.providers.relay import CALLS_PATH, OFFER_PATH, Offer, RelayedError, Reply
from vouchflow.sdk import CAPABILITIES, PROVIDER_API_VERSION, Capability, ProviderError, ToolTurn

# A call's files in base64, its text, and its research.
_BODY_BYTES = 48 * limits.MIB


def create_provider_app(manager: ProviderManager, token: str) -> Starlette:
    if not token:
        raise ConfigurationError("Serving providers needs a token.")
    register_secrets([token])

    def endpoint(handle: Callable[[ProviderManager, Request], Awaitable[Model]]) -> Callable[[Request], Any]:
        async def respond(request: Request) -> Response:
            try:
                given = request.headers.get("authorization", "")
                if not hmac.compare_digest(given.encode(), f"Bearer {token}".encode()):
                    raise UnauthenticatedError("The token is missing or wrong.")
                return Response(
                    (await handle(manager, request)).model_dump_json(), media_type="application/json"
                )
            except VouchflowError as error:
                return JSONResponse({"error": {"code": error.code, "message": error.message}}, error.status)

        return respond

    return Starlette(
        routes=[
            Route(OFFER_PATH, endpoint(_offer)),
            Route(f"{CALLS_PATH}/{{capability}}", endpoint(_call), methods=["POST"]),
        ]
    )


async def _offer(manager: ProviderManager, request: Request) -> Offer:
    offered = [each.name for each in manager.capabilities() if each.available]
    models = {}
    for name in offered:
        # One that cannot be created says why when it is called, and does not hide the others.
        with suppress(ProviderError):
            if CAPABILITIES[name].is_model:
                models[name] = await manager.first_provider(name)
    readers = [provider for name, provider in models.items() if name != "llm.decide"]
    reads_pdf = readers and all("pdf" in getattr(each, "accepts", ()) for each in readers)
    return Offer(
        api_version=PROVIDER_API_VERSION,
        capabilities=offered,
        accepts=["text", "pdf"] if reads_pdf else ["text"],
        tool_use=getattr(models.get("llm.extract"), "tool_use", False),
        max_options=getattr(models.get("llm.decide"), "max_options", None),
    )


async def _call(manager: ProviderManager, request: Request) -> Reply:
    contract = CAPABILITIES.get(request.path_params["capability"])
    if contract is None:
        raise NotFoundError("There is no such capability.")
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        limits.check_size("The request", len(body), _BODY_BYTES)
    try:
        given = (contract.prepared or contract.input).model_validate_json(body)
        most_tokens = _Limit.model_validate(request.query_params).max_output_tokens
    except ValidationError as error:
        raise InvalidError(f"The request does not fit {contract.name}. {describe_faults(error)}.") from None

    context = CallContext(time.time() + limits.STEP_TIMEOUT_MS / 1000, new_id("req"))
    with log_context(request_id=context.request_id):
        work = asyncio.create_task(_relay(manager, contract, given, context, most_tokens))
    # With the body read, all that is left to receive is the caller hanging up.
    hung_up = asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([work, hung_up], return_when=asyncio.FIRST_COMPLETED)
        return work.result() if work.done() else Reply()
    finally:
        work.cancel()
        hung_up.cancel()


class _Limit(Model):
    max_output_tokens: PositiveInt | None = None


async def _relay(
    manager: ProviderManager,
    contract: Capability,
    given: Model,
    context: CallContext,
    most_tokens: int | None,
) -> Reply:
    try:
        answer = await manager.relay(contract, given, context, most_tokens)
        reply = Reply(turn=answer) if isinstance(answer, ToolTurn) else Reply(output=answer.model_dump())
    except ProviderError as error:
        reply = Reply(error=RelayedError.model_validate(error, from_attributes=True))
    usages = [record.usage for record in context.calls if record.usage]
    reply.usage = sum(usages[1:], usages[0]) if usages else None
    reply.model = context.calls[-1].model if context.calls else None
    reply.cost_usd = 0.0
    for record in context.calls:
        reply.cost_usd = add_costs(reply.cost_usd, record.cost_usd)
        reply.is_mock |= record.is_mock
    return reply
