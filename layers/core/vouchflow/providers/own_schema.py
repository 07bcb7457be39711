"""The schema that a call itself gives, against which its answer is checked."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING, TypeGuard

from vouchflow.base import jsondata
from vouchflow.base.jsondata import JsonObject
from vouchflow.base.model import Model
from vouchflow.sdk import ExtractInput, GenerateInput, map_schema

if TYPE_CHECKING:
    from vouchflow.verification.schema import Schema

_INSISTING = ("required", "dependentRequired", "minProperties")


def has_own_schema(given: Model) -> TypeGuard[GenerateInput | ExtractInput]:
    return (type(given) is GenerateInput or type(given) is ExtractInput) and given.json_schema is not None


def compile_own_schema(given: GenerateInput | ExtractInput) -> "Schema":
    return _compile(jsondata.encode(given.json_schema), isinstance(given, ExtractInput))


@lru_cache(maxsize=128)
def _compile(encoded: bytes, for_extraction: bool) -> "Schema":
    from vouchflow.verification.schema import compile_schema

    schema = jsondata.decode(encoded)
    compiled = compile_schema(schema)
    if not for_extraction:
        return compiled
    return compile_schema(map_schema(schema, _allow_gaps, skip=("if", "not")))


def _allow_gaps(schema: JsonObject) -> JsonObject:
    """A field that the source does not state is left out. Insisting on it would ask the model to guess."""
    loosened = {keyword: value for keyword, value in schema.items() if keyword not in _INSISTING}
    # With no field required, an answer can fit more than one branch.
    if "oneOf" in loosened:
        loosened["anyOf"] = loosened.pop("oneOf")
    if "$ref" in loosened:
        loosened["$ref"] = re.sub(r"/oneOf/(?=\d)", "/anyOf/", loosened["$ref"])
    return loosened
