"""How much of the deciding could be left to the model, at each level of confidence."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vouchflow.base.jsondata import Json, JsonObject
from vouchflow.base.model import Model
from vouchflow.verification.criteria import Criterion, Equals
from vouchflow.verification.paths import ABSENT, Path, parse_path, resolve
from vouchflow.workflow.expressions import Expression, Reference, split

THRESHOLDS = (0.0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


class Decision(NamedTuple):
    """`confidence` is None where the model gave none, or no answer."""

    question: str
    confidence: float | None
    is_right: bool


class Threshold(Model):
    """Of the answers, those whose confidence is at least `confidence`, and how many of them were right."""

    confidence: float
    decided: int
    right: int


class Question(Model):
    """`thresholds` is empty if no answer had a confidence."""

    question: str
    answers: int
    right: int
    thresholds: list[Threshold]


def decisions(definition: JsonObject, expect: Sequence[Criterion], scope: JsonObject) -> Iterator[Decision]:
    deciding = {step["id"] for step in definition["steps"] if step["capability"] == "llm.decide"}
    for criterion in expect:
        if isinstance(criterion, Equals) and not criterion.negated:
            match path := _origin(parse_path(criterion.path), definition):
                case ("steps", step, "output", *_, "answers", question, "value") if step in deciding:
                    confidence = resolve((*path[:-1], "confidence"), scope)
                    yield Decision(
                        f"{step}.{question}",
                        confidence if isinstance(confidence, int | float) else None,
                        (value := resolve(path, scope)) is not ABSENT and criterion.holds(value),
                    )


def _origin(path: Path, definition: JsonObject) -> Path:
    """The step's output that a path into the workflow's output is a copy of, if it is one."""
    if path[0] != "output":
        return path
    template: Json = definition.get("output")
    rest = path[1:]
    if template is None:
        return ("steps", *rest[:1], "output", *rest[1:])
    while rest and isinstance(template, dict | list):
        template, rest = resolve(rest[:1], template), rest[1:]
    match split(template) if isinstance(template, str) else None:
        case [Expression(options=(Reference(path=origin), *_))]:
            return (*origin, *rest)
    return path


def summarise(question: str, made: Sequence[Decision]) -> Question:
    sure = [(each.confidence, each.is_right) for each in made if each.confidence is not None]
    thresholds = []
    for threshold in THRESHOLDS if sure else ():
        decided = [is_right for confidence, is_right in sure if confidence >= threshold]
        thresholds.append(Threshold(confidence=threshold, decided=len(decided), right=sum(decided)))
    right = sum(each.is_right for each in made)
    return Question(question=question, answers=len(made), right=right, thresholds=thresholds)
