from __future__ import annotations

from pydantic import Field
from starlette.requests import Request

from vouchflow.api.bodies import read_bytes
from vouchflow.api.operations import Routes
from vouchflow.api.parameters import Deleted, Id, Reference, RequestBody, SignedIn, UseCases
from vouchflow.base import limits
from vouchflow.service.views import Upload

routes = Routes()


class FileRequest(RequestBody):
    name: str
    content_type: str
    size: int = Field(
        description=f"In bytes, up to {limits.describe_size(limits.FILE_BYTES)}.", examples=[48_213]
    )


@routes("POST", "/files", "user", status=201)
async def create_file(service: UseCases, caller: SignedIn, body: FileRequest) -> Upload:
    """Get a file's id, and a URL that takes one PUT of its bytes."""
    return await service.files.create(caller, body.name, body.content_type, body.size)


@routes("PUT", "/files/{id}/content", "ticket", errors=(409, 413, 422, 503))
async def receive_file(request: Request, service: UseCases, file_id: Id, ticket: str) -> Reference:
    """Take a file's bytes. This is a local server's `uploadUrl`; on AWS they go straight to S3."""
    await service.files.receive(file_id, ticket, lambda: read_bytes(request, "The file", limits.FILE_BYTES))
    return Reference(id=file_id)


@routes("DELETE", "/files/{id}", "owner")
async def delete_file(service: UseCases, caller: SignedIn, file_id: Id) -> Deleted:
    """Delete a file."""
    await service.files.delete(caller, file_id)
    return Deleted(id=file_id)
