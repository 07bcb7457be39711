"""What an output is traced to, and which parts of a step's output count as a source."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from vouchflow.base.jsondata import Json, JsonObject
from vouchflow.verification.paths import Path, expand, parse_path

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

    def step_passages(self, step_id: str, parts: Mapping[str, tuple[str, ...]]) -> list[Passage]:
        """The `RESULT_URLS` or the `SOURCE_TEXT` of a step."""
        reader = _SourceReader(step=step_id)
        if step := self.steps.get(step_id):
            for part in parts.get(step.capability, ()):
                path = parse_path(f"items[*].{part}" if step.is_for_each else part)
                for place, value in expand(path, step.output):
                    reader.read(value, place)
        return reader.passages

    def value_passages(self, source: str) -> list[Passage]:
        reader = _SourceReader(source=source)
        reader.read(self.values[source], ())
        return reader.passages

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


class PassageReader:
    """Gathers every key, string and number of a value."""

    def __init__(self) -> None:
        self.passages: list[Passage] = []

    def read(self, value: Json, path: Path) -> None:
        if isinstance(value, str):
            self._add(value, path, False)
        elif isinstance(value, dict):
            for key in self._keys(value):
                place = (*path, key)
                self._add(key, place, True)
                self.read(value[key], place)
        elif isinstance(value, list):
            for index, element in enumerate(value):
                self.read(element, (*path, index))
        elif type(value) in (int, float):
            self._add(repr(value), path, False)

    def _keys(self, value: JsonObject) -> Iterable[str]:
        return value

    def _add(self, text: str, path: Path, in_key: bool) -> None:
        self.passages.append(Passage(text, path, in_key))


class _SourceReader(PassageReader):
    """Keeps a text only where it first stands. Records repeat all their keys, and many of their values."""

    def __init__(self, step: str | None = None, source: str | None = None) -> None:
        super().__init__()
        self._step, self._source = step, source
        self._seen: set[str] = set()

    def _keys(self, value: JsonObject) -> Iterable[str]:
        # A reranked result may be passed on whole, as a `forEach` element or to a second ranking.
        return ("document",) if value.keys() == _RANKED_RESULT else value

    def _add(self, text: str, path: Path, in_key: bool) -> None:
        if text not in self._seen:
            self._seen.add(text)
            self.passages.append(Passage(text, path, in_key, self._step, self._source))
