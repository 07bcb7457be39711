"""Places in a document, and how a problem's `path` spells them."""

from typing import TypeAlias

from vouchflow.base.errors import InvalidError
from vouchflow.verification.paths import WILDCARD, format_path, parse_path
from vouchflow.workflow.wording import shorten

Location: TypeAlias = tuple[str | int, ...]


def format_location(location: Location) -> str:
    return format_path(tuple(shorten(key) if isinstance(key, str) else key for key in location))


def parse_location(path: str) -> Location:
    """A path that was cut short stands for the whole document."""
    try:
        return tuple(key for key in parse_path(path) if key is not WILDCARD)
    except InvalidError:
        return ()
