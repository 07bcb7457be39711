from collections.abc import Mapping
from typing import NamedTuple, Self


class Resources(NamedTuple):
    """What the template made. It names each to the functions in a variable, such as STACK_TABLE."""

    name: str
    table: str
    bucket: str
    secret: str
    state_machine: str
    events_function: str
    schedule_group: str
    scheduler_role: str

    @classmethod
    def from_environment(cls, environment: Mapping[str, str]) -> Self:
        return cls(*(environment[f"STACK_{field.upper()}"] for field in cls._fields))

    def capability_function(self, capability: str) -> str:
        return f"{self.name}-{capability.replace('.', '-')}"
