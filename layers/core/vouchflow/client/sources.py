"""A definition as a caller gives it: as data, or as a file, whose problems then get lines and columns."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from vouchflow.base.errors import InvalidError
from vouchflow.base.jsondata import Json
from vouchflow.workflow.problems import Problem

DefinitionLike: TypeAlias = "Mapping[str, Json] | str | os.PathLike[str] | Source"


class Source:
    def __init__(self, definition: Mapping[str, Json] | str | os.PathLike[str]) -> None:
        self.data: Json
        if isinstance(definition, Mapping):
            self._document = None
            self.data = dict(definition)
        else:
            from vouchflow.workflow.documents import read_document

            self._document = read_document(Path(definition))
            self.data = self._document.data

    @staticmethod
    def of(definition: DefinitionLike) -> "Source":
        return definition if isinstance(definition, Source) else Source(definition)

    @property
    def name(self) -> str | None:
        """None for a definition without a usable name, which saving will refuse."""
        name = self.data.get("name") if isinstance(self.data, dict) else None
        return name if isinstance(name, str) and name.strip() else None

    def locate(self, problems: list[Problem]) -> list[Problem]:
        return self._document.locate(problems) if self._document else problems

    @contextmanager
    def locating(self) -> Iterator[None]:
        """Add lines and columns to the problems of a refused definition."""
        try:
            yield
        except InvalidError as error:
            if problems := problems_of(error):
                error.details = [problem.model_dump() for problem in self.locate(problems)]
            raise


def problems_of(error: Exception) -> list[Problem]:
    details = error.details if isinstance(error, InvalidError) else None
    return [Problem.model_validate(detail) for detail in details] if isinstance(details, list) else []
