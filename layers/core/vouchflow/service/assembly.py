from collections.abc import Callable
from difflib import get_close_matches

from vouchflow.base.errors import ConfigurationError
from vouchflow.base.settings import Settings
from vouchflow.execution.assembly import Runtime
from vouchflow.execution.ports import Dispatcher, Timers
from vouchflow.providers.manager import ProviderManager
from vouchflow.providers.url_guard import UrlGuard
from vouchflow.service.access import Access
from vouchflow.service.audit import AuditTrail
from vouchflow.service.executions import Executions
from vouchflow.service.files import Files
from vouchflow.service.metrics import Metrics
from vouchflow.service.providers import Providers
from vouchflow.service.purge import Purge
from vouchflow.service.schedules import Schedules
from vouchflow.service.starts import Starts
from vouchflow.service.sweep import Sweep
from vouchflow.service.ticks import Ticks
from vouchflow.service.timekeeper import Timekeeper
from vouchflow.service.tokens import Tokens
from vouchflow.service.webhooks import Webhooks
from vouchflow.service.workflows import Workflows
from vouchflow.storage.format import check_format
from vouchflow.storage.ports import Blobs, Table
from vouchflow.workflow.definition import CONTRACTS


class Service(Runtime):
    """Every use case, put together over the four ports."""

    def __init__(
        self,
        settings: Settings,
        table: Table,
        blobs: Blobs,
        dispatcher: Dispatcher,
        timers: Timers,
        providers: ProviderManager,
        *,
        forces_mock: bool = False,
        mock_providers: Callable[[], ProviderManager] | None = None,
        guard: UrlGuard | None = None,
    ) -> None:
        _check_allowlist(settings)
        super().__init__(
            settings,
            table,
            blobs,
            dispatcher,
            providers,
            forces_mock=forces_mock,
            mock_providers=mock_providers,
        )
        self.access = access = Access(settings, self.store)
        self.workflows = Workflows(self, access)
        webhooks = Webhooks(
            self.store, settings, guard or UrlGuard(settings.url_allowlist, settings.url_denylist)
        )
        timekeeper = Timekeeper(self.store, timers)
        starts = Starts(self, access, self.workflows, webhooks)
        self.executions = Executions(self, access, self.workflows, starts)
        ticks = Ticks(self, access, starts, timekeeper)
        self.schedules = Schedules(self, access, self.workflows, webhooks, timekeeper, ticks)
        self.sweep = Sweep(self, timekeeper, webhooks, Purge(self, timekeeper))
        self.providers = Providers(self, access)
        self.files = Files(self.store, access)
        self.tokens = Tokens(settings, self.store, access)
        self.metrics = Metrics(table, access)
        self.audit = AuditTrail(table, access)

    async def ready(self) -> None:
        await check_format(self.store.table)


def _check_allowlist(settings: Settings) -> None:
    for names in settings.user_allowed_capabilities.values():
        for name in set(names).difference(CONTRACTS):
            nearest = get_close_matches(name, CONTRACTS, n=1, cutoff=0)[0]
            raise ConfigurationError(
                f"Bad setting. USER_ALLOWED_CAPABILITIES: {name!r} is no capability. Did you mean {nearest}?"
            )
