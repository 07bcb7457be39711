"""Writes JSON data as the YAML that a person would: prompts as blocks, and quotes only where needed.

PyYAML's fast writer escapes emoji and its other takes many seconds for a large document.
"""

import json
import re
from collections.abc import Iterator

from vouchflow.base import limits
from vouchflow.base.jsondata import Json

# Other YAML readers take more words for booleans than we do, and the file must mean the same to them.
_RESERVED = frozenset({"true", "false", "null", "yes", "no", "on", "off", "y", "n"})
_PLAIN = re.compile(r"[^\W\d](?:[\w ./()'*+-]*[\w./)])?")
_PLAIN_ON_ITS_OWN_LINE = re.compile(r"""[^\W\d](?:[\w ./()'"*+,;?!=&%$@{}\[\]-]|:(?=\S))*+(?<! )""")
_NEEDS_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_LONGEST_INLINE_LIST = 80
_LONGEST_IMPLICIT_KEY = 1000


def to_yaml(data: Json) -> str:
    return "".join(_lines(data))


def to_yaml_within(data: Json, what: str, most_bytes: int) -> str:
    """Indenting can multiply a value's size, so this gives up at the line that passes the limit."""
    written = bytearray()
    for line in _lines(data):
        written += line.encode()
        limits.check_size(what, len(written), most_bytes)
    return written.decode()


def _lines(data: Json) -> Iterator[str]:
    return (f"{line}\n" for line in (_members(data, "") if _is_nested(data) else [_inline(data)]))


def _members(data: Json, indent: str) -> Iterator[str]:
    inner = indent + "  "
    if isinstance(data, dict):
        for key, value in data.items():
            head = indent + _inline(key)
            if len(head) > _LONGEST_IMPLICIT_KEY:
                yield f"{indent}? {_inline(key)}"
                head = indent
            yield from _entry(f"{head}:", value, inner)
        return
    for value in data:
        if _is_nested(value):
            lines = _members(value, inner)
            yield f"{indent}- {next(lines).lstrip(' ')}"
            yield from lines
        else:
            yield from _entry(f"{indent}-", value, inner)


def _entry(head: str, value: Json, indent: str) -> Iterator[str]:
    if _is_nested(value):
        yield head
        yield from _members(value, indent)
    elif isinstance(value, str) and _fits_a_block(value):
        yield f"{head} |" if value.endswith("\n") else f"{head} |-"
        yield from (line and indent + line for line in value.removesuffix("\n").split("\n"))
    else:
        yield f"{head} {_inline(value, _PLAIN_ON_ITS_OWN_LINE)}"


def _is_nested(value: Json) -> bool:
    if not isinstance(value, list):
        return isinstance(value, dict) and bool(value)
    if len(value) > _LONGEST_INLINE_LIST or any(isinstance(each, dict | list) for each in value):
        return True
    return len(_inline(value)) > _LONGEST_INLINE_LIST


def _fits_a_block(text: str) -> bool:
    is_trim = not text[:1].isspace() and not text.removesuffix("\n")[-1:].isspace()
    return "\n" in text and is_trim and not _NEEDS_ESCAPE.search(text)


def _inline(value: Json, plain: re.Pattern[str] = _PLAIN) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    if isinstance(value, str) and plain.fullmatch(value) and value.lower() not in _RESERVED:
        return value
    return _NEEDS_ESCAPE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))
