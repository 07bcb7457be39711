"""The one way in to the providers. It takes a call from a step's input to its output."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from msgspec.structs import replace

from vouchflow.base.deadlines import Deadlines
from vouchflow.base.errors import ForbiddenError, VouchflowError
from vouchflow.base.jsondata import JsonObject
from vouchflow.base.model import Failure, Model
from vouchflow.base.redaction import redact
from vouchflow.base.settings import Settings
from vouchflow.providers import listing, probes
from vouchflow.providers.calls import CallContext, Repair, Route
from vouchflow.providers.health import Health
from vouchflow.providers.inputs import make_request, read_input
from vouchflow.providers.instance import Instance
from vouchflow.providers.outputs import make_output, read_answer
from vouchflow.providers.repair import with_repair
from vouchflow.providers.routing import Router
from vouchflow.providers.status import CapabilityStatus, ProbeResult, ProviderHealth, ProviderStatus
from vouchflow.providers.url_guard import UrlGuard
from vouchflow.providers.visit import Visit, unpriced
from vouchflow.sdk import (
    CAPABILITIES,
    Capability,
    Entry,
    ExtractInput,
    ExtractRequest,
    PageInput,
    PageOutput,
    ProviderError,
    RerankInput,
    ToolTurn,
)
from vouchflow.storage.ports import Table

_T = TypeVar("_T")


class ProviderManager:
    """Making one checks the configuration. Each instance is created at its first call."""

    def __init__(
        self,
        settings: Settings,
        environment: Mapping[str, str],
        table: Table,
        *,
        entries: Iterable[Entry] = (),
        force_mock: bool = False,
        guard: UrlGuard | None = None,
    ) -> None:
        self._settings = settings
        self._table = table
        self._router = Router(settings, environment, entries, force_mock)
        self._health = Health(table)
        self._deadlines = Deadlines()
        self._guard = guard or UrlGuard(settings.url_allowlist, settings.url_denylist)

    def route(self, capability: str, pinned: str | None = None) -> Route:
        """The first choice. Raises `no_provider`, naming the setting that is missing."""
        return self._router.chain(capability, pinned)[0].routes[capability]

    def require_prices(self, capability: str, pinned: str | None = None) -> None:
        """Raise `unpriced_model` unless a budget can bound it. This may load the price table, which blocks."""
        first = self._router.chain(capability, pinned)[0]
        if not first.tariffs[capability].is_known():
            raise unpriced(first, capability)

    async def call(
        self, capability: str, data: JsonObject, context: CallContext, repair: Repair | None = None
    ) -> JsonObject:
        contract = CAPABILITIES[capability]
        given = await read_input(contract, data)
        if type(given) is RerankInput and not given.documents:
            return {"results": []}

        async def ask(visit: Visit) -> JsonObject:
            request = await make_request(given, visit)
            if repair:
                request = with_repair(request, repair)
            if type(given) is ExtractInput and isinstance(request, ExtractRequest):
                answer: Model = await self._research(given, request, visit)
            else:
                answer = read_answer(contract.output, await visit.send(request))
            if type(given) is PageInput and isinstance(answer, PageOutput) and answer.url != given.url:
                # The provider followed a redirect, which must be no way round the guard.
                self._guard.check_redirect(answer.url)
            return await make_output(given, answer, visit)

        return await self._dispatch(contract, given, context, self._settings.provider_max_attempts, ask)

    async def relay(
        self, contract: Capability, request: Model, context: CallContext, most_tokens: int | None
    ) -> Model:
        """Pass on one request that another host has prepared. That host retries it, and judges the answer."""

        async def ask(visit: Visit) -> Model:
            visit.limit_output(most_tokens)
            answer = await visit.send(request)
            return answer if isinstance(answer, ToolTurn) else read_answer(contract.output, answer)

        return await self._dispatch(contract, request, context, 1, ask)

    async def first_provider(self, capability: str) -> Any:
        """The provider's own object, for reading what it declares."""
        return await self._router.chain(capability)[0].create()

    def capabilities(self) -> list[CapabilityStatus]:
        return listing.describe_capabilities(self._router)

    async def statuses(self) -> list[ProviderStatus]:
        return listing.describe_providers(self._router, await self.health())

    async def health(self) -> list[ProviderHealth]:
        return await self._health.report(list(self._router.instances))

    async def probe(self) -> list[ProbeResult]:
        return await asyncio.gather(
            *(probes.probe(each, self._table) for each in self._router.instances.values())
        )

    async def close(self) -> None:
        await asyncio.gather(*(each.close() for each in self._router.instances.values()))

    async def _dispatch(
        self,
        contract: Capability,
        given: Model,
        context: CallContext,
        attempts: int,
        ask: Callable[[Visit], Awaitable[_T]],
    ) -> _T:
        """Ask each provider that may serve the call, until one answers."""
        chain = self._router.chain(contract.name, context.provider)
        if type(given) is PageInput:
            self._guard.check_form(given.url)
            # The mock opens nothing, and must work with no network.
            if not all(each.is_mock for each in chain):
                await self._guard.check(given.url)

        failures: list[tuple[str, ProviderError]] = []
        for instance in await self._order(chain, contract, context):
            try:
                visit = Visit(instance, contract, context, self._settings, attempts, self._deadlines)
                return await self._record(visit, ask)
            except _NotOfferedError:
                return await self._dispatch(contract, given, context, attempts, ask)
            except ProviderError as error:
                failures.append((instance.name, error))
                # A step that ran out of time says nothing about the provider.
                if time.time() >= context.deadline:
                    break
                await self._health.note_failure(instance.name, error.code)
                is_missing_page = error.code == "not_found" and type(given) is PageInput
                if is_missing_page or error.code in ("invalid_input", "blocked_url"):
                    break
        raise _combine(failures)

    async def _order(
        self, chain: Sequence[Instance], contract: Capability, context: CallContext
    ) -> Sequence[Instance]:
        if not contract.falls_back:
            chain = chain[:1]
        elif context.budget:
            for each in chain[1:]:
                await each.tariffs[contract.name].load()
            chain = [chain[0], *(each for each in chain[1:] if each.tariffs[contract.name].is_known())]
        return await self._health.order(chain)

    async def _record(self, visit: Visit, ask: Callable[[Visit], Awaitable[_T]]) -> _T:
        instance, record, calls = visit.instance, visit.record, visit.context.calls
        started = time.monotonic()
        calls.append(record)
        try:
            if instance.provider is None:
                await visit.create_provider()
                if not instance.serves(record.capability):
                    calls[:] = [each for each in calls if each is not record]
                    raise _NotOfferedError
            output = await ask(visit)
        except VouchflowError as error:
            error.message = redact(error.message)
            record.error = Failure(code=error.code, message=error.message)
            raise
        except asyncio.CancelledError:
            record.error = Failure(code="cancelled", message="The call was dropped.")
            raise
        finally:
            record.latency_ms = round((time.monotonic() - started) * 1000)
        await self._health.note_success(instance.name)
        return output

    async def _research(self, given: ExtractInput, request: ExtractRequest, visit: Visit) -> Model:
        from vouchflow.providers.research import Research

        context = visit.context
        for tool in given.tools:
            if not context.may_use(tool):
                raise ForbiddenError(f"You may not use {tool}, so the step cannot research with it.")
            self._router.chain(tool)
        unpinned = replace(context, provider=None)
        return await Research(given, lambda tool, data: self.call(tool, data, unpinned)).run(
            request, visit.send
        )


class _NotOfferedError(Exception):
    """Once created, the instance turned out not to offer the capability, so the call is routed again."""


def _combine(failures: list[tuple[str, ProviderError]]) -> ProviderError:
    last = failures[-1][1]
    if len(failures) > 1:
        last.message = " ".join(f"{name} ({error.code}): {error.message}" for name, error in failures)
        last.args = (last.message,)
    return last
