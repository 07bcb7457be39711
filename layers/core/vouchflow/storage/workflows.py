"""Workflows. A small head names the current version; each version's definition never changes."""

from collections.abc import Sequence

from vouchflow.base import jsondata
from vouchflow.base.jsondata import JsonObject
from vouchflow.storage.bodies import Bodies, Body
from vouchflow.storage.ports import Delete, Key, Put, Row, Table, Write
from vouchflow.storage.records import Record, version_of


class WorkflowHead(Record):
    id: str
    owner: str
    name: str
    version: int
    created_at: float


class WorkflowVersion(Record):
    name: str
    definition: Body
    saved_at: float


def partition(workflow_id: str) -> str:
    return f"workflow:{workflow_id}"


def folder(workflow_id: str) -> str:
    return f"workflows/{workflow_id}"


def head_key(workflow_id: str) -> Key:
    return Key(partition(workflow_id), "head")


def listing(owner: str | None = None, name: str | None = None) -> str:
    """The partition that lists workflow ids: everyone's, an owner's, or an owner's of one name."""
    if owner is None:
        return "workflows"
    return f"workflows:{owner}" if name is None else f"workflows:{owner}:{jsondata.digest(name)}"


def _version_key(workflow_id: str, version: int) -> Key:
    return Key(partition(workflow_id), f"version:{version:010}")


def _listed_at(head: WorkflowHead) -> set[Key]:
    return {Key(where, head.id) for where in (listing(), listing(head.owner), listing(head.owner, head.name))}


class Workflows:
    def __init__(self, table: Table, bodies: Bodies) -> None:
        self._table = table
        self._bodies = bodies

    async def head(self, workflow_id: str) -> WorkflowHead | None:
        row = await self._table.get(head_key(workflow_id))
        return WorkflowHead.decode(row) if row else None

    async def heads(self, workflow_ids: Sequence[str]) -> dict[str, WorkflowHead]:
        rows = await self._table.get_many([head_key(workflow_id) for workflow_id in set(workflow_ids)])
        return {head.id: head for head in map(WorkflowHead.decode, rows.values())}

    async def version(self, workflow_id: str, version: int) -> WorkflowVersion | None:
        row = await self._table.get(_version_key(workflow_id, version))
        return WorkflowVersion.decode(row) if row else None

    async def current_versions(self, heads: Sequence[WorkflowHead]) -> dict[str, WorkflowVersion]:
        keys = {_version_key(head.id, head.version): head.id for head in heads}
        rows = await self._table.get_many(list(keys))
        return {keys[key]: WorkflowVersion.decode(row) for key, row in rows.items()}

    async def saving(
        self, head: WorkflowHead, definition: JsonObject, now: float, over: Row | None = None
    ) -> list[Write]:
        """Writes that store a new version, on condition that the head's row is still `over`."""
        body = await self._bodies.store(folder(head.id), jsondata.encode(definition))
        version = WorkflowVersion(name=head.name, definition=body, saved_at=now)
        listed, was_listed = _listed_at(head), _listed_at(WorkflowHead.decode(over)) if over else set()
        return [
            Put(head_key(head.id), head.encode(), expect=version_of(over)),
            Put(_version_key(head.id, head.version), version.encode()),
            *(Put(key, b"{}") for key in listed - was_listed),
            *(Delete(key) for key in was_listed - listed),
        ]

    def unlisting(self, head: Row) -> list[Write]:
        """Writes that make a workflow vanish. Its other records are purged afterwards."""
        return [Delete(head.key, expect=head.version), *map(Delete, _listed_at(WorkflowHead.decode(head)))]
