"""The criteria that trace what a value mentions to a source."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, ClassVar, Literal, Self, TypeAlias

from pydantic import Field, NonNegativeInt, field_validator, model_validator

from vouchflow.verification.base_criterion import BaseCriterion, PathText
from vouchflow.verification.paths import parse_path
from vouchflow.verification.report import MentionKind
from vouchflow.verification.sources import Passage, Trace
from vouchflow.verification.values import JsonType

_StepIds: TypeAlias = Annotated[str | list[str], Field(description="A dependency's id, or a list of them.")]


class TraceCriterion(BaseCriterion):
    """A criterion that traces what a value mentions to a source."""

    accepts: ClassVar[tuple[JsonType, ...]] = ("string", "array", "object")
    kind: ClassVar[MentionKind]
    advice: ClassVar[str]
    """Tells a model how to mend what could not be traced."""

    source_step: _StepIds | None = None

    @field_validator("source_step", mode="before")
    @classmethod
    def _check_step_ids(cls, given: Any) -> Any:
        ids = given if isinstance(given, list) else [given]
        if given is not None and not (ids and all(isinstance(each, str) and each for each in ids)):
            raise ValueError("sourceStep must be a step's id, or a list of at least one.")
        return given

    @abstractmethod
    def trace(self, texts: Sequence[Passage], sources: Sequence[Passage]) -> Iterator[Trace]:
        """Each tracer is imported at its first use, since its patterns are slow to compile."""

    @property
    def source_steps(self) -> tuple[str, ...]:
        named = [self.source_step] if isinstance(self.source_step, str) else self.source_step
        return tuple(dict.fromkeys(named or ()))


class UrlsInStep(TraceCriterion):
    """At least `minCitations` URLs are cited, and the source steps retrieved every one."""

    kind = "citation"
    advice = "Cite only retrieved URLs, exactly as given."

    type: Literal["urls_in_step"]
    source_step: _StepIds
    min_citations: NonNegativeInt = 1

    def trace(self, texts: Sequence[Passage], sources: Sequence[Passage]) -> Iterator[Trace]:
        from vouchflow.verification.tracing.citations import trace_citations

        return trace_citations(texts, sources)


class _TextTrace(TraceCriterion):
    source: PathText | None = Field(default=None, description="A path that starts at `input` or `item`.")

    @field_validator("source")
    @classmethod
    def _check_source(cls, source: str | None) -> str | None:
        if source is not None and parse_path(source)[:1] not in (("input",), ("item",)):
            raise ValueError("source must start at input or item. For a step's output, use sourceStep.")
        return source

    @model_validator(mode="after")
    def _check_one_source(self) -> Self:
        if (self.source is None) == (self.source_step is None):
            raise ValueError(f"{self.type} needs either sourceStep or source, and not both.")
        return self

    @property
    def source_paths(self) -> tuple[str, ...]:
        return () if self.source is None else (self.source,)


class QuotesInStep(_TextTrace):
    """Every quotation of four or more words is in the source."""

    kind = "quotation"
    advice = "Quote the source word for word, with nothing left out, or do not mark it as a quotation."

    type: Literal["quotes_in_step"]

    def trace(self, texts: Sequence[Passage], sources: Sequence[Passage]) -> Iterator[Trace]:
        from vouchflow.verification.tracing.quotations import trace_quotations

        return trace_quotations(texts, sources)


class NumbersInStep(_TextTrace):
    """Every figure is in the source, by value."""

    accepts = ("string", "number", "array", "object")
    kind = "figure"
    advice = "Give only figures that the source states, neither rounded nor worked out."

    type: Literal["numbers_in_step"]

    def trace(self, texts: Sequence[Passage], sources: Sequence[Passage]) -> Iterator[Trace]:
        from vouchflow.verification.tracing.figures import trace_figures

        return trace_figures(texts, sources)
