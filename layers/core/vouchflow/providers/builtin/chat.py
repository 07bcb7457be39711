"""Generation, extraction and decisions on any chat model. A vendor's adapter adds only `complete`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

from vouchflow.providers.builtin import prompts
from vouchflow.providers.builtin.adapter import Adapter
from vouchflow.providers.builtin.prompts import Prompt
from vouchflow.sdk import (
    Answer,
    Call,
    DecideInput,
    DecideOutput,
    ExtractOutput,
    ExtractRequest,
    GenerateOutput,
    GenerateRequest,
    ProviderError,
    Question,
    ToolRequest,
    ToolTurn,
    parse_json_object,
    required_schema,
)


class Turn(NamedTuple):
    """What the model said."""

    text: str
    model: str
    is_cut_off: bool
    calls: Sequence[ToolRequest]

    state: Any
    """The turn as the vendor wants it back, in a later round of research."""


class ChatAdapter(Adapter, ABC):
    tool_use = True

    @abstractmethod
    async def complete(self, prompt: Prompt, call: Call) -> Turn:
        """Make one request and report what it used. Raise for a refusal."""

    async def generate(self, request: GenerateRequest, call: Call) -> GenerateOutput:
        turn = await self.complete(prompts.generation_prompt(request), call)
        if not (turn.text.strip() or turn.is_cut_off):
            raise self.malformed("the model wrote nothing")
        stop_reason: Any = "max_tokens" if turn.is_cut_off else "end"
        return GenerateOutput(text=turn.text, model=turn.model, stop_reason=stop_reason)

    async def extract(self, request: ExtractRequest, call: Call) -> ExtractOutput | ToolTurn:
        schema, decode = required_schema(request.json_schema)
        prompt = prompts.extraction_prompt(request, schema)
        turn = await self._complete_whole(prompt, call)
        if turn.calls and prompt.may_use_tools:
            return ToolTurn(calls=list(turn.calls), state=turn.state)
        answer = parse_json_object(turn.text)
        if answer and not answer.keys() & schema["properties"].keys():
            # Read as it stands, it would say that the source states nothing.
            message = "The answer has none of the fields that were asked for."
            raise ProviderError("malformed_response", message, output={"text": turn.text})
        values, unreadable = decode(answer)
        return ExtractOutput(values=values, unreadable=unreadable, model=turn.model)

    async def decide(self, request: DecideInput, call: Call) -> DecideOutput:
        properties = {name: _answer_schema(question) for name, question in request.questions.items()}
        schema = {"type": "object", "properties": properties, "required": list(properties)}
        turn = await self._complete_whole(prompts.decision_prompt(request, schema), call)
        values, _ = required_schema(schema).decode(parse_json_object(turn.text))
        # An answer that is not one of those allowed is left out, which the host reports and may repair.
        answers = {name: _answer(request.questions[name], value) for name, value in values.items()}
        return DecideOutput(answers=answers, model=turn.model)

    async def _complete_whole(self, prompt: Prompt, call: Call) -> Turn:
        turn = await self.complete(prompt, call)
        if turn.is_cut_off:
            raise ProviderError(
                "truncated",
                f"The answer was cut off at {call.max_output_tokens} tokens, or at the end of the model's "
                f"context. Ask for less, or raise the maxOutputTokens setting of {self.name}.",
            )
        return turn

    def refused(self, reason: str | None) -> ProviderError:
        return ProviderError(
            "refused", f"{self.vendor} refused to answer: {reason or 'no reason was given.'}"
        )

    def stopped(self, reason: str) -> ProviderError:
        return ProviderError("provider_error", f"{self.vendor} stopped without an answer ({reason}).")


def _answer_schema(question: Question) -> dict[str, Any]:
    if question.type == "yesno":
        return {"type": "boolean"}
    return {"type": "string", "enum": list(question.choices)}


def _answer(question: Question, value: str | bool) -> Answer:
    return Answer(value=list(question.choices).index(str(value)) if question.type == "score" else value)
