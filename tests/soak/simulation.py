"""The local deployment on a simulated clock, with a failure at one chosen call to a port.

Nothing here waits or uses a thread, so a run repeats call for call, and minutes of retrying take no time.
"""

import asyncio
import contextvars
import inspect
import os
import random
import selectors
import threading
import time
from contextlib import suppress
from typing import Literal, NamedTuple

from vouchflow.base.errors import UnavailableError
from vouchflow.execution.ports import Dispatcher, Timers
from vouchflow.local import database
from vouchflow.local.blobs import FileBlobs
from vouchflow.local.dispatcher import TaskDispatcher
from vouchflow.local.table import SqliteTable
from vouchflow.local.timers import StoredTimers
from vouchflow.storage import bodies
from vouchflow.storage.ports import Blobs, Table

PORTS = {Table: SqliteTable, Blobs: FileBlobs, Dispatcher: TaskDispatcher, Timers: StoredTimers}

_EPOCH = 1_800_000_000.0
_CALLERS = ("vouchflow.execution", "vouchflow.local", "vouchflow.providers", "vouchflow.service")
_inside = contextvars.ContextVar("inside", default=None)


class Call(NamedTuple):
    method: str
    caller: str


class Fault(NamedTuple):
    """At the call of this number, the port is unavailable once, or the process dies."""

    call: int
    moment: Literal["before", "after"]
    kind: Literal["outage", "death"]


class Simulation:
    def __init__(self, monkeypatch):
        self.begin(None)
        own_thread = threading.get_ident()

        def clock(real, start):
            return lambda: start + self.elapsed if threading.get_ident() == own_thread else real()

        monkeypatch.setattr(time, "time", clock(time.time, _EPOCH))
        monkeypatch.setattr(time, "monotonic", clock(time.monotonic, 1))
        _skip_syncs(monkeypatch)
        # Blobs are read back, as they are by any process but their writer, so that those reads can fail too.
        monkeypatch.setattr(bodies, "_MOST_RECENT_BYTES", 0)
        for port, implementation in PORTS.items():
            for name in methods_of(port):
                tapped = self._tapped(port, name, getattr(implementation, name))
                monkeypatch.setattr(implementation, name, tapped)

    def begin(self, fault):
        self.fault = fault
        self.calls = []
        self.elapsed = 0.0
        self.is_dead = False
        random.seed(0)

    def run(self, process):
        """Run `process()` on a loop of its own. If it dies, start it once more."""
        for _ in range(2):
            self.is_dead = False
            runner = asyncio.Runner(loop_factory=lambda: _Loop(_Selector(self)))
            with runner, suppress(asyncio.CancelledError):
                runner.run(process())
            if not self.is_dead:
                return

    def stop_if_dead(self):
        """A dead process unwinds so that it can be thrown away, and must touch nothing as it does."""
        if self.is_dead:
            raise asyncio.CancelledError

    def _tapped(self, port, name, method):
        async def call(*arguments, **keywords):
            self.stop_if_dead()
            if _inside.get() is port:
                return await method(*arguments, **keywords)
            number = len(self.calls)
            self.calls.append(Call(f"{port.__name__}.{name}", _caller()))
            self._strike(number, "before")
            token = _inside.set(port)
            try:
                return await method(*arguments, **keywords)
            finally:
                _inside.reset(token)
                self._strike(number, "after")

        return call

    def _strike(self, number, moment):
        if self.fault == (number, moment, "outage"):
            raise UnavailableError("The store is away for a moment.")
        if self.fault == (number, moment, "death"):
            self.is_dead = True
            for task in asyncio.all_tasks():
                task.cancel()
        self.stop_if_dead()


def _skip_syncs(monkeypatch):
    """Only a process dies here, never the machine, so waiting for the disk would prove nothing."""
    connect = database.connect

    def connect_unsynced(path):
        connection = connect(path)
        connection.execute("PRAGMA synchronous = OFF")
        return connection

    monkeypatch.setattr(database, "connect", connect_unsynced)
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)


def _caller():
    """The innermost function above the storage layer that is being run."""
    frame = inspect.currentframe()
    while frame := frame.f_back:
        if frame.f_globals["__name__"].startswith(_CALLERS):
            return frame.f_code.co_qualname
    return ""


def methods_of(port):
    """Those that do input or output. The others only make up a name."""
    return [name for name, _ in inspect.getmembers(port, inspect.iscoroutinefunction)]


class _Selector(selectors.DefaultSelector):
    def __init__(self, simulation):
        super().__init__()
        self._simulation = simulation

    def select(self, timeout=None):
        assert timeout is not None, "Every task waits for another."
        self._simulation.elapsed += timeout
        return []


class _Loop(asyncio.SelectorEventLoop):
    def run_in_executor(self, executor, function, *arguments):
        done = self.create_future()

        def work():
            if not done.cancelled():
                try:
                    done.set_result(function(*arguments))
                except Exception as error:
                    done.set_exception(error)

        self.call_soon(work)
        return done
