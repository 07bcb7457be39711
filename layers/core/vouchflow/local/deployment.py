"""Puts the service together on one machine, and keeps its background work going."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from typing import Any, Literal, TypeAlias

from vouchflow.base.ids import new_id
from vouchflow.base.redaction import register_secrets
from vouchflow.base.settings import ConfiguredToken, Settings
from vouchflow.base.tokens import token_hash
from vouchflow.local.background import repeating
from vouchflow.local.blobs import FileBlobs
from vouchflow.local.dispatcher import TaskDispatcher
from vouchflow.local.home import Home
from vouchflow.local.presence import Presence
from vouchflow.local.table import SqliteTable
from vouchflow.local.timers import StoredTimers
from vouchflow.providers.manager import ProviderManager
from vouchflow.service.assembly import Service
from vouchflow.service.callers import Caller
from vouchflow.storage.format import migrate

Recovery: TypeAlias = Literal["all", "awaited", "none"]

LOCAL_USER = "local"

_CATCH_UP_SECONDS = 0.2
_SWEEP_SECONDS = 1.0
_GRACE_SECONDS = 5.0


def local_caller(request_id: str | None = None) -> Caller:
    """Whoever can open the home is its admin."""
    return Caller(LOCAL_USER, "admin", request_id or new_id("req"))


@asynccontextmanager
async def open_local(
    home: Home,
    *,
    mock: bool = False,
    providers: Sequence[Any] = (),
    environment: Mapping[str, str] | None = None,
    recover: Recovery = "all",
    serve: bool = False,
) -> AsyncIterator[Service]:
    """`serve` also fires schedules. `recover` is as in `Vouchflow.local`."""
    environment = home.environment() if environment is None else environment
    settings = _settings(home, {**environment, "ENABLE_MOCK_PROVIDERS": "true"} if mock else environment)
    async with AsyncExitStack() as resources:
        table = SqliteTable(home.path / "store.sqlite3")
        resources.callback(table.close)
        await migrate(table)
        presence = Presence(home.path / "processes")
        resources.callback(presence.leave)

        managers: dict[bool, ProviderManager] = {}

        def manager(force_mock: bool) -> ProviderManager:
            if force_mock not in managers:
                managers[force_mock] = ProviderManager(
                    settings, environment, table, entries=providers, force_mock=force_mock
                )
            return managers[force_mock]

        resources.push_async_callback(lambda: asyncio.gather(*(each.close() for each in managers.values())))
        dispatcher, timers = TaskDispatcher(presence), StoredTimers(table)
        blobs = FileBlobs(home.path / "blobs")
        service = Service(
            settings,
            table,
            blobs,
            dispatcher,
            timers,
            manager(mock),
            forces_mock=mock,
            mock_providers=partial(manager, True),
        )
        dispatcher.service = service
        resources.push_async_callback(dispatcher.close, _GRACE_SECONDS)

        await resources.enter_async_context(
            repeating(partial(dispatcher.catch_up, recover == "all"), _CATCH_UP_SECONDS)
        )
        if recover != "none":
            await resources.enter_async_context(repeating(service.sweep.run, _SWEEP_SECONDS))
        if serve:
            await resources.enter_async_context(
                repeating(partial(timers.fire_due, service.schedules.tick), _SWEEP_SECONDS)
            )
        yield service


def _settings(home: Home, environment: Mapping[str, str]) -> Settings:
    settings = Settings.from_environment(environment)
    token = home.token()
    register_secrets([token])
    local = ConfiguredToken(LOCAL_USER, "admin", token_hash(token))
    return settings.model_copy(update={"auth_tokens": (*settings.auth_tokens, local)})
