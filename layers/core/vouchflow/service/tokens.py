import re
import time

from vouchflow.base.errors import ConflictError, InvalidError, NotFoundError
from vouchflow.base.ids import is_id, new_id
from vouchflow.base.settings import USER_NAME, Role, Settings
from vouchflow.base.tokens import new_token, token_hash
from vouchflow.service import views
from vouchflow.service.access import Access
from vouchflow.service.callers import PERMISSIONS, Caller
from vouchflow.service.paging import PageRequest, read_rows
from vouchflow.storage import audit, tokens
from vouchflow.storage.ports import Key
from vouchflow.storage.records import retry_on_conflict, while_unchanged
from vouchflow.storage.store import Store
from vouchflow.storage.tokens import TokenRecord


class Tokens:
    def __init__(self, settings: Settings, store: Store, access: Access) -> None:
        self._store = store
        self._access = access
        self._configured_hashes = {each.sha256 for each in settings.auth_tokens}
        # Their ids sort before any stored token's, so one cursor pages through both kinds.
        self._configured = [
            views.Token(
                id=f"tok_{0:014}{each.sha256[:12]}", name=each.name, role=each.role, source="settings"
            )
            for each in sorted(settings.auth_tokens, key=lambda each: each.sha256, reverse=True)
        ]

    async def create(self, caller: Caller, name: str, role: Role) -> views.NewToken:
        await self._access.require(caller, "tokens:manage")
        if not re.fullmatch(USER_NAME, name):
            raise InvalidError(
                "A name has 1 to 64 letters, digits or any of `._@-`, and starts with a letter or digit."
            )
        if role not in PERMISSIONS:
            raise InvalidError(f"A role is {' or '.join(PERMISSIONS)}.")
        if name == audit.SYSTEM:
            raise InvalidError(f"The name {name!r} is kept for the product's own entries in the audit trail.")
        token = new_token()
        record = TokenRecord(
            id=new_id("tok"), name=name, role=role, sha256=token_hash(token), created_at=time.time()
        )
        audited = caller.did("token.create", record.id, name=name, role=role)
        await self._store.table.write([*self._store.tokens.saving(record), audited])
        return views.NewToken(
            **dict(_view(record)), token=token, auth_tokens_entry=f"{name}:{role}:{record.sha256}"
        )

    async def revoke(self, caller: Caller, token_id: str) -> None:
        await self._access.require(caller, "tokens:manage")
        if any(each.id == token_id for each in self._configured):
            raise ConflictError(
                "This token is not stored. Remove it from AUTH_TOKENS or, if it is the local one, "
                "delete the file `token` in the home; then restart."
            )
        await retry_on_conflict(lambda: self._revoke_stored(caller, token_id))

    async def _revoke_stored(self, caller: Caller, token_id: str) -> None:
        row = await self._store.table.get(Key(tokens.LISTING, token_id)) if is_id(token_id, "tok") else None
        if row is None:
            raise NotFoundError("There is no such token.")
        record = TokenRecord.decode(row)
        if record.sha256 in self._configured_hashes:
            raise ConflictError(
                "This token is also an entry of AUTH_TOKENS, and would go on working. "
                "Remove that entry, and then revoke it."
            )
        audited = caller.did("token.revoke", record.id, name=record.name)
        await self._store.table.write([*while_unchanged(row, self._store.tokens.deleting(record)), audited])

    async def list(self, caller: Caller, page: PageRequest) -> views.Page[views.Token]:
        await self._access.require(caller, "tokens:manage")
        rows = await read_rows(self._store.table, tokens.LISTING, "tok", page)
        found = [_view(TokenRecord.decode(row)) for row in rows]
        found += [each for each in self._configured if page.cursor is None or each.id < page.cursor]
        end = page.offset + page.limit
        return views.Page(
            items=found[page.offset : end], next_cursor=found[end - 1].id if len(found) > end else None
        )


def _view(record: TokenRecord) -> views.Token:
    return views.Token(
        id=record.id,
        name=record.name,
        role=record.role,
        source="store",
        created_at=views.moment(record.created_at),
    )
