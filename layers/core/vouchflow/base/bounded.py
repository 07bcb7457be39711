"""A map for remembering things of very different sizes, within a limit on their total."""

from collections import OrderedDict
from typing import TypeVar

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")


class Bounded(OrderedDict[_Key, _Value]):
    """Add to it with `keep`. Past either limit, it forgets its first entries."""

    def __init__(self, most_entries: int, most_bytes: int) -> None:
        super().__init__()
        self._most_entries = most_entries
        self._most_bytes = most_bytes
        self._sizes: dict[_Key, int] = {}
        self._bytes = 0

    def keep(self, key: _Key, value: _Value, size: int) -> None:
        """An entry that is kept again takes its new size, and holds its place."""
        self[key] = value
        self.grow(key, size - self._sizes.setdefault(key, 0))

    def grow(self, key: _Key, by: int) -> None:
        self._sizes[key] += by
        self._bytes += by
        while self._bytes > self._most_bytes or len(self) > self._most_entries:
            self._bytes -= self._sizes.pop(self.popitem(last=False)[0])
