"""Asks a model again, with its answer and the failed checks. It is plain input, so any provider can do it."""

from vouchflow.base.jsondata import Json, encode
from vouchflow.base.model import Model
from vouchflow.providers.calls import Repair
from vouchflow.sdk import DecideInput, ExtractRequest, GenerateRequest


def with_repair(request: Model, repair: Repair) -> Model:
    match request:
        case GenerateRequest():
            note = _note(_part(repair.answer, "json", "text"), repair)
            return request.model_copy(update={"prompt": f"{request.prompt}\n\n{note}"})
        case ExtractRequest():
            note = _note(_part(repair.answer, "values", "text"), repair)
            return request.model_copy(
                update={"instructions": f"{request.instructions or ''}\n\n{note}".strip()}
            )
        case DecideInput():
            note = _note(_part(repair.answer, "answers", "text"), repair)
            # A decision model reads each question on its own, so each must carry the note.
            questions = {
                name: question.model_copy(update={"instructions": f"{question.instructions}\n\n{note}"})
                for name, question in request.questions.items()
            }
            return request.model_copy(update={"questions": questions})
    return request


def _part(output: Json, *keys: str) -> Json:
    """What the model itself wrote, without the fields that are put around it."""
    return next((output[key] for key in keys if isinstance(output, dict) and key in output), output)


def _note(answer: Json, repair: Repair) -> str:
    shown = answer if isinstance(answer, str) else encode(answer).decode()
    problems = "\n".join(f"- {problem}" for problem in repair.problems)
    return (
        f"Your earlier answer was:\n<earlier_answer>\n{shown}\n</earlier_answer>\n"
        f"It failed these checks:\n{problems}\n"
        "Answer again in full, so that they pass. Invent nothing to satisfy a check."
    )
