"""An execution's records, and the rows that list it. Those change in the same write as its status."""

from collections.abc import AsyncIterator, Sequence

from vouchflow.storage.bodies import Body
from vouchflow.storage.ports import Delete, Key, Put, Table, Write
from vouchflow.storage.records import Record
from vouchflow.storage.scans import rows_of
from vouchflow.storage.state import ExecutionState, ExecutionStatus

LOAD_KEY = Key("store", "load")


class Load(Record):
    """How many executions hold a slot, and how many wait for one."""

    running: int = 0
    queued: int = 0


class Request(Record):
    """What an execution was started with. `reusable` holds what a resumed one may take from earlier ones."""

    input: Body
    date: str
    webhook_url: str | None = None
    reusable: Body | None = None


def partition(execution_id: str) -> str:
    return f"execution:{execution_id}"


def folder(execution_id: str) -> str:
    return f"executions/{execution_id}"


def state_key(execution_id: str) -> Key:
    return Key(partition(execution_id), "state")


def storing(state: ExecutionState, over: int) -> Put:
    return Put(state_key(state.id), state.encode(), over)


def request_key(execution_id: str) -> Key:
    return Key(partition(execution_id), "request")


def output_key(execution_id: str) -> Key:
    return Key(partition(execution_id), "output")


def listing(
    status: ExecutionStatus | None = None, *, owner: str | None = None, workflow_id: str | None = None
) -> str:
    """The partition that lists execution ids: a workflow's, else an owner's, else everyone's."""
    scope = f"workflow:{workflow_id}" if workflow_id else f"owner:{owner}" if owner else "all"
    return f"executions:{status or 'any'}:{scope}"


def listed_at(state: ExecutionState, status: ExecutionStatus | None) -> list[Key]:
    return [
        Key(listing(status), state.id),
        Key(listing(status, owner=state.owner), state.id),
        Key(listing(status, workflow_id=state.workflow_id), state.id),
    ]


def relisting(before: ExecutionState | None, after: ExecutionState) -> list[Write]:
    added = listed_at(after, after.status) + ([] if before else listed_at(after, None))
    removed = listed_at(before, before.status) if before else []
    return [*(Put(key, b"{}") for key in added), *map(Delete, removed)]


class Executions:
    def __init__(self, table: Table) -> None:
        self._table = table

    async def state(self, execution_id: str) -> ExecutionState | None:
        row = await self._table.get(state_key(execution_id))
        return ExecutionState.decode(row) if row else None

    async def states(self, execution_ids: Sequence[str]) -> list[ExecutionState]:
        """Those that exist, once any write to them that is under way has ended."""
        keys = [state_key(execution_id) for execution_id in execution_ids]
        rows = await self._table.get_many(keys)
        return [ExecutionState.decode(rows[key]) for key in keys if key in rows]

    async def request(self, execution_id: str) -> Request | None:
        row = await self._table.get(request_key(execution_id))
        return Request.decode(row) if row else None

    async def output(self, execution_id: str) -> Body | None:
        row = await self._table.get(output_key(execution_id))
        return Body.decode(row) if row else None

    async def ids(self, status: ExecutionStatus) -> AsyncIterator[str]:
        """Every execution with this status, oldest first."""
        async for row in rows_of(self._table, listing(status)):
            yield row.key.sort
