"""From a provider's answer to a step's output: checked, and cut down to what was asked."""

import asyncio
import math
import re
from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import PydanticSerializationError, from_json

from vouchflow.base import jsondata, limits
from vouchflow.base.errors import InvalidError
from vouchflow.base.jsondata import Json, JsonObject
from vouchflow.base.model import Model
from vouchflow.providers.inputs import describe_faults
from vouchflow.providers.own_schema import compile_own_schema, has_own_schema
from vouchflow.providers.visit import Visit
from vouchflow.sdk import (
    DecideInput,
    EmbedInput,
    ExtractInput,
    GenerateInput,
    ProviderError,
    RerankInput,
    SearchInput,
    parse_json_object,
)
from vouchflow.sdk.schemas import flatten, merge_properties, type_names

_M = TypeVar("_M", bound=Model)

_FENCED = re.compile(r"^```\w*\n(.*)^```", re.DOTALL | re.MULTILINE)


def read_answer(shape: type[_M], answer: object) -> _M:
    """A provider may answer with the contract's class, or with a dict of the same shape."""
    try:
        return answer if type(answer) is shape else shape.model_validate(answer)
    except ValidationError as error:
        raise _malformed(f"The answer does not fit the contract. {describe_faults(error)}.") from None


def as_json(answer: Model) -> JsonObject:
    try:
        encoded = answer.__pydantic_serializer__.to_json(answer, by_alias=True)
        limits.check_size("The call's output", len(encoded), limits.CALL_BYTES)
        # Unlike `jsondata.decode`, this refuses a value so deep that no reply could hold it.
        output: JsonObject = from_json(encoded)
    except (PydanticSerializationError, ValueError):
        raise _malformed(
            "The answer holds something that is not JSON data, or is nested too deeply."
        ) from None
    return output


async def make_output(given: Model, answer: Model, visit: Visit) -> JsonObject:
    if has_own_schema(given):
        # Checking a long answer against a schema would hold up every other step.
        return await asyncio.to_thread(_make_output, given, answer, visit)
    return _make_output(given, answer, visit)


def _make_output(given: Model, answer: Model, visit: Visit) -> JsonObject:
    output = as_json(answer)
    if output.get("model") == "":
        output["model"] = visit.record.model or ""
    if finish := _FINISHERS.get(type(given)):
        finish(given, output, visit)
    return output


def _malformed(message: str) -> ProviderError:
    return ProviderError("malformed_response", message)


def _repairable(output: JsonObject, faults: list[tuple[str, str]]) -> ProviderError:
    listed = "; ".join(f"{path}: {message.rstrip('.')}" for path, message in faults[:3])
    error = ProviderError(
        "malformed_response", f"The answer is not what was asked for. {listed}.", output=output
    )
    error.details = [{"path": path, "message": message} for path, message in faults]
    return error


def _check_schema(given: GenerateInput | ExtractInput, output: JsonObject, key: str) -> None:
    jsondata.check(output[key], "The answer")
    if violations := compile_own_schema(given).violations(output[key]):
        paths = [each.path if each.path[:1] in ("", "[") else f".{each.path}" for each in violations]
        raise _repairable(
            output, [(key + path, each.message) for path, each in zip(paths, violations, strict=True)]
        )


def _finish_generation(given: GenerateInput, output: JsonObject, visit: Visit) -> None:
    data = output.pop("json")
    if output["stopReason"] == "max_tokens" and not (given.allow_truncated and given.json_schema is None):
        setting = visit.instance.plan.sources.best_known("maxOutputTokens")
        caps = {"maxTokens": given.max_tokens, setting: visit.token_cap or math.inf}
        lowest = " and ".join(name for name, cap in caps.items() if cap == min(caps.values()))
        advice = f"Raise {lowest}" + (", or set allowTruncated." if given.json_schema is None else ".")
        raise ProviderError(
            "truncated", f"The answer was cut off at the token limit. {advice}", output=output
        )
    if given.json_schema is None:
        return
    try:
        output["json"] = _find_json(output["text"], given.json_schema) if data is None else data
    except (ProviderError, InvalidError) as error:
        raise _repairable(output, [("json", error.message)]) from None
    limits.check_size("The call's output", len(jsondata.encode(output)), limits.CALL_BYTES)
    _check_schema(given, output, "json")


