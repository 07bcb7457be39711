from collections.abc import Callable

from vouchflow.base.settings import Settings
from vouchflow.execution.approvals import Approvals
from vouchflow.execution.engine import Engine
from vouchflow.execution.intake import Intake
from vouchflow.execution.lanes import LaneRunner
from vouchflow.execution.ports import Dispatcher
from vouchflow.execution.runner import StepRunner
from vouchflow.execution.worker import Worker
from vouchflow.providers.manager import ProviderManager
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
        forces_mock: bool = False,
        mock_providers: Callable[[], ProviderManager] | None = None,
    ) -> None:
        self.settings = settings
        self.dispatcher = dispatcher
        self.provider_manager = providers
        self.forces_mock = forces_mock
        self._mock_providers = mock_providers
        self.store = store = Store(table, blobs)
        self.engine = engine = Engine(store, dispatcher, settings.max_concurrent_executions)
        self.approvals = Approvals(store, engine)
        intake, worker = Intake(store, engine), Worker(store, engine, self.providers_for)
        self.runner = StepRunner(intake, worker, self.approvals)
        self.lanes = LaneRunner(store, engine, intake, worker)

    def providers_for(self, state: ExecutionState) -> ProviderManager:
        return self._mock_providers() if state.force_mock and self._mock_providers else self.provider_manager
