"""Stored tokens, and the secret that signs each user's webhooks."""

import base64
import secrets

from vouchflow.base.settings import Role
from vouchflow.storage.ports import ABSENT, Delete, Key, Put, Table, Write
from vouchflow.storage.records import Record, retry_on_conflict
from vouchflow.storage.scans import rows_of

LISTING = "tokens"


class TokenRecord(Record):
    id: str
    name: str
    role: Role
    sha256: str
    created_at: float


class _WebhookSecret(Record):
    secret: str


def _keys(token: TokenRecord) -> list[Key]:
    return [
        Key(LISTING, token.id),
        Key(f"token:{token.sha256}", "token"),
        Key(f"user:{token.name}", token.id),
    ]


class Tokens:
    def __init__(self, table: Table) -> None:
        self._table = table

    async def by_hash(self, sha256: str) -> TokenRecord | None:
        row = await self._table.get(Key(f"token:{sha256}", "token"))
        return TokenRecord.decode(row) if row else None

    async def of_user(self, name: str) -> list[TokenRecord]:
        return [TokenRecord.decode(row) async for row in rows_of(self._table, f"user:{name}", "tok_")]

    def saving(self, token: TokenRecord) -> list[Write]:
        return [Put(key, token.encode()) for key in _keys(token)]

    def deleting(self, token: TokenRecord) -> list[Write]:
        return [Delete(key) for key in _keys(token)]

    async def webhook_secret(self, name: str) -> str:
        """Made on first use, in the form that Standard Webhooks libraries take."""
        key = Key(f"user:{name}", "webhook-secret")

        async def attempt() -> str:
            if row := await self._table.get(key):
                return _WebhookSecret.decode(row).secret
            secret = f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"
            await self._table.write([Put(key, _WebhookSecret(secret=secret).encode(), expect=ABSENT)])
            return secret

        return await retry_on_conflict(attempt)
