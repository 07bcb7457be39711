"""All that a store holds at one moment, read behind the product's back, and what must be true of it."""

import sqlite3
from collections import Counter
from contextlib import closing

from vouchflow.aws.items import read_row
from vouchflow.execution.budget import Ledger, ledger_key
from vouchflow.execution.results import Result
from vouchflow.storage import executions
from vouchflow.storage.ports import Key, Row
from vouchflow.storage.state import UNFINISHED, ExecutionState


def store_of(home):
    return home / "store.sqlite3"


def query(home, statement):
    # Read-only, so that a killed process's log is left for the next one to recover.
    with closing(sqlite3.connect(f"{store_of(home).as_uri()}?mode=ro", uri=True, timeout=30)) as connection:
        return connection.execute(statement).fetchall()


def assert_intact(home):
    assert query(home, "PRAGMA integrity_check") == [("ok",)]


class Records:
    def __init__(self, rows):
        self.rows = {row.key: row for row in rows}

    @classmethod
    def of_home(cls, home):
        found = query(home, "SELECT partition, sort, body, version FROM rows")
        return cls(Row(Key(partition, sort), body, version) for partition, sort, body, version in found)

    @classmethod
    def of_stack(cls, stack):
        """A scan, which is no snapshot while work goes on."""
        dynamodb = stack.client("dynamodb")
        [table] = dynamodb.list_tables()["TableNames"]
        items = dynamodb.get_paginator("scan").paginate(TableName=table).search("Items[]")
        return cls(read_row(item) for item in items if "body" in item)

    def under(self, partition, sort=""):
        """The rows whose keys start like this."""
        return [
            row
            for key, row in self.rows.items()
            if key.partition.startswith(partition) and key.sort.startswith(sort)
        ]

    def states(self):
        return [ExecutionState.decode(row) for row in self.under("execution:", "state")]

    def results(self):
        """By execution id and unit."""
        return {
            (row.key.partition.removeprefix("execution:"), row.key.sort.removeprefix("result:")): (
                Result.decode(row)
            )
            for row in self.under("execution:", "result:")
        }

    def finished_results(self):
        return {unit: result for unit, result in self.results().items() if result.status not in UNFINISHED}

    def ledger(self, execution_id):
        row = self.rows.get(ledger_key(execution_id))
        return Ledger.decode(row) if row else Ledger()

    def agenda(self):
        return [row.key for row in self.under("agenda:")]

    def assert_consistent(self):
        """What holds at every moment, since it changes in one write with the states."""
        states = self.states()
        statuses = Counter(state.status for state in states)
        row = self.rows.get(executions.LOAD_KEY)
        load = executions.Load.decode(row) if row else executions.Load()
        assert (load.running, load.queued) == (statuses["running"], statuses["queued"]), "A slot has leaked."

        listed = {row.key for row in self.under("executions:")}
        assert listed == {
            key
            for state in states
            for status in (None, state.status)
            for key in executions.listed_at(state, status)
        }

    def assert_at_rest(self, *, has_crashed=False):
        """What holds once all work is done."""
        self.assert_consistent()
        costs = {}
        for (execution_id, _), result in self.results().items():
            if result.tally:
                costs.setdefault(execution_id, {})[result.unit] = result.tally.cost_usd
        for state in self.states():
            assert state.has_ended, f"{state.id} is still {state.status}."
            assert not set(state.steps) & set(UNFINISHED)
            # Nothing draws on an ended execution's budget, so a call that died with it is left unsettled.
            if state.status == "succeeded" or not has_crashed:
                assert self.ledger(state.id).reservations == {}
            assert state.cost_usd == _total(costs.get(state.id, {})), "Its cost is not that of its calls."
        assert self.agenda() == []


class Witness:
    """Checks that a step, once seen stored, keeps its result and gets no further request."""

    def __init__(self, vendors):
        self._vendors = vendors
        self._stored = {}

    def look(self, records):
        counts = self._vendors.counts()
        now = {unit: (result, counts[unit]) for unit, result in records.finished_results().items()}
        changed = [unit for unit, was in self._stored.items() if now.get(unit) != was]
        assert changed == [], "A stored step was lost, or called again."
        self._stored = now


def _total(costs):
    """A `forEach` step's own cost repeats those of its elements."""
    fanned = {unit.step_id for unit in costs if unit.element is not None}
    parts = [cost for unit, cost in costs.items() if unit.element is not None or unit.step_id not in fanned]
    return None if None in parts else round(sum(parts), 9)


def logged_errors(deployment):
    return [line for line in deployment.logs().splitlines() if '"ERROR"' in line or "Traceback" in line]
