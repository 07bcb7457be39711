"""Reusing the successful result of the same call: from a resumed execution, or under `cacheSeconds`."""

import hashlib
import time
from typing import NamedTuple

from vouchflow.base import jsondata
from vouchflow.base.jsondata import Json, JsonObject
from vouchflow.execution.results import Result, Results, Unit
from vouchflow.providers.calls import Route
from vouchflow.storage.executions import Request
from vouchflow.storage.ports import Key, Put
from vouchflow.storage.records import Record
from vouchflow.storage.store import Store


class Origin(NamedTuple):
    """Where the result of a call is stored."""

    fingerprint: str
    execution_id: str
    unit: str


class CacheEntry(Record):
    origin: Origin


def cache_key(fingerprint: str) -> Key:
    return Key(f"cache:{fingerprint}", "entry")


def caching(execution_id: str, unit: Unit, fingerprint: str) -> Put:
    return Put(
        cache_key(fingerprint), CacheEntry(origin=Origin(fingerprint, execution_id, str(unit))).encode()
    )


class Reuse:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._results = Results(store.table)

    async def fingerprint(self, owner: str, capability: str, route: Route, call: JsonObject) -> str:
        """The same for the same call of the same owner. A file counts by its content, not by its id."""
        if isinstance(attachments := call.get("attachments"), list):
            call = call | {"attachments": [await self._by_content(owner, each) for each in attachments]}
        identity = [owner, capability, route.provider, route.model, route.is_mock, sorted(call.items())]
        return hashlib.sha256(jsondata.encode(identity)).hexdigest()

    async def _by_content(self, owner: str, attachment: Json) -> Json:
        if isinstance(attachment, dict) and isinstance(attachment.get("file"), str):
            return attachment | {"file": (await self._store.uploads.sealed(attachment["file"], owner)).sha256}
        return attachment

    async def left_by(self, execution_id: str, request: Request) -> list[Origin]:
        """What resuming this execution may reuse: its own results, and those it did not get as far as reusing."""
        origins = {origin.unit: origin for origin in await self._inherited(request)}
        for result in await self._results.every(execution_id):
            if result.status == "succeeded" and result.fingerprint:
                origins[str(result.unit)] = Origin(result.fingerprint, execution_id, str(result.unit))
            elif result.status == "failed" and result.passed is False:
                # Reused again, an answer that failed today's checks would fail every later resume.
                origins.pop(str(result.unit), None)
        return list(origins.values())

    async def find(
        self, fingerprint: str, unit: Unit, request: Request, cache_seconds: int | None
    ) -> Result | None:
        matches = [origin for origin in await self._inherited(request) if origin.fingerprint == fingerprint]
        if matches:
            # Steps that sample one prompt several times each keep their own answer.
            origin = next((origin for origin in matches if origin.unit == str(unit)), matches[0])
            if result := await self._results.one(origin.execution_id, origin.unit):
                return result
        if cache_seconds and (row := await self._store.table.get(cache_key(fingerprint))):
            origin = CacheEntry.decode(row).origin
            result = await self._results.one(origin.execution_id, origin.unit)
            if result and time.time() - (result.finished_at or 0) <= cache_seconds:
                return result
        return None

    async def _inherited(self, request: Request) -> list[Origin]:
        return [Origin(*origin) for origin in await self._store.bodies.load(request.reusable) or ()]
