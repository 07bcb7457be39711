"""How a type of provider is declared."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, TypeAlias

from vouchflow.base.errors import ConfigurationError
from vouchflow.sdk.capabilities import CAPABILITIES
from vouchflow.sdk.provider import Setup
from vouchflow.sdk.usage import Price

PROVIDER_API_VERSION = 1

NAME = re.compile(r"[a-z][a-z0-9-]{0,62}")
NAME_RULE = "lower-case letters, digits and `-`, starting with a letter, at most 63 characters"

Pricing: TypeAlias = Price | Callable[[str, Mapping[str, Any]], Price | None] | None


@dataclass(frozen=True, kw_only=True)
class Setting:
    description: str = ""
    env: str | Sequence[str] = ()
    type: Literal["string", "number", "boolean"] = "string"
    default: str | float | bool | None = None
    required: bool = False
    secret: bool = False


@dataclass(frozen=True, kw_only=True)
class ProviderDefinition:
    """See `define_provider`."""

    name: str
    title: str
    description: str
    version: str | None
    api_version: int
    capabilities: Sequence[str]
    settings: Mapping[str, Setting]
    create: Callable[[Setup], Any]
    price: Pricing
    needs_one_of: Mapping[str, Sequence[str]]
    probe_cache_seconds: float


def define_provider(
    *,
    name: str,
    capabilities: Sequence[str],
    create: Callable[[Setup], Any],
    title: str | None = None,
    description: str = "",
    version: str | None = None,
    api_version: int = PROVIDER_API_VERSION,
    settings: Mapping[str, Setting] | None = None,
    price: Pricing = None,
    needs_one_of: Mapping[str, Sequence[str]] | None = None,
    probe_cache_seconds: float = 0,
) -> ProviderDefinition:
    """Declare a type of provider. It is checked when it is loaded.

    `create` makes an instance from a `Setup`, and may be async; a subclass of `Provider` will do.
    `version` defaults to that of the package. `price` is a `Price`, or a function of the capability and the
    settings that gives one; without it, cost is unknown. `needs_one_of` maps a capability to settings, and
    offers it only while one of them is set. `probe_cache_seconds` is for a probe that may be run only rarely.
    """
    return ProviderDefinition(
        name=name,
        title=title or name,
        description=description,
        version=version,
        api_version=api_version,
        capabilities=capabilities,
        settings=settings or {},
        create=create,
        price=price,
        needs_one_of=needs_one_of or {},
        probe_cache_seconds=probe_cache_seconds,
    )


def read_definition(found: Any, origin: str) -> ProviderDefinition:
    """Check a definition by its shape, whatever its class: a package may bring its own."""
    for key in ("api_version", "name", "capabilities", "create"):
        if not hasattr(found, key):
            raise ConfigurationError(f"{origin} is not a provider definition: it has no `{key}`.")
    if found.api_version != PROVIDER_API_VERSION:
        raise ConfigurationError(
            f"{origin} is written for provider API version {found.api_version!r}, "
            f"and this Vouchflow has version {PROVIDER_API_VERSION}."
        )
    given = _attributes(found, ProviderDefinition)
    settings = given.get("settings") or {}
    if not isinstance(settings, Mapping) or not all(hasattr(each, "env") for each in settings.values()):
        raise ConfigurationError(f"{origin}: `settings` must map each key to a Setting.")
    given["settings"] = {key: Setting(**_attributes(each, Setting)) for key, each in settings.items()}
    definition = define_provider(**given)
    if fault := _find_fault(definition):
        raise ConfigurationError(f"{origin}: {fault}.")
    return definition


def _attributes(found: object, shape: type) -> dict[str, Any]:
    return {each.name: getattr(found, each.name) for each in fields(shape) if hasattr(found, each.name)}


def _find_fault(definition: ProviderDefinition) -> str | None:
    if not isinstance(definition.name, str) or not NAME.fullmatch(definition.name):
        return f"its name must be {NAME_RULE}"
    if not callable(definition.create):
        return "`create` must be callable"
    if not isinstance(definition.capabilities, list | tuple) or not definition.capabilities:
        return "`capabilities` must be a list of at least one capability"
    for capability in definition.capabilities:
        if capability not in CAPABILITIES:
            return f"{capability!r} is not one of the capabilities {', '.join(CAPABILITIES)}"
    for key, setting in definition.settings.items():
        if not re.fullmatch(r"[A-Za-z]\w*", str(key), re.ASCII):
            return f"the setting key {key!r} must be a word such as apiKey"
        if setting.type not in ("string", "number", "boolean"):
            return f"the setting {key} must have the type string, number or boolean"
    for keys in definition.needs_one_of.values():
        if unknown := [key for key in keys if key not in definition.settings]:
            return f"`needs_one_of` names {unknown[0]!r}, which is not one of its settings"
    return None
