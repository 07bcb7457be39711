"""What a verification found. Offsets count code points, and an `end` is exclusive."""

from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from vouchflow.base.model import Model

MentionKind: TypeAlias = Literal["citation", "quotation", "figure"]


class Match(Model):
    """The place in a source that a citation, quotation or figure was traced to."""

    source_step: str | None = Field(default=None, description="The step whose output holds it.")
    source: str | None = Field(default=None, description="Or the criterion's `source` path, as written.")
    path: str = Field(description="The string or number that holds it, within that output or value.")
    in_key: bool = Field(default=False, description="It stands in the last key of `path`, not in its value.")
    start: int
    end: int
    excerpt: str = Field(description="The source's text around the match.")
    excerpt_start: int = Field(description="Where the match starts in `excerpt`.")
    excerpt_end: int
    url: str | None = Field(default=None, description="The address of the result that holds it.")
    title: str | None = None


class Mention(Model):
    """A citation, quotation or figure in the checked value."""

    text: str = Field(description="As written. A long one is cut short; the offsets cover all of it.")
    path: str = Field(description="The string that it stands in, or the JSON number that it is.")
    in_key: bool = Field(default=False, description="It stands in the last key of `path`, not in its value.")
    start: int
    end: int
    match: Match | None = Field(description="Null if nothing in the sources matched.")


class TraceEvidence(Model):
    """Untraced mentions come first. The counts cover all, including those that there was no room to list."""

    kind: MentionKind
    found: int
    traced: int
    mentions: list[Mention]


class Observation(Model):
    path: str
    passed: bool
    value: str | None = Field(description="The start of the value's JSON, or null if it is absent.")


class ValueEvidence(Model):
    """Failed values come first. The counts cover all, including those that there was no room to list."""

    kind: Literal["value"] = "value"
    checked: int
    failed: int
    values: list[Observation]


class Violation(Model):
    """One way in which a value breaks a schema. The empty path is the value itself."""

    path: str
    message: str


class SchemaEvidence(Model):
    kind: Literal["schema"] = "schema"
    violations: list[Violation]


Evidence: TypeAlias = Annotated[TraceEvidence | ValueEvidence | SchemaEvidence, Field(discriminator="kind")]


class Check(Model):
    type: str = Field(description="A criterion's type, or `schema`.")
    path: str
    negated: bool = Field(default=False, description="The criterion has `not: true`.")
    passed: bool
    message: str
    evidence: Evidence | None = None


class Tally(Model):
    total: int
    passed: int


Subject: TypeAlias = Literal["schema", "criterion", "tracing"] | MentionKind


class Assessment(Model):
    """Keeps apart the output's shape, the tracing of its citations, and its truth, which is never checked."""

    structural_conformance: Literal["passed", "failed", "not_checked"]
    citation_tracing: Literal["passed", "failed", "nothing_cited", "not_checked"]
    factual_claims_verified: Literal[False] = False
    summary: str
    tallies: dict[Subject, Tally] = Field(
        default={},
        description="What the summary is made from: the checks of each sort (`schema`, `criterion`, "
        "`tracing`) and the mentions of each kind. What was not checked is left out.",
    )


class Report(Model):
    passed: bool
    checks: list[Check]
    assessment: Assessment
