"""TypeSafe's Jev, and other decision models that are served in its format."""

from typing import Annotated, Any

from pydantic import Field, NonNegativeFloat, NonNegativeInt

from vouchflow.providers.builtin.adapter import Adapter, Wire, present
from vouchflow.sdk import Answer, Call, DecideInput, DecideOutput, ProviderError, Question, Usage

_Probability = Annotated[float, Field(ge=0, le=1)]


class _Answer(Wire):
    type: str
    choice: str | None = None
    score: float | None = None
    noul: _Probability | None = None
    confidence: _Probability | None = None
    probabilities: dict[str, _Probability] | None = None


class _Usage(Wire):
    input_tokens: NonNegativeInt = 0
    output_tokens: NonNegativeInt = 0
    cost: NonNegativeFloat | None = None


class _Decision(Wire):
    model: str = ""
    answers: dict[str, _Answer]
    usage: _Usage = _Usage()


class _Models(Wire):
    models: list[Any] | None = None


class JevAdapter(Adapter):
    vendor = "The decision model"
    usual_url = "https://api.typesafe.ai"
    max_options = 255

    async def decide(self, request: DecideInput, call: Call) -> DecideOutput:
        questions = {name: _question(question) for name, question in request.questions.items()}
        body = {"model": self.model, "state": request.state, "questions": questions}
        reply = await self.post(self.settings["path"], body, _Decision)
        if reply.usage.input_tokens or reply.usage.cost is not None:
            used = Usage(input_tokens=reply.usage.input_tokens, output_tokens=reply.usage.output_tokens)
            call.report(used, model=reply.model or None, cost_usd=reply.usage.cost)
        answers = {
            name: self._answer(name, question, reply.answers.get(name))
            for name, question in request.questions.items()
        }
        return DecideOutput(answers=answers, model=reply.model)

    async def probe(self) -> str:
        listing = await self.get("v1/models", _Models)
        # A gateway has a listing of its own, which may be open to anyone.
        return (
            "It answers, but may not have checked the key."
            if listing.models is None
            else "The key is accepted."
        )

    def _answer(self, name: str, question: Question, given: _Answer | None) -> Answer:
        value: str | float
        match question.type, given:
            case _, _Answer(type="refusal"):
                raise ProviderError("refused", f"The decision model refused the question {name!r}.")
            case "yesno", _Answer(noul=float(yes)):
                # The scale is that of Jev's confidence in a choice: 0 for a toss-up, 1 for certainty.
                return Answer(
                    value=yes >= 0.5,
                    confidence=round(abs(2 * yes - 1), 6),
                    probabilities={"yes": yes, "no": round(1 - yes, 6)},
                    calibrated=True,
                )
            case "choice", _Answer(choice=str(value), confidence=confidence, probabilities=probabilities):
                pass
            case "score", _Answer(score=float(value), confidence=confidence, probabilities=by_level):
                labels = {str(level): label for level, label in enumerate(question.choices)}
                probabilities = by_level and {labels.get(level, level): p for level, p in by_level.items()}
            case _:
                raise self.malformed(f"it has no {question.type} answer to {name!r}")
        return Answer(
            value=value, confidence=confidence, probabilities=probabilities, calibrated=bool(probabilities)
        )


def _question(question: Question) -> dict[str, Any]:
    choices = question.choices
    criteria: Any = choices
    if question.type == "score":
        criteria = [f"{label}: {meaning}" if meaning else label for label, meaning in choices.items()]
    elif question.type == "yesno":
        criteria = present({"true": choices["yes"], "false": choices["no"]}) or None
    kind = "noul" if question.type == "yesno" else question.type
    return present({"type": kind, "instructions": question.instructions, "criteria": criteria})


create = JevAdapter
