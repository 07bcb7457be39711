"""Files in an input. They stand in it as paths until they are uploaded, and as ids from then on."""

import hashlib
from collections.abc import Awaitable, Callable
from pathlib import Path

from vouchflow.base import jsondata
from vouchflow.base.errors import InvalidError
from vouchflow.base.ids import is_id
from vouchflow.base.jsondata import Json, JsonObject
from vouchflow.cli.inputs.fields import Field, Fields
from vouchflow.client.files import read_upload
from vouchflow.client.vouchflow import Vouchflow


def with_paths(values: JsonObject, fields: Fields, folder: Path, *, confined: bool = False) -> JsonObject:
    """Make a `Path` of each file's name, taken from `folder` and, if `confined`, kept inside it."""

    def visit(value: Json, field: Field | None) -> Json:
        if field is None:
            return value
        if isinstance(value, list):
            return [visit(element, field.items) for element in value]
        if isinstance(value, dict):
            return {name: visit(member, field.properties.get(name)) for name, member in value.items()}
        if not (field.is_file and isinstance(value, str)) or is_id(value, "file"):
            return value
        path = folder / value.removeprefix("@")
        if "\0" in value or (confined and not path.resolve().is_relative_to(folder.resolve())):
            raise InvalidError(f"The file {value!r} is not inside {folder.resolve()}, so it is not uploaded.")
        return path

    return {name: visit(value, fields[name]) for name, value in values.items()}


async def replacing_files(value: Json, replace: Callable[[Path], Awaitable[str]]) -> Json:
    if isinstance(value, list):
        return [await replacing_files(element, replace) for element in value]
    if isinstance(value, dict):
        return {name: await replacing_files(member, replace) for name, member in value.items()}
    return await replace(value) if isinstance(value, Path) else value


async def uploaded(flow: Vouchflow, value: Json) -> Json:
    return await replacing_files(value, flow.upload)


def content_digest(value: Json) -> str:
    """A hash of an input, in which each file counts by its content."""
    if isinstance(value, list):
        return jsondata.digest([content_digest(element) for element in value])
    if isinstance(value, dict):
        return jsondata.digest({name: content_digest(member) for name, member in value.items()})
    return (
        hashlib.sha256(read_upload(value)).hexdigest() if isinstance(value, Path) else jsondata.digest(value)
    )
