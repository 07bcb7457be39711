"""Uploaded files.

A presigned URL can be used twice, so its bytes land in `uploads/` and are sealed into `files/` when first
read. A file's content never changes after that, which lets its hash stand for it.
"""

import hashlib

from vouchflow.base.errors import ConflictError, InvalidError, NotFoundError
from vouchflow.base.ids import is_id
from vouchflow.storage.ports import Blobs, Key, Put, Row, Table
from vouchflow.storage.records import Record, retry_on_conflict


class FileRecord(Record):
    id: str
    owner: str
    name: str
    content_type: str
    size: int
    created_at: float
    ticket_sha256: str | None = None
    sha256: str | None = None


def file_key(file_id: str) -> Key:
    return Key(f"file:{file_id}", "file")


def landing_key(file_id: str) -> str:
    return f"uploads/{file_id}/content"


class Uploads:
    def __init__(self, table: Table, blobs: Blobs) -> None:
        self._table = table
        self._blobs = blobs

    async def record(self, file_id: str) -> FileRecord | None:
        row = await self._row(file_id)
        return FileRecord.decode(row) if row else None

    async def _row(self, file_id: str) -> Row | None:
        return await self._table.get(file_key(file_id)) if is_id(file_id, "file") else None

    async def find(self, file_id: str, owner: str | None = None) -> tuple[FileRecord, Row]:
        """The file's record, if it is `owner`'s or no owner is given."""
        row = await self._row(file_id)
        if row and owner in (None, (file := FileRecord.decode(row)).owner):
            return file, row
        raise NotFoundError(f"There is no uploaded file {file_id[:80]!r}.")

    async def sealed(self, file_id: str, owner: str) -> FileRecord:
        async def attempt() -> FileRecord:
            file, row = await self.find(file_id, owner)
            if file.sha256:
                return file
            data = await self._blobs.get(landing_key(file.id))
            if data is not None:
                return await self.seal(row, data)
            # Another reader may have sealed it, and removed the landed copy, since the record was read.
            file, _ = await self.find(file_id, owner)
            if not file.sha256:
                raise ConflictError(f"The content of {file.name!r} was never uploaded.", code="invalid_input")
            return file

        return await retry_on_conflict(attempt)

    async def seal(self, row: Row, data: bytes) -> FileRecord:
        file = FileRecord.decode(row)
        if len(data) != file.size:
            raise InvalidError(f"{file.name!r} was announced as {file.size} bytes, but {len(data)} came.")
        file.sha256 = hashlib.sha256(data).hexdigest()
        await self._blobs.put(f"files/{file.id}/{file.sha256}", data)
        await self._table.write([Put(row.key, file.encode(), expect=row.version)])
        await self._blobs.delete_folder(f"uploads/{file.id}")
        return file

    async def content(self, file: FileRecord) -> bytes:
        data = await self._blobs.get(f"files/{file.id}/{file.sha256}")
        if data is None:
            raise NotFoundError(f"The uploaded file {file.name!r} has been deleted.")
        if hashlib.sha256(data).hexdigest() != file.sha256:
            raise ConflictError(
                f"The stored copy of {file.name!r} is damaged. Upload it again.", code="store_corrupt"
            )
        return data

    async def delete_content(self, file_id: str) -> None:
        await self._blobs.delete_folder(f"uploads/{file_id}")
        await self._blobs.delete_folder(f"files/{file_id}")
