"""Where an instance's settings come from."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from vouchflow.base.errors import ConfigurationError
from vouchflow.sdk.capabilities import CAPABILITIES
from vouchflow.sdk.definition import ProviderDefinition, Setting

DEFAULT_CONCURRENCY = 40

_EVERY_INSTANCE = {
    "maxConcurrency": Setting(
        type="number", default=DEFAULT_CONCURRENCY, description="Requests in flight from one process."
    ),
}
_MODEL_INSTANCES = {
    "maxOutputTokens": Setting(type="number", description="The most that a model may write in one answer."),
    "inputUsdPerMtok": Setting(type="number", description="Overrides the price of a million input tokens."),
    "outputUsdPerMtok": Setting(type="number", description="The same for output tokens."),
    "cacheReadUsdPerMtok": Setting(type="number", description="The same for cached input tokens."),
}
_RETRIEVAL_INSTANCES = {
    "usdPerRequest": Setting(
        type="number", description="Overrides the price of a search, page or repository."
    ),
}
_COUNTS = ("maxConcurrency", "maxOutputTokens")
_BOOLEANS = {"true": True, "1": True, "yes": True, "on": True} | dict.fromkeys(
    ("false", "0", "no", "off"), False
)
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")


def settings_of(definition: ProviderDefinition) -> dict[str, Setting]:
    """A type's own settings, and those that the host gives it."""
    hosts = dict(_EVERY_INSTANCE)
    for name in definition.capabilities:
        hosts |= _RETRIEVAL_INSTANCES if CAPABILITIES[name].is_retrieval else _MODEL_INSTANCES
    settings = dict(definition.settings)
    for key, usual in hosts.items():
        # A type may give one of these a variable or a default of its own, but the host reads it as a number.
        own = settings.get(key, usual)
        settings[key] = replace(
            own, type="number", default=usual.default if own.default is None else own.default
        )
    return settings


@dataclass(frozen=True)
class SettingSources:
    """The settings of one instance. No message here shows a value, since any may be a misplaced secret."""

    instance: str
    type: str
    declared: Mapping[str, Setting]

    def variables(self, key: str) -> list[str]:
        """The variables that set it, the strongest first."""
        own = f"VOUCHFLOW_PROVIDER_{self.instance}_{_WORD_START.sub('_', key)}".upper().replace("-", "_")
        names = self.declared[key].env
        return [own, *([names] if isinstance(names, str) else names)]

    def best_known(self, key: str) -> str:
        """The variable to advise: the type's own if it has one."""
        return self.variables(key)[:2][-1]

    def missing_message(self, *keys: str) -> str:
        variables = [variable for key in keys for variable in self.variables(key)]
        return f"{self._subject} needs the setting {' or '.join(keys)}. Set {' or '.join(variables)}."

    def resolve(self, options: Mapping[str, Any], environment: Mapping[str, str]) -> dict[str, Any]:
        return {key: self._resolve(key, options, environment) for key in self.declared}

    @property
    def _subject(self) -> str:
        return f"The provider {self.instance} (type {self.type})"

    def _resolve(self, key: str, options: Mapping[str, Any], environment: Mapping[str, str]) -> Any:
        given = [(f"the option {key}", options.get(key))]
        given += [(variable, environment.get(variable, "").strip()) for variable in self.variables(key)]
        for source, value in given:
            if value is not None and value != "":
                try:
                    return _convert(key, self.declared[key], value)
                except ValueError as error:
                    raise ConfigurationError(f"{self._subject}: {source} must be {error}.") from None
        return self.declared[key].default


def _convert(key: str, setting: Setting, value: Any) -> Any:
    if setting.type == "boolean":
        if str(value).lower() not in _BOOLEANS:
            raise ValueError("true or false")
        return _BOOLEANS[str(value).lower()]
    if setting.type == "string":
        if not isinstance(value, str):
            raise ValueError("a string")
        return value
    try:
        number = float(str(value))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ValueError("a number")
    if key in _COUNTS and not (number >= 1 and number.is_integer()):
        raise ValueError("a whole number of 1 or more")
    if key in _MODEL_INSTANCES | _RETRIEVAL_INSTANCES and number < 0:
        raise ValueError("0 or more")
    return int(number) if number.is_integer() else number
