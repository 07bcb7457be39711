"""From `fast:anthropic` to a checked plan, and from a plan to an instance."""

import inspect
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from types import MappingProxyType
from typing import Any, NamedTuple, TypeAlias

from vouchflow.base.errors import ConfigurationError
from vouchflow.base.redaction import register_secrets
from vouchflow.base.settings import Settings
from vouchflow.sdk.capabilities import CAPABILITIES
from vouchflow.sdk.definition import NAME, NAME_RULE, ProviderDefinition, read_definition
from vouchflow.sdk.provider import Setup
from vouchflow.sdk.settings import SettingSources, settings_of

# The built-ins are written on the SDK, so it finds them by name, as it does any other package.
_BUILT_INS = "vouchflow.providers.builtin.table"

Entry: TypeAlias = str | Mapping[str, Any] | ProviderDefinition
"""`type`, `name:type`, a definition, or `{name, type, options}` whose type is a name or a definition."""


class NamedEntry(NamedTuple):
    name: str
    type: Any
    options: Mapping[str, Any]


@dataclass(frozen=True)
class ProviderPlan:
    """An instance with its type found and its settings resolved, yet to be created."""

    name: str
    type: str
    package: str
    version: str
    definition: ProviderDefinition = field(repr=False)
    sources: SettingSources = field(repr=False)
    settings: Mapping[str, Any] = field(repr=False)
    options: Mapping[str, Any] = field(repr=False)

    def lacks(self, capability: str) -> list[str]:
        """Settings of which one must be set before it can serve this capability of its type."""
        for key, setting in self.definition.settings.items():
            if setting.required and self.settings[key] is None:
                return [key]
        keys = self.definition.needs_one_of.get(capability, ())
        return [] if any(self.settings[key] for key in keys) else list(keys)

    @property
    def capabilities(self) -> list[str]:
        """Those that its settings let it serve."""
        return [name for name in self.definition.capabilities if not self.lacks(name)]

    async def create(self, host: Settings) -> Any:
        config = {
            "appEnv": host.app_env,
            "providerTimeoutMs": host.provider_timeout_ms,
            "llmTimeoutMs": host.llm_timeout_ms,
            "providerMaxAttempts": host.provider_max_attempts,
        }
        missing = {key: self.sources.missing_message(key) for key in self.settings}
        instance = self.definition.create(
            Setup(self.name, self.settings, self.options, MappingProxyType(config), missing)
        )
        if inspect.isawaitable(instance):
            instance = await instance
        for name in self.capabilities:
            if not callable(getattr(instance, CAPABILITIES[name].method, None)):
                raise ConfigurationError(
                    f"The type {self.type} declares {name}, but has no method `{CAPABILITIES[name].method}`."
                )
        return instance


@dataclass(frozen=True)
class LoadedProvider:
    name: str
    type: str
    package: str
    version: str
    instance: Any


def plan_providers(
    entries: Iterable[Entry] | None = None, environment: Mapping[str, str] | None = None
) -> list[ProviderPlan]:
    """Resolve and check instances without creating any. By default, those in VOUCHFLOW_PROVIDERS."""
    environment = os.environ if environment is None else environment
    if entries is None:
        entries = Settings.from_environment(environment).vouchflow_providers
    plans = [plan_entry(entry, environment) for entry in read_entries(entries)]
    for plan in plans:
        if not plan.capabilities:
            raise ConfigurationError(
                plan.sources.missing_message(*plan.lacks(plan.definition.capabilities[0]))
            )
    return plans


async def load_providers(
    entries: Iterable[Entry] | None = None, environment: Mapping[str, str] | None = None
) -> list[LoadedProvider]:
    """Create every instance, once all have passed their checks."""
    plans = plan_providers(entries, environment)
    host = Settings.from_environment(os.environ if environment is None else environment)
    return [
        LoadedProvider(plan.name, plan.type, plan.package, plan.version, await plan.create(host))
        for plan in plans
    ]


async def create_provider(entry: Entry, environment: Mapping[str, str] | None = None) -> LoadedProvider:
    [loaded] = await load_providers([entry], environment)
    return loaded


def read_entries(entries: Iterable[Entry]) -> list[NamedEntry]:
    """Check every name, before any package is imported."""
    named: dict[str, NamedEntry] = {}
    for position, given in enumerate(entries, 1):
        entry = _read_entry(given)
        for name in (entry.name, *([entry.type] if isinstance(entry.type, str) else [])):
            if not isinstance(name, str) or not NAME.fullmatch(name):
                # The entry is left out of the message, in case it is a misplaced key.
                raise ConfigurationError(
                    f"Entry {position} of VOUCHFLOW_PROVIDERS is not `type` or `name:type`. "
                    f"Each is {NAME_RULE}. A folder of packages goes in VOUCHFLOW_PROVIDER_PATH."
                )
        if named.setdefault(entry.name, entry) is not entry:
            raise ConfigurationError(f"Two provider instances are named {entry.name}.")
    return list(named.values())


def plan_entry(entry: NamedEntry, environment: Mapping[str, str]) -> ProviderPlan:
    """Its plan, which may still lack settings."""
    definition, package, version = _find_type(entry.type, environment)
    type_name = entry.type if isinstance(entry.type, str) else definition.name
    sources = SettingSources(entry.name, type_name, settings_of(definition))
    settings = sources.resolve(entry.options, environment)
    register_secrets(
        str(settings[key]) for key, setting in definition.settings.items() if setting.secret and settings[key]
    )
    return ProviderPlan(
        entry.name,
        type_name,
        package,
        definition.version or version,
        definition,
        sources,
        MappingProxyType(settings),
        entry.options,
    )


def _read_entry(entry: Any) -> NamedEntry:
    if isinstance(entry, str):
        name, colon, type_name = entry.partition(":")
        return NamedEntry(name.strip(), (type_name if colon else name).strip(), {})
    given = entry if isinstance(entry, Mapping) else {"type": entry}
    if unknown := given.keys() - {"name", "type", "options"}:
        raise ConfigurationError(f"A provider entry has name, type and options, and no {min(unknown)}.")
    kind = given.get("type", given.get("name"))
    if not isinstance(kind, str):
        kind = read_definition(kind, "The provider given in code")
    own_name = kind if isinstance(kind, str) else kind.name
    return NamedEntry(given.get("name", own_name), kind, given.get("options") or {})


def _find_type(kind: Any, environment: Mapping[str, str]) -> tuple[ProviderDefinition, str, str]:
    if not isinstance(kind, str):
        return kind, str(getattr(kind.create, "__module__", "")).partition(".")[0], "unknown"
    table = import_module(_BUILT_INS)
    if kind in table.BUILT_INS:
        return table.BUILT_INS[kind], "vouchflow", table.VERSION

    # Reading package metadata is slow to import, and most deployments never need it.
    from vouchflow.sdk.discovery import GROUP, load_entry_point

    found = load_entry_point(kind, environment.get("VOUCHFLOW_PROVIDER_PATH", ""))
    if found is None:
        raise ConfigurationError(
            f"There is no provider type {kind}. It is not built in ({', '.join(table.BUILT_INS)}), and no "
            f"package, installed or in VOUCHFLOW_PROVIDER_PATH, has it as an entry point in {GROUP}."
        )
    definition, package, version = found
    return read_definition(definition, f"The type {kind} of the package {package}"), package, version
