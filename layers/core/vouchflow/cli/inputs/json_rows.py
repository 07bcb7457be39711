"""JSON Lines as exports write it: keys spelled another way, and numbers and dates as text."""

from collections.abc import Iterator
from pathlib import Path

from vouchflow.base.errors import InvalidError
from vouchflow.cli.inputs.fields import Fields
from vouchflow.cli.inputs.lines import Row, json_lines
from vouchflow.cli.inputs.spelling import Spelling

_MOST_CARRIED_NAMED = 20


class JsonRows:
    """`carried` names the first few keys that are no input."""

    def __init__(self, path: Path, fields: Fields) -> None:
        self._path = path
        self._fields = fields
        self._spelling = Spelling()
        self.carried: list[str] = []
        has_input = False
        for row in json_lines(path):
            for key, value in row.values.items():
                if (name := fields.name_for(key)) is not None:
                    has_input = True
                    if isinstance(value, str):
                        fields[name].learn(value, self._spelling)
                elif key not in self.carried and len(self.carried) < _MOST_CARRIED_NAMED:
                    self.carried.append(key)
        if self.carried and not has_input:
            raise InvalidError(
                f"{path} has no key that names one of the workflow's inputs ({', '.join(fields.names)})."
            )

    def __iter__(self) -> Iterator[Row]:
        for row in json_lines(self._path):
            carried = {key: value for key, value in row.values.items() if self._fields.name_for(key) is None}
            try:
                yield row._replace(values=self._fields.read(row.values, self._spelling), carried=carried)
            except InvalidError as error:
                yield row._replace(fault=error.message)
