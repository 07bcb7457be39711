import hmac
import secrets
import time
from collections.abc import Awaitable, Callable

from vouchflow.base import jsondata, limits
from vouchflow.base.errors import ConflictError, InvalidError, NotFoundError
from vouchflow.base.ids import new_id
from vouchflow.base.tokens import token_hash
from vouchflow.service import views
from vouchflow.service.access import Access
from vouchflow.service.callers import Caller
from vouchflow.storage.ports import Delete, Put, Row
from vouchflow.storage.records import retry_on_conflict
from vouchflow.storage.store import Store
from vouchflow.storage.uploads import FileRecord, file_key, landing_key

_TICKET_SECONDS = 15 * 60
_LONGEST_NAME = 255


class Files:
    def __init__(self, store: Store, access: Access) -> None:
        self._store = store
        self._uploads = store.uploads
        self._access = access

    async def create(self, caller: Caller, name: str, content_type: str, size: int) -> views.Upload:
        ticket = secrets.token_urlsafe(24)
        file = await self._announce(caller, name, content_type, size, ticket)
        url = self._store.blobs.upload_url(landing_key(file.id), size)
        return views.Upload(id=file.id, upload_url=url or f"/api/v1/files/{file.id}/content?ticket={ticket}")

    async def receive(self, file_id: str, ticket: str, read: Callable[[], Awaitable[bytes]]) -> None:
        """The bytes are read only once the ticket has been checked, since anyone can send this request."""
        await self._awaited(file_id, ticket)
        data = await read()

        async def attempt() -> None:
            await self._uploads.seal(await self._awaited(file_id, ticket), data)

        await retry_on_conflict(attempt)

    async def upload(self, caller: Caller, name: str, content_type: str, data: bytes) -> str:
        file = await self._announce(caller, name, content_type, len(data), None)
        await self._uploads.seal((await self._uploads.find(file.id))[1], data)
        return file.id

    async def delete(self, caller: Caller, file_id: str) -> None:
        async def attempt() -> None:
            file = await self._access.owned(caller, "file", await self._uploads.record(file_id))
            _, row = await self._uploads.find(file.id)
            # The content goes first: while the record stands, a failed deletion can be repeated.
            await self._uploads.delete_content(file.id)
            audited = caller.did("file.delete", file.id, name=file.name)
            await self._store.table.write([Delete(row.key, expect=row.version), audited])

        await retry_on_conflict(attempt)

    async def _awaited(self, file_id: str, ticket: str) -> Row:
        """The row of the file that this ticket may still fill. A stranger cannot tell whether it exists."""
        file = await self._uploads.record(file_id)
        is_fresh = file is not None and time.time() - file.created_at < _TICKET_SECONDS
        if not (file and is_fresh and hmac.compare_digest(file.ticket_sha256 or "", token_hash(ticket))):
            raise NotFoundError("This upload URL is wrong or has expired.")
        file, row = await self._uploads.find(file.id)
        if file.sha256:
            raise ConflictError("The file has already been uploaded.")
        return row

    async def _announce(
        self, caller: Caller, name: str, content_type: str, size: int, ticket: str | None
    ) -> FileRecord:
        limits.check_size("The file", size, limits.FILE_BYTES)
        jsondata.check([name, content_type], "The file's name")
        if size < 1:
            raise InvalidError(f"The file {name[:_LONGEST_NAME]!r} is empty.")
        if not (0 < len(name) <= _LONGEST_NAME and 0 < len(content_type) <= _LONGEST_NAME):
            raise InvalidError(f"A file's name and content type each take 1 to {_LONGEST_NAME} characters.")
        file = FileRecord(
            id=new_id("file"),
            owner=caller.name,
            name=name,
            content_type=content_type,
            size=size,
            created_at=time.time(),
            ticket_sha256=token_hash(ticket) if ticket else None,
        )
        audited = caller.did("file.create", file.id, name=name, size=size)
        await self._store.table.write([Put(file_key(file.id), file.encode()), audited])
        return file
