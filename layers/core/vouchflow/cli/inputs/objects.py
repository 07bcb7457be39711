"""JSON Lines as exports write it: keys spelled another way, and numbers and dates as text."""

from collections.abc import Iterator
from pathlib import Path

from vouchflow.base.errors import InvalidError
from vouchflow.base.jsondata import JsonObject
from vouchflow.cli.inputs.fields import Fields
from vouchflow.cli.inputs.lines import Row, json_lines
from vouchflow.cli.inputs.spelling import Spelling


class Objects:
    def __init__(self, path: Path, fields: Fields) -> None:
        self._path = path
        self._fields = fields
        self._spelling = Spelling()
        for row in json_lines(path):
            for key, value in row.values.items():
                if isinstance(value, str) and (name := fields.match(key)):
                    fields[name].learn(value, self._spelling)

    def __iter__(self) -> Iterator[Row]:
        for row in json_lines(self._path):
            try:
                yield row._replace(values=self._typed(row.values))
            except InvalidError as error:
                yield row._replace(fault=error.message)

    def _typed(self, written: JsonObject) -> JsonObject:
        values: JsonObject = {}
        for key, value in written.items():
            name = self._fields.match(key) or key
            if name in values:
                raise InvalidError(f"The row has two keys for {name!r}.")
            is_text = isinstance(value, str)
            values[name] = self._fields[name].read(name, value, self._spelling) if is_text else value
        return values
