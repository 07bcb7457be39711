"""Record ids. They sort by the time they were made, which gives lists and the queue their order."""

import os
import re
import time

_ID = re.compile(r"([a-z]+)_[0-9a-f]{26}")
_last_microsecond = 0


def new_id(kind: str) -> str:
    global _last_microsecond
    # A coarse clock must not reorder two ids that one process makes in a row.
    _last_microsecond = max(time.time_ns() // 1000, _last_microsecond + 1)
    return f"{kind}_{_last_microsecond:014x}{os.urandom(6).hex()}"


def is_id(text: object, kind: str) -> bool:
    match = _ID.fullmatch(text) if isinstance(text, str) else None
    return match is not None and match[1] == kind
