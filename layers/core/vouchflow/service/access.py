"""Authentication, rate limits, permissions and ownership."""

import hmac
import math
import time
from collections.abc import Iterable
from typing import Literal, Protocol, TypeAlias, TypeVar

from vouchflow.base.errors import ForbiddenError, NotFoundError, RateLimitedError, UnauthenticatedError
from vouchflow.base.settings import EVERYONE, ConfiguredToken, Role, Settings
from vouchflow.base.tokens import token_hash
from vouchflow.service import views
from vouchflow.service.callers import PERMISSIONS, Caller, Permission
from vouchflow.storage.ports import Add, Key
from vouchflow.storage.store import Store
from vouchflow.storage.tokens import TokenRecord

Allowance: TypeAlias = Literal["execution", "probe"]
"""What has a rate limit of its own, besides the one for every request."""


class _Owned(Protocol):
    @property
    def id(self) -> str: ...

    @property
    def owner(self) -> str: ...


_Record = TypeVar("_Record", bound=_Owned)


class Access:
    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings = settings
        self._store = store

    async def authenticate(self, token: str | None, request_id: str, address: str) -> Caller:
        settings = self._settings
        found = await self._identify(token_hash(token)) if token else None
        if found is None:
            await self._count(
                f"address:{address[:64]}", "failed sign-ins", settings.failed_sign_in_limit_per_minute
            )
            raise UnauthenticatedError(
                "This token is not known, or has been revoked."
                if token
                else "Send `Authorization: Bearer <token>`."
            )
        caller = Caller(found.name, found.role, request_id, credential=found.sha256[:32])
        await self._count(caller.credential, "requests", settings.rate_limit_per_minute)
        return caller

    async def _identify(self, sha256: str) -> ConfiguredToken | TokenRecord | None:
        matches = [each for each in self._settings.auth_tokens if hmac.compare_digest(each.sha256, sha256)]
        return matches[0] if matches else await self._store.tokens.by_hash(sha256)

    async def limit(self, caller: Caller, kind: Allowance) -> None:
        settings = self._settings
        most = (
            settings.probe_rate_limit_per_minute
            if kind == "probe"
            else settings.execution_rate_limit_per_minute
        )
        await self._count(caller.credential, f"{kind}s", most)

    async def _count(self, who: str, what: str, most: int) -> None:
        minute, second = divmod(time.time(), 60)
        key = Key(f"rate:{who}", str(int(minute)))
        totals = await self._store.table.add(Add(key, {what: 1}, expires_at=(int(minute) + 2) * 60))
        if totals[what] > most:
            wait = math.ceil(60 - second)
            raise RateLimitedError(
                f"That is over the limit of {most} {what} a minute. Try again in {wait} s.",
                details={"retryAfterSeconds": wait},
            )

    async def me(self, caller: Caller) -> views.Me:
        return views.Me(
            name=caller.name,
            role=caller.role,
            permissions=list(PERMISSIONS[caller.role]),
            webhook_secret=await self._store.tokens.webhook_secret(caller.name),
        )

    async def acting_for(self, owner: str, request_id: str) -> Caller:
        """An owner who is not present, as when a schedule fires. They have the best role of their tokens."""
        roles: set[Role] = {each.role for each in self._settings.auth_tokens if each.name == owner}
        roles.update(token.role for token in await self._store.tokens.of_user(owner))
        if not roles:
            raise ForbiddenError(f"{owner} has no token left.", code="owner_revoked")
        return Caller(owner, "admin" if "admin" in roles else "user", request_id)

    async def on_behalf_of(self, caller: Caller, owner: str) -> Caller:
        """The owner, when an admin sets something going that will be theirs."""
        return caller if caller.name == owner else await self.acting_for(owner, caller.request_id)

    async def require(self, caller: Caller, permission: Permission) -> None:
        if not caller.may(permission):
            await self._store.table.write([caller.did("permission.deny", permission=permission)])
            raise ForbiddenError(f"This needs the permission {permission}, which only admins have.")

    async def owned(self, caller: Caller, kind: str, record: _Record | None) -> _Record:
        """The record, if the caller may see it. Another's is answered as if it did not exist."""
        if record is not None:
            if caller.sees_only in (None, record.owner):
                return record
            await self._store.table.write(
                [caller.did("permission.deny", record.id, permission="records:all")]
            )
        raise NotFoundError(f"There is no such {kind}.")

    def allowed_capabilities(self, caller: Caller) -> tuple[str, ...] | None:
        """None is everything."""
        lists = self._settings.user_allowed_capabilities
        return None if caller.may("capabilities:all") else lists.get(caller.name, lists.get(EVERYONE))

    async def require_capabilities(
        self, caller: Caller, capabilities: Iterable[str], target: str | None
    ) -> None:
        allowed = self.allowed_capabilities(caller)
        if allowed is not None and (refused := sorted(set(capabilities).difference(allowed))):
            await self._store.table.write([caller.did("permission.deny", target, capabilities=refused)])
            raise ForbiddenError(
                f"{caller.name} may not use {', '.join(refused)}. An admin sets this in USER_ALLOWED_CAPABILITIES.",
                code="capability_not_allowed",
                details={"capabilities": refused},
            )
