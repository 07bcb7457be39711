"""Which instances there are, and which of them may serve a capability."""

from collections.abc import Iterable, Mapping, Sequence

from vouchflow.base.errors import ConfigurationError, ConflictError
from vouchflow.base.settings import Settings
from vouchflow.providers.builtin.table import BUILT_INS, MOCK
from vouchflow.providers.instance import Instance
from vouchflow.sdk import CAPABILITIES, Entry, ProviderPlan, plan_providers
from vouchflow.sdk.loader import NamedEntry, plan_entry, read_entries

_MOCK_SWITCH = "ENABLE_MOCK_PROVIDERS"


class Router:
    def __init__(
        self, settings: Settings, environment: Mapping[str, str], entries: Iterable[Entry], force_mock: bool
    ) -> None:
        self._force_mock = force_mock
        self._mock_is_on = force_mock or settings.enable_mock_providers
        self._routing = {} if force_mock else settings.provider_routing

        named = read_entries([*entries, *settings.vouchflow_providers])
        # Under --mock no real provider is set up, so a missing key or package stops nothing.
        named = [entry for entry in named if not force_mock or entry.type == MOCK.name]
        plans = plan_providers([entry._asdict() for entry in named], environment)
        self.plans = {plan.name: plan for plan in plans}
        """Every named instance and every built-in, whether or not it is on."""
        for name in [MOCK.name] if force_mock else BUILT_INS:
            if name not in self.plans:
                self.plans[name] = plan = plan_entry(NamedEntry(name, name, {}), environment)
                if self._mock_is_on if name == MOCK.name else plan.capabilities:
                    plans.append(plan)
        self.instances = {plan.name: Instance(plan, settings) for plan in plans}

        if MOCK.name in self.instances and not self.instances[MOCK.name].is_mock:
            raise ConfigurationError("Only an instance of the type mock may be named mock.")
        if settings.app_env == "production" and any(each.is_mock for each in self.instances.values()):
            raise ConfigurationError("APP_ENV=production refuses the mock.")
        self._check_routing()
        self._chains = {capability: self._make_chain(capability) for capability in CAPABILITIES}

    def chain(self, capability: str, pinned: str | None = None) -> Sequence[Instance]:
        """The instances that may serve it, best first. Only a capability that falls back tries a second."""
        if pinned is not None:
            instance = self.instances.get(pinned)
            if instance and instance.serves(capability) and pinned in self._routing.get(capability, [pinned]):
                return [instance]
            if not self._force_mock:
                raise ConflictError(self._explain_pin(capability, pinned), code="no_provider")
        if chain := [each for each in self._chains[capability] if each.serves(capability)]:
            return chain
        raise ConflictError(self._explain(capability), code="no_provider")

    def missing(self, plan: ProviderPlan, capabilities: Iterable[str]) -> list[str]:
        """The variables that would let it serve these."""
        if plan.definition is MOCK and plan.name not in self.instances:
            return [_MOCK_SWITCH]
        keys = dict.fromkeys(key for capability in capabilities for key in plan.lacks(capability))
        return [plan.sources.best_known(key) for key in keys]

    def _check_routing(self) -> None:
        for capability, names in self._routing.items():
            if capability not in CAPABILITIES or not names:
                raise ConfigurationError(
                    f"PROVIDER_ROUTING: each entry is capability=provider,provider, and `{capability}="
                    f"{','.join(names)}` is not. The capabilities are {', '.join(CAPABILITIES)}."
                )
            for name in names:
                if fault := self._why_never(capability, name):
                    raise ConfigurationError(f"PROVIDER_ROUTING: {fault}")

    def _make_chain(self, capability: str) -> list[Instance]:
        able = {name: each for name, each in self.instances.items() if each.serves(capability)}
        if capability in self._routing:
            return [able[name] for name in dict.fromkeys(self._routing[capability]) if name in able]
        if self._mock_is_on:
            return [able[MOCK.name]]
        # A real provider never falls back to a mock, unless the routing says so.
        chain = list(able.values())
        return [each for each in chain if each.is_mock == chain[0].is_mock]

    def _why_never(self, capability: str, name: str) -> str | None:
        if name not in self.plans:
            return f"There is no provider named {name}. There are {', '.join(self.plans)}."
        if capability not in self.plans[name].definition.capabilities:
            return f"The provider {name} does not offer {capability}."
        return None

    def _explain_pin(self, capability: str, pinned: str) -> str:
        allowed = self._routing.get(capability, [pinned])
        if pinned not in allowed:
            return f"PROVIDER_ROUTING allows only {', '.join(allowed)} for {capability}, not {pinned}."
        never = self._why_never(capability, pinned)
        return (
            never or f"The provider {pinned} cannot serve {capability}.{self._advise(capability, [pinned])}"
        )

    def _explain(self, capability: str) -> str:
        if routed := self._routing.get(capability):
            names, advice = " or ".join(routed), self._advise(capability, routed)
            return f"PROVIDER_ROUTING gives {capability} to {names}, which is not set up.{advice}"
        vendors = [
            name
            for name, plan in self.plans.items()
            if capability in plan.definition.capabilities and plan.type not in ("remote", MOCK.name)
        ]
        return f"No provider is set up for {capability}.{self._advise(capability, vendors)}"

    def _advise(self, capability: str, names: Iterable[str]) -> str:
        variables = [variable for name in names for variable in self.missing(self.plans[name], [capability])]
        return f" Set {' or '.join(variables)}." if variables else ""
