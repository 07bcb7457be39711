"""A step as it was written, which may be wrong in any way.

Checks read steps through this, so that one malformed key does not hide the faults in the others.
"""

from dataclasses import dataclass
from functools import cached_property

from vouchflow.base.jsondata import Json, JsonObject
from vouchflow.workflow.locations import Location
from vouchflow.workflow.wording import fold


def as_object(value: Json) -> JsonObject:
    return value if isinstance(value, dict) else {}


def as_text(value: Json) -> str | None:
    return value if isinstance(value, str) else None


def as_list(value: Json) -> list[Json]:
    """A lone value stands for a list of one."""
    return value if isinstance(value, list) else [] if value is None else [value]


def defaults_of(input_schema: Json) -> JsonObject:
    properties = as_object(as_object(input_schema).get("properties"))
    return {name: schema["default"] for name, schema in properties.items() if "default" in as_object(schema)}


@dataclass(frozen=True, eq=False)
class DraftStep:
    index: int
    data: JsonObject

    def at(self, *keys: str | int) -> Location:
        return ("steps", self.index, *keys)

    @property
    def id(self) -> str | None:
        return as_text(self.data.get("id"))

    @property
    def capability(self) -> str | None:
        return as_text(self.data.get("capability"))

    @property
    def input(self) -> JsonObject:
        return as_object(self.data.get("input"))

    @property
    def verification(self) -> JsonObject:
        return as_object(self.data.get("verification"))

    @property
    def has_for_each(self) -> bool:
        return self._meant("forEach") is not None

    @property
    def continues_on_error(self) -> bool:
        return bool(self._meant("continueOnError"))

    @cached_property
    def depends_on(self) -> list[str]:
        return list(
            dict.fromkeys(each for each in as_list(self._meant("dependsOn")) if isinstance(each, str))
        )

    def _meant(self, key: str) -> Json:
        """Also under a spelling such as `depends_on`, so that it is one error and not the start of many."""
        return self._by_folded_key.get(key.lower())

    @cached_property
    def _by_folded_key(self) -> JsonObject:
        return {fold(key): value for key, value in self.data.items()}
