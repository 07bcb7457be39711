"""Garbage collection in our own processes. A program that embeds Vouchflow keeps its own settings.

What an import creates lives as long as the process, yet every full collection walks it, and nothing else
runs meanwhile. With Anthropic's SDK loaded, that is a pause of 150 ms or more.
"""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# Freezing also keeps for good any cycle that is in use at that moment, so it waits for a large import.
_MANY_MODULES = 50

_frozen_modules = 0


def spare_imports() -> None:
    """Leave what exists now out of all collections, and likewise each large library that is loaded later."""
    _freeze()
    if _after_collection not in gc.callbacks:
        gc.callbacks.append(_after_collection)


@contextmanager
def starting_up() -> Iterator[None]:
    """For a process's first imports, among which there is little garbage to look for."""
    gc.disable()
    try:
        yield
    finally:
        spare_imports()
        gc.enable()


def _freeze() -> None:
    global _frozen_modules
    _frozen_modules = len(sys.modules)
    gc.freeze()


def _after_collection(phase: str, _: dict[str, int]) -> None:
    if phase == "stop" and len(sys.modules) >= _frozen_modules + _MANY_MODULES:
        _freeze()
