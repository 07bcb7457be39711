"""Finding the JSON in a model's answer."""

import re

from vouchflow.base import jsondata
from vouchflow.base.errors import InvalidError, LimitError
from vouchflow.base.jsondata import JsonObject
from vouchflow.sdk.errors import ProviderError

_MOST_KEPT = 100_000
_OPENING = re.compile(r'\{\s*+(?:\}|"(?:[^"\\\n]|\\.)*+"\s*+:)')
_TOKEN = re.compile(r'[{}]|"(?:[^"\\]|\\.)*+"?', re.DOTALL)


def parse_json_object(text: str) -> JsonObject:
    """The first JSON object in a text: bare, fenced or among prose. It takes time in proportion to the text.

    A broken or cut-off object is never mended, and no object inside it is taken for the answer.
    The error carries the text, so that a step's `repair` can ask again.
    """
    fault = "The answer holds no JSON object."
    position = 0
    while opening := _OPENING.search(text, position):
        end = _find_end(text, opening.start())
        if end is None:
            fault = "The answer's JSON object is never closed."
            break
        try:
            found: JsonObject = jsondata.parse(text[opening.start() : end], "The answer")
        except (InvalidError, LimitError) as error:
            fault, position = error.message, end
        else:
            return found
    raise ProviderError("malformed_response", fault, output={"text": text[:_MOST_KEPT]})


def _find_end(text: str, start: int) -> int | None:
    depth = 0
    for token in _TOKEN.finditer(text, start):
        if token[0] == "{":
            depth += 1
        elif token[0] == "}":
            depth -= 1
            if depth == 0:
                return token.end()
    return None
