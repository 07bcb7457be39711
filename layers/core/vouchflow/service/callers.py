"""Who is asking, and what their role lets them do."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, TypeAlias

from vouchflow.base.settings import Role
from vouchflow.storage import audit
from vouchflow.storage.ports import Put

Permission: TypeAlias = Literal[
    "records:own", "providers:read", "records:all", "capabilities:all",
    "providers:probe", "tokens:manage", "metrics:read", "audit:read",
]  # fmt: skip

_USER: tuple[Permission, ...] = ("records:own", "providers:read")
PERMISSIONS: Mapping[Role, tuple[Permission, ...]] = {
    "user": _USER,
    "admin": (
        *_USER,
        "records:all",
        "capabilities:all",
        "providers:probe",
        "tokens:manage",
        "metrics:read",
        "audit:read",
    ),
}


class Caller(NamedTuple):
    """`credential` names the token, for rate limits."""

    name: str
    role: Role
    request_id: str
    credential: str = ""

    def may(self, permission: Permission) -> bool:
        return permission in PERMISSIONS[self.role]

    @property
    def sees_only(self) -> str | None:
        """The owner whose records they see, or None for everyone's."""
        return None if self.may("records:all") else self.name

    def did(self, action: str, target: str | None = None, **details: object) -> Put:
        """The write that audits an action. Make it together with the change itself."""
        return audit.recording(self.name, action, target, self.request_id, details)
