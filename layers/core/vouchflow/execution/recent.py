"""What this process has stored of the executions that it started, so that their steps need not read it back.

Nothing here can be out of date: a request and an ended step's result never change, and a state is only
recognised by its bytes.
"""

from collections.abc import Iterable

from msgspec import Struct

from vouchflow.base.bounded import Bounded
from vouchflow.base.limits import MIB
from vouchflow.execution.results import Result, result_key
from vouchflow.storage.executions import Request, request_key
from vouchflow.storage.ports import Row, Table
from vouchflow.storage.state import UNFINISHED, ExecutionState

_MOST_BYTES = 2 * MIB
# As objects, small records take several times their stored size.
_MOST_EXECUTIONS = 64


class _Known(Struct, gc=False):
    request: Request
    results: dict[str, Result]
    state: ExecutionState
    state_body: bytes


class Recent:
    """Its records are shared, so nobody may change one."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._known: Bounded[str, _Known] = Bounded(_MOST_EXECUTIONS, _MOST_BYTES)

    def note_start(self, state: ExecutionState, state_body: bytes, request: Request, size: int) -> None:
        self._known.keep(state.id, _Known(request, {}, state, state_body), size + len(state_body))

    def note_state(self, state: ExecutionState, body: bytes) -> None:
        if known := self._known.get(state.id):
            known.state, known.state_body = state, body

    def note_result(self, execution_id: str, result: Result, size: int) -> None:
        """Call it once the result is durable."""
        known = self._known.get(execution_id)
        if known and result.element is None and result.status not in UNFINISHED:
            known.results[result.step_id] = result
            self._known.grow(execution_id, size)

    def state_in(self, execution_id: str, row: Row) -> ExecutionState:
        known = self._known.get(execution_id)
        return known.state if known and known.state_body == row.body else ExecutionState.decode(row)

    async def read(
        self, execution_id: str, step_ids: Iterable[str]
    ) -> tuple[Request | None, dict[str, Result]]:
        """The request and those of the results that exist. What is not known is read in one request."""
        known = self._known.get(execution_id)
        request, ended = (known.request, known.results) if known else (None, {})
        results, keys = {}, [] if request else [request_key(execution_id)]
        for step_id in step_ids:
            if step_id in ended:
                results[step_id] = ended[step_id]
            else:
                keys.append(result_key(execution_id, step_id))
        if keys:
            rows = await self._table.get_many(keys)
            if request_row := rows.pop(request_key(execution_id), None):
                request = Request.decode(request_row)
            results |= {result.step_id: result for result in map(Result.decode, rows.values())}
        return request, results
