"""The one way in which a process remembers things without growing."""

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
        self._bytes += size - self._sizes.get(key, 0)
        self[key], self._sizes[key] = value, size
        while self._bytes > self._most_bytes or len(self) > self._most_entries:
            self._bytes -= self._sizes.pop(self.popitem(last=False)[0])
