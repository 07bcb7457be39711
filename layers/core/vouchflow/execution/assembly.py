from collections.abc import Callable

from vouchflow.base.settings import Settings
from vouchflow.execution.approvals import Approvals
from vouchflow.execution.engine import Engine
from vouchflow.execution.ports import Dispatcher, Timers
from vouchflow.execution.purge import Purge
from vouchflow.execution.runner import StepRunner
from vouchflow.execution.sweep import Sweep
from vouchflow.execution.webhooks import Webhooks
from vouchflow.execution.worker import Worker
from vouchflow.providers.manager import ProviderManager
from vouchflow.providers.url_guard import UrlGuard
from vouchflow.storage.ports import Blobs, Table
from vouchflow.storage.state import ExecutionState
from vouchflow.storage.store import Store


class Runtime:
    """All that it takes to run executions, put together over the ports.

    `forces_mock` is `--mock`. `mock_providers` gives the manager for executions that were started under it.
    """

    def __init__(
        self,
        settings: Settings,
        table: Table,
        blobs: Blobs,
        dispatcher: Dispatcher,
        providers: ProviderManager,
        *,
        timers: Timers | None = None,
        forces_mock: bool = False,
        mock_providers: Callable[[], ProviderManager] | None = None,
        guard: UrlGuard | None = None,
    ) -> None:
        self.settings = settings
        self.dispatcher = dispatcher
        self.provider_manager = providers
        self.forces_mock = forces_mock
        self._mock_providers = mock_providers
        self.store = store = Store(table, blobs)
        self.engine = engine = Engine(store, dispatcher, settings.max_concurrent_executions)
        self.approvals = Approvals(store, engine)
        self.webhooks = Webhooks(
            store, settings, guard or UrlGuard(settings.url_allowlist, settings.url_denylist)
        )
        self.runner = StepRunner(store, engine, Worker(store, engine, self.providers_for), self.approvals)
        purge = Purge(store, engine, dispatcher, timers)
        self.sweep = Sweep(store, engine, dispatcher, self.approvals, self.webhooks, purge)

    def providers_for(self, state: ExecutionState) -> ProviderManager:
        return self._mock_providers() if state.force_mock and self._mock_providers else self.provider_manager
