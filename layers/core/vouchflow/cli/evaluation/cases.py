"""Test cases: each an input, and criteria for what its execution should give."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from pydantic import ConfigDict, ValidationError

from vouchflow.base.errors import InvalidError
from vouchflow.base.jsondata import Json, JsonObject
from vouchflow.base.model import Model
from vouchflow.cli.failures import problems_in
from vouchflow.cli.inputs.fields import Fields
from vouchflow.cli.inputs.lines import JSON_LINES, json_lines
from vouchflow.verification.criteria import Criterion
from vouchflow.verification.paths import format_path, parse_path
from vouchflow.workflow.documents import read_document
from vouchflow.workflow.problems import Problem


class _Written(Model):
    # A misspelt `expect` must not make a case that passes with no checks.
    model_config = ConfigDict(extra="forbid")

    name: str | None = None
    input: JsonObject = {}
    expect: list[Criterion] = []


class Case(NamedTuple):
    """One with a `fault` could not be read. It is not run, and counts as failed."""

    line: int
    name: str
    input: JsonObject
    expect: list[Criterion]
    fault: str | None = None


def read_cases(path: Path) -> Iterator[Case]:
    """From JSON Lines, or from a list in YAML or JSON."""
    if path.suffix.lower() in JSON_LINES:
        for row in json_lines(path):
            yield _faulty(row.line, row.fault) if row.fault else _case(row.line, row.values)
        return
    with problems_in(path):
        document = read_document(path)
    if not isinstance(document.data, list):
        raise InvalidError(f"{path} must be a list of cases, or a .jsonl file with one on each line.")
    places = document.locate(
        Problem(path=f"[{index}]", code="", message="") for index in range(len(document.data))
    )
    for place, data in zip(places, document.data, strict=True):
        yield _case(place.line or 1, data)


def with_known_inputs(case: Case, workflows: Sequence[Fields]) -> Case:
    """A key that no workflow takes is a fault: misspelt, it would have the case test a default."""
    for key in case.input:
        if all(fields.name_for(key) is None for fields in workflows):
            return case._replace(fault=workflows[0].unknown(key).message)
    return case


def _case(line: int, data: Json) -> Case:
    if not isinstance(data, dict):
        return _faulty(line, "A case must be an object with `input` and `expect`.")
    try:
        written = _Written.model_validate(data)
    except ValidationError as error:
        faults = (
            f"{_place(each['loc'])}: {each['msg'].removeprefix('Value error, ')}" for each in error.errors()
        )
        return _faulty(line, "; ".join(fault.rstrip(".") for fault in faults) + ".")
    for criterion in written.expect:
        if parse_path(criterion.path)[:1] not in (("output",), ("steps",)):
            return _faulty(line, f"The path {criterion.path!r} must start at output or steps.")
    return Case(line, written.name or f"line {line}", written.input, written.expect)


def _place(location: tuple[int | str, ...]) -> str:
    # After `expect[0]`, pydantic names the criterion's type.
    return format_path(location[:2] + location[3:])


def _faulty(line: int, fault: str) -> Case:
    return Case(line, f"line {line}", {}, [], fault)
