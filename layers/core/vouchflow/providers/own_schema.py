"""The schema that a call itself gives, against which its answer is checked."""

from functools import lru_cache
from typing import TYPE_CHECKING

from vouchflow.base import jsondata
from vouchflow.base.jsondata import JsonObject
from vouchflow.sdk import ExtractInput, GenerateInput, map_schema

if TYPE_CHECKING:
    from vouchflow.verification.schema import Schema


def compile_own_schema(given: GenerateInput | ExtractInput) -> "Schema":
    return _compile(jsondata.encode(given.json_schema), isinstance(given, ExtractInput))


@lru_cache(maxsize=128)
def _compile(encoded: bytes, for_extraction: bool) -> "Schema":
    from vouchflow.verification.schema import compile_schema

    schema = jsondata.decode(encoded)
    compiled = compile_schema(schema)
    if not for_extraction:
        return compiled
    # A field that the source does not state is left out. Insisting on it would ask the model to guess.
    return compile_schema(map_schema(schema, _without_required, skip=("if", "not", "oneOf")))


def _without_required(schema: JsonObject) -> JsonObject:
    return {keyword: value for keyword, value in schema.items() if keyword != "required"}
