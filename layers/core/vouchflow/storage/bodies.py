"""JSON values of any size. This is the one place that decides what goes to `Blobs`."""

import asyncio
import hashlib
from collections.abc import Mapping
from typing import TypeVar

from msgspec import Raw

from vouchflow.base import jsondata
from vouchflow.base.errors import UnavailableError
from vouchflow.base.jsondata import Json
from vouchflow.base.limits import KIB
from vouchflow.storage.ports import Blobs
from vouchflow.storage.records import Record

_Name = TypeVar("_Name")

# A record holds a few bodies, and DynamoDB bills each try at writing it by the kilobyte.
_INLINE_BYTES = 16 * KIB


class Body(Record):
    """A value's JSON text, or the key of the blob that holds it."""

    size: int
    inline: Raw = Raw(b"null")
    blob: str | None = None


class Bodies:
    def __init__(self, blobs: Blobs) -> None:
        self._blobs = blobs

    async def store(self, folder: str, data: bytes) -> Body:
        """Keep encoded JSON. A large value goes under `folder`, which is deleted with its owner."""
        if len(data) <= _INLINE_BYTES:
            return Body(size=len(data), inline=Raw(data))
        key = f"{folder}/{hashlib.sha256(data).hexdigest()}"
        await self._blobs.put(key, data)
        return Body(size=len(data), blob=key)

    async def load(self, body: Body | None) -> Json:
        if body is None:
            return None
        if body.blob is None:
            return jsondata.decode(body.inline)
        data = await self._blobs.get(body.blob)
        if data is None or not body.blob.endswith(hashlib.sha256(data).hexdigest()):
            raise UnavailableError(
                f"The stored value {body.blob} is missing or damaged.", code="store_corrupt"
            )
        return jsondata.decode(data)

    async def load_all(self, bodies: Mapping[_Name, Body | None]) -> dict[_Name, Json]:
        """Those in blobs are fetched at once, as each is a round trip on AWS."""
        values = {name: body and jsondata.decode(body.inline) for name, body in bodies.items()}
        if in_blobs := {name: self.load(body) for name, body in bodies.items() if body and body.blob}:
            values.update(zip(in_blobs, await asyncio.gather(*in_blobs.values()), strict=True))
        return values

    def url(self, body: Body) -> str | None:
        return self._blobs.download_url(body.blob) if body.blob else None
