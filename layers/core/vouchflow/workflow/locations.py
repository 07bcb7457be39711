"""Places in a document, and how a problem's `path` spells them."""

import json
import re
from typing import TypeAlias

from vouchflow.workflow.wording import shorten

Location: TypeAlias = tuple[str | int, ...]

_PLAIN_KEY = re.compile(r"[\w$-]+")
_SEGMENT = re.compile(r'\[(\d{1,9})\]|\[("(?:[^"\\]|\\.)*")\]|([^.\[\]]+)')


def format_location(location: Location) -> str:
    return "".join(map(_segment, location)).removeprefix(".")


def parse_location(path: str) -> Location:
    return tuple(
        int(index) if index else json.loads(quoted) if quoted else key
        for index, quoted, key in _SEGMENT.findall(path)
    )


def _segment(key: str | int) -> str:
    if isinstance(key, int):
        return f"[{key}]"
    key = shorten(key)
    return f".{key}" if _PLAIN_KEY.fullmatch(key) else f"[{json.dumps(key, ensure_ascii=False)}]"
