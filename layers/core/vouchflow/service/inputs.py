"""Checking an execution's input, the same for a start, a schedule and a dry check."""

import asyncio
from collections.abc import Iterator

from vouchflow.base.errors import ConflictError, InvalidError, NotFoundError
from vouchflow.base.jsondata import Json, JsonObject
from vouchflow.storage.uploads import Uploads
from vouchflow.workflow.plan import Plan
from vouchflow.workflow.problems import Problem


async def checked_input(uploads: Uploads, plan: Plan, given: Json, owner: str) -> JsonObject:
    """The input with its defaults. A missing file is refused now, not after earlier steps were paid for."""
    schema = plan.definition.input_schema
    if schema is None:
        return plan.prepare_input(given)
    # A user's schema can take seconds, even over a small input.
    values = await asyncio.to_thread(plan.prepare_input, given)
    for name, file_id in _files_in(values, schema):
        try:
            await uploads.sealed(file_id, owner)
        except (NotFoundError, ConflictError, InvalidError) as error:
            problem = Problem(path=f"input.{name}", code="invalid_input", message=error.message)
            raise InvalidError(f"{problem.path}: {error.message}", details=[problem.model_dump()]) from None
    return values


def _files_in(values: JsonObject, schema: JsonObject) -> Iterator[tuple[str, str]]:
    """Each file id, with its property, where the schema asks for a file or a list of them."""
    for name, declared in schema.get("properties", {}).items():
        value = values.get(name)
        if isinstance(value, list) and isinstance(declared, dict):
            declared = declared.get("items")
        if isinstance(declared, dict) and declared.get("format") == "file":
            listed = value if isinstance(value, list) else [value]
            yield from {(name, each) for each in listed if isinstance(each, str)}
