"""Removes secrets from text on its way to a log, a stored error or an audit event."""

import re
from collections.abc import Iterable

from vouchflow.base.jsondata import Json

MASK = "[REDACTED]"

# A shorter value, such as a local server's key "x", would blank out ordinary words.
_SHORTEST_SECRET = 6

_KEY_SHAPES = re.compile(
    r"""
      (?<![\w-]) (?: sk- | tvly- | jina_ | gh[pousr]_ | github_pat_ | xox[abprs]- | AIza | vf_ | whsec_ )
        [\w+/=-]{16,}
    | \b (?:AKIA|ASIA) [A-Z0-9]{16} \b
    | \b [Bb]earer \s+ [\w.~+/=-]{12,}
    | \b (?:0x)? [0-9a-fA-F]{64} \b
    """,
    re.VERBOSE,
)

# One set for the process, because its log handlers are shared too.
_configured: list[str] = []


def register_secrets(values: Iterable[str]) -> None:
    """Have `redact` remove these exact values from now on."""
    known = {*_configured, *(value for value in values if len(value) >= _SHORTEST_SECRET)}
    _configured[:] = sorted(known, key=len, reverse=True)


def redact(text: str) -> str:
    for secret in _configured:
        text = text.replace(secret, MASK)
    return _KEY_SHAPES.sub(MASK, text)


def redact_json(value: Json) -> Json:
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, list):
        return [redact_json(element) for element in value]
    if isinstance(value, dict):
        return {redact(key): redact_json(member) for key, member in value.items()}
    return value
