"""Paths into JSON data: `results[0].url`, `results.0.url`, `results[*].url`, `row["First name"]`."""

import json
import re
from collections.abc import Iterator
from enum import Enum
from functools import lru_cache
from typing import Final, TypeAlias

from vouchflow.base.errors import InvalidError
from vouchflow.base.jsondata import Json
from vouchflow.verification.values import preview


class Wildcard(Enum):
    WILDCARD = "[*]"


class Absent(Enum):
    ABSENT = "absent"


WILDCARD: Final = Wildcard.WILDCARD
ABSENT: Final = Absent.ABSENT

Segment: TypeAlias = str | int | Wildcard
Path: TypeAlias = tuple[Segment, ...]

_NAME = re.compile(r"(?:[A-Za-z0-9_$@-]|[^\x00-\x7f\s])++")
_INDEX = re.compile(r"0|[1-9][0-9]{0,8}")
_SEGMENT = re.compile(
    rf"""(?:^|(?!^)\.)(?P<name>{_NAME.pattern})
       | \[ (?: (?P<index>{_INDEX.pattern}) | \*
              | (?P<quoted>"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{{4}})*+") ) \]""",
    re.VERBOSE,
)


@lru_cache(maxsize=1024)
def parse_path(text: str) -> Path:
    """Read a path. The empty path is the whole value."""
    segments: list[Segment] = []
    position = 0
    while position < len(text):
        match = _SEGMENT.match(text, position)
        if match is None:
            raise InvalidError(
                f"{preview(text)} is not a path: it cannot be read from character {position + 1}. "
                'Write it like results[0].url, results[*].url or row["First name"].',
                code="invalid_path",
            )
        if name := match["name"] or match["index"]:
            segments.append(int(name) if _INDEX.fullmatch(name) else name)
        else:
            segments.append(json.loads(match["quoted"]) if match["quoted"] else WILDCARD)
        position = match.end()
    return tuple(segments)


def format_path(path: Path) -> str:
    return "".join(map(_format_segment, path)).removeprefix(".")


def _format_segment(segment: Segment) -> str:
    if not isinstance(segment, str):
        return "[*]" if segment is WILDCARD else f"[{segment}]"
    if _NAME.fullmatch(segment) and not _INDEX.fullmatch(segment):
        return f".{segment}"
    return f"[{json.dumps(segment, ensure_ascii=False)}]"


def resolve(path: Path, data: Json) -> Json:
    """The value at a path, or `ABSENT`.

    With `[*]` it is one flat list. Elements that lack the rest of the path, such as the failed ones of a
    `forEach`, are left out; if they all lack it, the value is absent.
    """
    if WILDCARD not in path:
        for segment in path:
            if isinstance(data, dict):
                data = data.get(str(segment), ABSENT)
            elif isinstance(data, list) and isinstance(segment, int) and segment < len(data):
                data = data[segment]
            else:
                return ABSENT
        return data
    reached = [(place, value) for place, value in expand(path, data) if value is not ABSENT]
    return [value for place, value in reached if WILDCARD not in place] if reached else ABSENT


def expand(path: Path, data: Json) -> Iterator[tuple[Path, Json]]:
    """Each place that a path names, with its value or `ABSENT`. There is always at least one.

    A `[*]` that meets an empty list stays in the place, and that list is its value.
    """
    if WILDCARD not in path:
        yield path, resolve(path, data)
        return
    split = path.index(WILDCARD)
    head, rest = path[:split], path[split + 1 :]
    elements = resolve(head, data)
    if not isinstance(elements, list):
        yield path, ABSENT
    elif not elements:
        yield (*head, WILDCARD), elements
    else:
        for index, element in enumerate(elements):
            for place, value in expand(rest, element):
                yield (*head, index, *place), value
