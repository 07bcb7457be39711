"""No engine at all: one bare SQLite commit (WAL, FULL) for each step."""

import sqlite3
import sys
import threading

from tests.benchmarks.engines.graphs import GRAPHS, TEXT
from tests.benchmarks.engines.worker import BE_DURABLE, obey_in_threads

if __name__ == "__main__":
    connection = sqlite3.connect(f"{sys.argv[1]}/store.sqlite", isolation_level=None, check_same_thread=False)
    connection.executescript(f"{BE_DURABLE} CREATE TABLE steps (output);")
    one_writer = threading.Lock()

    def run(name):
        with one_writer:
            for _ in GRAPHS[name]:
                connection.execute("INSERT INTO steps VALUES (?)", (TEXT,))

    obey_in_threads(run)
