"""JSON values of any size. This is the one place that decides what goes to `Blobs`."""

import asyncio
import hashlib
from collections.abc import Sequence

from msgspec import Raw

from vouchflow.base import jsondata, limits
from vouchflow.base.bounded import Bounded
from vouchflow.base.errors import UnavailableError
from vouchflow.base.jsondata import Json
from vouchflow.storage.ports import Blobs
from vouchflow.storage.records import Record

_MOST_RECENT_BLOBS = 128
_MOST_RECENT_BYTES = 2 * limits.CALL_BYTES


class Body(Record):
    """A value's JSON text, or the key of the blob that holds it."""

    size: int
    inline: Raw = Raw(b"null")
    blob: str | None = None


class Bodies:
    def __init__(self, blobs: Blobs, inline_bytes: int) -> None:
        self._blobs = blobs
        self._inline_bytes = inline_bytes
        self._recent: Bounded[str, bytes] = Bounded(_MOST_RECENT_BLOBS, _MOST_RECENT_BYTES)
        """The next step reads what the last one stored. A key ends in its content's hash, so none goes stale."""

    async def store(self, folder: str, data: bytes) -> Body:
        """Keep encoded JSON. A large value goes under `folder`, which is deleted with its owner."""
        [body] = await self.store_all(folder, [data])
        assert body
        return body

    async def store_all(self, folder: str, values: Sequence[bytes | None]) -> list[Body | None]:
        """Those for blobs are sent at once, as each is a round trip on AWS."""
        bodies: list[Body | None] = []
        large = {}
        for data in values:
            if data is None:
                bodies.append(None)
            elif len(data) <= self._inline_bytes:
                bodies.append(Body(len(data), Raw(data)))
            else:
                key = f"{folder}/{hashlib.sha256(data).hexdigest()}"
                bodies.append(Body(len(data), blob=key))
                large[key] = data
        if large:
            await asyncio.gather(*(self._blobs.put(key, data) for key, data in large.items()))
            for key, data in large.items():
                self._recent.keep(key, data, len(data))
        return bodies

    async def load(self, body: Body | None) -> Json:
        if body is None:
            return None
        if body.blob is None:
            return jsondata.decode(body.inline)
        return jsondata.decode(self._recent.get(body.blob) or await self._fetch(body.blob))

    async def _fetch(self, key: str) -> bytes:
        data = await self._blobs.get(key)
        if data is None or not key.endswith(hashlib.sha256(data).hexdigest()):
            raise UnavailableError(f"The stored value {key} is missing or damaged.", code="store_corrupt")
        return data

    async def load_all(self, bodies: Sequence[Body | None]) -> list[Json]:
        """Those in blobs are fetched at once."""
        values, large = [], {}
        for place, body in enumerate(bodies):
            values.append(body and jsondata.decode(body.inline))
            if body and body.blob:
                large[place] = self.load(body)
        if large:
            for place, value in zip(large, await asyncio.gather(*large.values()), strict=True):
                values[place] = value
        return values

    def url(self, body: Body) -> str | None:
        return self._blobs.download_url(body.blob) if body.blob else None
