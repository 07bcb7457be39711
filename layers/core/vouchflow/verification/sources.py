"""What an output is traced to, and which parts of a step's output count as a source."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from vouchflow.base.jsondata import Json
from vouchflow.verification.paths import Path, expand, parse_path
from vouchflow.verification.values import json_type

RESULT_URLS: Mapping[str, tuple[str, ...]] = {
    "web.search": ("results[*].url",),
    "web.extract": ("url",),
    "github.repo": ("url",),
}
"""Where each retrieval capability says what it retrieved."""

_REPO_FACTS = ("fullName", "description", "stars", "forks", "openIssues", "language", "license", "topics")
SOURCE_TEXT: Mapping[str, tuple[str, ...]] = {
    "web.search": ("results[*].snippet", "results[*].title", "results[*].publishedAt"),
    "web.extract": ("content", "title"),
    "github.repo": (*_REPO_FACTS, "pushedAt", "readme"),
    "text.rerank": ("results[*].document",),
    "llm.generate": ("json", "text"),
    "llm.extract": ("values",),
    "human.approve": ("comment",),
}
"""What a step's output says. Scores, indexes, vectors and model names say nothing that could be quoted."""

_RANKED_RESULT = {"index", "score", "document"}


class StepSource(NamedTuple):
    capability: str
    output: Json
    is_for_each: bool = False


class Passage(NamedTuple):
    """One string or number, and where it stands."""

    text: str
    path: Path
    in_key: bool = False
    step: str | None = None
    source: str | None = None


class Place(NamedTuple):
    passage: Passage
    start: int
    end: int


class Trace(NamedTuple):
    """Where something is mentioned, and where in the sources it was found."""

    mention: Place
    match: Place | None


class Sources(NamedTuple):
    steps: Mapping[str, StepSource] = {}
    """By step id. A step with no output is left out."""

    values: Mapping[str, Json] = {}
    """By `source` path as written, with uploaded files already replaced by their text."""

    def step_passages(self, step_id: str, parts: Mapping[str, tuple[str, ...]]) -> Iterator[Passage]:
        """The `RESULT_URLS` or the `SOURCE_TEXT` of a step."""
        if step := self.steps.get(step_id):
            for part in parts.get(step.capability, ()):
                path = parse_path(f"items[*].{part}" if step.is_for_each else part)
                for place, value in expand(path, step.output):
                    yield from (
                        Passage(*each, step=step_id) for each in scalars(value, place, is_source=True)
                    )

    def value_passages(self, source: str) -> Iterator[Passage]:
        for text, path, in_key in scalars(self.values[source], (), is_source=True):
            yield Passage(text, path, in_key, source=source)

    def result_of(self, passage: Passage) -> tuple[str | None, str | None]:
        """The address and title of the nearest object around a passage that has an address."""
        data = self.steps[passage.step].output if passage.step else self.values[passage.source or ""]
        url = title = None
        for key in passage.path:
            if isinstance(data, dict) and isinstance(data.get("url"), str):
                url, title = data["url"], data.get("title") or data.get("fullName")
            data = data[key]
        return url, title if isinstance(title, str) else None


NO_SOURCES = Sources()


def scalars(value: Json, path: Path, *, is_source: bool = False) -> Iterator[tuple[str, Path, bool]]:
    """Every key, string and number in a value, as text, with its path and whether it is a key."""
    if isinstance(value, str):
        yield value, path, False
    elif isinstance(value, list):
        for index, element in enumerate(value):
            yield from scalars(element, (*path, index), is_source=is_source)
    elif isinstance(value, dict):
        # A reranked result may be passed on whole, as a `forEach` element or to a second ranking.
        for key in ("document",) if is_source and value.keys() == _RANKED_RESULT else value:
            yield key, (*path, key), True
            yield from scalars(value[key], (*path, key), is_source=is_source)
    elif json_type(value) == "number":
        yield repr(value), path, False
