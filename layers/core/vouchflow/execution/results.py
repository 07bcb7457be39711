"""What a step, or one element of a `forEach` step, came to."""

from msgspec import Struct

from vouchflow.base.jsondata import Json
from vouchflow.base.model import Failure, Model
from vouchflow.execution.tally import Tally
from vouchflow.storage import executions
from vouchflow.storage.bodies import Body
from vouchflow.storage.ports import Key, Put, Table
from vouchflow.storage.records import Record
from vouchflow.storage.scans import rows_of
from vouchflow.storage.state import StepStatus
from vouchflow.verification.report import Assessment, Check, Report

_PREFIX = "result:"


class Unit(Struct, frozen=True, gc=False):
    """One piece of work: a step, or one of its elements."""

    step_id: str
    element: int | None = None

    def __str__(self) -> str:
        return self.step_id if self.element is None else f"{self.step_id}.{self.element:03}"


class Round(Model):
    """An answer that failed its checks, after which the model was asked again."""

    output: Json = None
    checks: list[Check]


class Evidence(Model):
    report: Report
    rounds: list[Round]


class Result(Record, kw_only=True):
    """The status in the execution's state is the true one: a dropped step's result stays `running`."""

    step_id: str
    element: int | None = None
    status: StepStatus
    started_at: float
    finished_at: float | None = None
    error: Failure | None = None
    tally: Tally | None = None
    repairs: int = 0
    reused: bool = False
    fingerprint: str | None = None
    passed: bool | None = None
    assessment: Assessment | None = None

    input: Body | None = None
    output: Body | None = None
    calls: Body | None = None
    evidence: Body | None = None

    @property
    def unit(self) -> Unit:
        return Unit(self.step_id, self.element)


def result_key(execution_id: str, unit: Unit | str) -> Key:
    return Key(executions.partition(execution_id), f"{_PREFIX}{unit}")


def storing(execution_id: str, result: Result) -> Put:
    return Put(result_key(execution_id, result.unit), result.encode())


class Results:
    def __init__(self, table: Table) -> None:
        self._table = table

    async def one(self, execution_id: str, unit: Unit | str) -> Result | None:
        # Unlike `get`, this waits for a write whose writer was cancelled, which may yet go through.
        rows = await self._table.get_many([result_key(execution_id, unit)])
        return next(map(Result.decode, rows.values()), None)

    async def of_elements(self, execution_id: str, step_id: str) -> list[Result]:
        """In the order of the list."""
        return await self._starting_with(execution_id, f"{step_id}.")

    async def every(self, execution_id: str) -> list[Result]:
        return await self._starting_with(execution_id, "")

    async def _starting_with(self, execution_id: str, prefix: str) -> list[Result]:
        rows = rows_of(self._table, executions.partition(execution_id), _PREFIX + prefix)
        return [Result.decode(row) async for row in rows]
