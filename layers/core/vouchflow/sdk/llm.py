"""The inputs and outputs of the model capabilities."""

from typing import Annotated, Literal, Self, TypeAlias, cast

from pydantic import Field, model_validator

from vouchflow.base.jsondata import Json, JsonObject
from vouchflow.base.model import Failure
from vouchflow.sdk.contracts import Input, Output, Text

DEFAULT_MAX_TOKENS = 8192

Effort: TypeAlias = Literal["low", "medium", "high", "xhigh", "max"]
ToolCapability: TypeAlias = Literal["web.search", "web.extract"]
_Probability: TypeAlias = Annotated[float, Field(ge=0, le=1)]

_DEFAULT_LEVELS = ("very low", "low", "medium", "high", "very high")


class Attachment(Input):
    """A document for the model to read: either `text`, or the id of an uploaded `file`."""

    text: str | None = None
    file: str | None = None
    label: str | None = None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.text is None) == (self.file is None):
            raise ValueError("give either text or file")
        return self


class Generation(Input):
    prompt: Text
    system: str | None = None
    max_tokens: int = Field(default=DEFAULT_MAX_TOKENS, ge=1, le=1_000_000, description="Thinking included.")
    effort: Effort | None = Field(default=None, description="How hard a reasoning model thinks.")
    format: Literal["text", "markdown"] | None = None
    json_schema: JsonObject | None = Field(
        default=None, alias="schema", description="Asks for JSON that fits this JSON Schema."
    )


class GenerateInput(Generation):
    attachments: list[Attachment] = Field(default_factory=list)
    allow_truncated: bool = Field(default=False, description="Accept text that was cut off at maxTokens.")


class GenerateOutput(Output):
    text: str
    data: Json = Field(default=None, alias="json", description="The answer as data, if a schema was given.")
    model: str = ""
    stop_reason: Literal["end", "max_tokens"] = "end"


class ExtractInput(Input):
    json_schema: JsonObject = Field(alias="schema", description="An object whose properties are the fields.")
    text: str | None = None
    attachments: list[Attachment] = Field(default_factory=list)
    instructions: str | None = None
    tools: list[ToolCapability] = Field(default_factory=list, description="For read-only research.")
    max_iterations: int = Field(default=5, ge=1, le=20, description="The most rounds of research.")

    @model_validator(mode="after")
    def _has_fields_and_a_source(self) -> Self:
        if not (self.json_schema.get("properties") or self.json_schema.keys() & {"$ref", "allOf"}):
            raise ValueError("schema must be an object whose properties are the fields to extract")
        if self.text is None and not (self.attachments or self.tools or self.instructions):
            raise ValueError("give text, attachments or tools to extract from")
        return self


class ToolCall(Output):
    """A search or page that the model asked for. `urls` are those that it was given."""

    round: int
    tool: str
    input: Json
    urls: list[str] = Field(default_factory=list)
    error: Failure | None = None


class ExtractOutput(Output):
    values: JsonObject = Field(description="The fields that the source states.")
    unreadable: list[str] = Field(default_factory=list, description="Paths of values that could not be read.")
    tool_calls: list[ToolCall] = Field(default_factory=list)
    model: str = ""


class Question(Input):
    type: Literal["choice", "score", "yesno"]
    instructions: Text
    options: list[Text] | dict[Text, str | None] | None = Field(
        default=None,
        description="A choice's options, or a score's levels from lowest to highest. "
        "As an object, each has a description.",
    )

    @property
    def choices(self) -> dict[str, str | None]:
        """The options, the levels, or `yes` and `no`: in order, each with its description."""
        given = self.options if isinstance(self.options, dict) else dict.fromkeys(self.options or ())
        if self.type == "yesno":
            return {"yes": None, "no": None, **given}
        return given or dict.fromkeys(_DEFAULT_LEVELS)

    def allows(self, value: object) -> bool:
        if self.type == "score":
            return type(value) in (int, float) and 0 <= cast(float, value) <= len(self.choices) - 1
        if self.type == "yesno":
            return isinstance(value, bool)
        return isinstance(value, str) and value in self.choices

    def describe_answers(self) -> str:
        if self.type == "score":
            return f"a number from 0 to {len(self.choices) - 1}"
        return "true or false" if self.type == "yesno" else f"one of {', '.join(self.choices)}"

    @model_validator(mode="after")
    def _has_fitting_options(self) -> Self:
        options = list(self.options or ())
        if len(set(options)) < len(options):
            raise ValueError("an option is given twice")
        if self.type == "yesno":
            if set(options) - {"yes", "no"}:
                raise ValueError("a yesno question's options can only describe yes and no")
        elif len(options) < 2 and (self.type == "choice" or self.options is not None):
            raise ValueError(f"a {self.type} question needs at least two options")
        return self


class DecideInput(Input):
    state: str | JsonObject | list[Json] = Field(description="What the questions are about.")
    questions: dict[str, Question] = Field(min_length=1)


class Answer(Output):
    value: bool | int | float | str = Field(
        description="The option chosen; true or false; or a score's level, counted from 0."
    )
    confidence: _Probability | None = None
    probabilities: dict[str, _Probability] | None = Field(default=None, description="By option or level.")
    calibrated: bool = Field(default=False, description="Whether a decision model gave the probabilities.")


class DecideOutput(Output):
    answers: dict[str, Answer]
    model: str = ""