def _find_json(text: str, schema: JsonObject) -> Json:
    try:
        return jsondata.parse(text, "The answer")
    except InvalidError:
        if type_names(flatten(schema, schema)) in ([], ["object"]):
            return parse_json_object(text)
        if fenced := _FENCED.search(text):
            return jsondata.parse(fenced[1], "The answer")
        raise


def _finish_search(given: SearchInput, output: JsonObject, _: Visit) -> None:
    del output["results"][given.count :]


def _finish_extraction(given: ExtractInput, output: JsonObject, _: Visit) -> None:
    root = given.json_schema

    def keep_asked(value: Json, schema: Json) -> Json:
        flat = flatten(schema, root)
        if isinstance(value, dict) and (asked := _asked_fields(flat, root)):
            return {key: keep_asked(value[key], asked[key]) for key in asked if value.get(key) is not None}
        if isinstance(value, list) and isinstance(flat.get("items"), dict) and "prefixItems" not in flat:
            return [keep_asked(element, flat["items"]) for element in value]
        return value

    output["values"] = keep_asked(output["values"], root)
    fields = _asked_fields(flatten(root, root), root)
    inside = tuple(name + mark for name in fields for mark in ".[")
    output["unreadable"] = [
        path for path in output["unreadable"] if path in fields or path.startswith(inside)
    ]
    _check_schema(given, output, "values")


def _asked_fields(flat: JsonObject, root: JsonObject) -> JsonObject:
    """Its properties, and those that the branches of its union add to them."""
    if not flat.get("properties"):
        return {}
    branches = [flatten(each, root) for each in flat.get("anyOf") or flat.get("oneOf") or ()]
    return {**merge_properties([flat, *branches], "anyOf"), **flat["properties"]}


def _finish_decision(given: DecideInput, output: JsonObject, _: Visit) -> None:
    answers = {name: output["answers"][name] for name in given.questions if name in output["answers"]}
    output["answers"] = answers
    faults = [
        (f"answers.{name}.value", f"It must be {question.describe_answers()}.")
        for name, question in given.questions.items()
        if name not in answers or not question.allows(answers[name]["value"])
    ]
    if faults:
        raise _repairable(output, faults)


def _finish_embedding(given: EmbedInput, output: JsonObject, _: Visit) -> None:
    sizes = {len(vector) for vector in output["embeddings"]}
    if len(output["embeddings"]) != len(given.texts) or len(sizes) != 1 or 0 in sizes:
        raise _malformed("The answer is not one vector for each text, all of one size.")
    [output["dimensions"]] = sizes


def _finish_ranking(given: RerankInput, output: JsonObject, _: Visit) -> None:
    results = sorted(output["results"], key=lambda each: (-each["score"], each["index"]))
    indexes = {each["index"] for each in results}
    wanted = min(given.top_n or len(given.documents), len(given.documents))
    if (
        len(indexes) != len(results)
        or len(results) < wanted
        or max(indexes, default=-1) >= len(given.documents)
    ):
        raise _malformed("The ranking repeats a document, leaves one out, or names one that was not given.")
    output["results"] = [{**each, "document": given.documents[each["index"]]} for each in results[:wanted]]


_FINISHERS: dict[type[Model], Callable[[Any, JsonObject, Visit], None]] = {
    GenerateInput: _finish_generation,
    SearchInput: _finish_search,
    ExtractInput: _finish_extraction,
    DecideInput: _finish_decision,
    EmbedInput: _finish_embedding,
    RerankInput: _finish_ranking,
}
