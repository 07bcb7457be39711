"""An input from `--input key=value` and `--input-file`."""

from pathlib import Path
from typing import Annotated, TypeAlias

import typer

from vouchflow.base import jsondata
from vouchflow.base.errors import InvalidError
from vouchflow.base.jsondata import Json, JsonObject
from vouchflow.cli.failures import problems_in
from vouchflow.cli.inputs.fields import Field, Fields
from vouchflow.cli.inputs.spelling import Spelling
from vouchflow.cli.inputs.uploads import with_paths
from vouchflow.client.files import read_upload
from vouchflow.workflow.documents import read_document

InputPairs: TypeAlias = Annotated[
    list[str] | None,
    typer.Option(
        "--input",
        "-i",
        metavar="KEY=VALUE",
        help="One input, of the type that inputSchema gives it. KEY=@PATH uploads or reads a file.",
    ),
]
InputFile: TypeAlias = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The input, in YAML or JSON. --input overrides its keys.")
]


def read_input(fields: Fields, pairs: list[str] | None, file: Path | None) -> JsonObject:
    """The input, with a `Path` for each file that is still to be uploaded."""
    given: JsonObject = {}
    for pair in pairs or ():
        jsondata.check(pair, "--input")
        written, separator, text = pair.partition("=")
        if not (written and separator):
            raise InvalidError(f"--input takes KEY=VALUE, not {pair!r}.")
        if (name := fields.name_for(written)) is None:
            raise fields.unknown(written)
        field = fields[name]
        if field.types - {"null"} == {"array"} and not text.lstrip().startswith("["):
            given.setdefault(name, []).append(_value(name, text, field.items))
        elif name in given:
            raise InvalidError(f"--input gives {name!r} twice.")
        else:
            given[name] = _value(name, text, field)
    return {**(_from_file(fields, file) if file else {}), **with_paths(given, fields, Path())}


def require_inputs(fields: Fields, values: JsonObject) -> None:
    if missing := [name for name in fields.required if name not in values]:
        raise InvalidError(f"The workflow needs more input. Add {input_options(fields, missing)}")


def input_options(fields: Fields, names: list[str]) -> str:
    return " ".join(f"--input {name}={'@FILE' if fields[name].is_file else '...'}" for name in names)


def _value(name: str, text: str, field: Field) -> Json:
    if field.is_file:
        return text
    if text.startswith("@@"):
        text = text[1:]
    elif text.startswith("@"):
        # An upload's id would mean nothing in a prompt, so an input that is no file gets the content.
        try:
            text = read_upload(Path(text[1:])).decode("utf-8-sig")
        except InvalidError as error:
            raise InvalidError(f"{error.message} For the text {text!r}, write {name}=@{text}.") from None
        except UnicodeDecodeError:
            raise InvalidError(
                f"{text[1:]} is not UTF-8 text. To upload it, give {name!r} `format: file` in inputSchema."
            ) from None
    return field.read(name, text, Spelling())


def _from_file(fields: Fields, file: Path) -> JsonObject:
    with problems_in(file):
        values = read_document(file).data
    if not isinstance(values, dict):
        raise InvalidError(f"{file} must hold an object, with a key for each input.")
    # A misspelt key would leave its input at the default without a word.
    for key in values:
        if fields.name_for(key) is None:
            raise fields.unknown(key)
    return with_paths(fields.read(values, Spelling()), fields, file.parent)
