"""The shape of a step's output: its capability's contract, made exact by what the step declares."""

from msgspec.structs import replace

from vouchflow.base.jsondata import Json
from vouchflow.workflow.definition import CONTRACTS
from vouchflow.workflow.drafts import DraftStep, as_list, as_object
from vouchflow.workflow.schema_shapes import both, model_shape, schema_shape
from vouchflow.workflow.shapes import ANY, BOOLEAN, NUMBER, OBJECT, TEXT, Shape, list_of, object_of
from vouchflow.workflow.template_checks import is_template

_ELEMENT_ERRORS = list_of(object_of({"index": NUMBER, "code": TEXT, "message": TEXT}))


def call_output(step: DraftStep, documents: Shape | None) -> Shape:
    """Of one call. `documents` is the shape of the input of that name, where a template gives it."""
    if not (contract := CONTRACTS.get(step.capability or "")):
        return ANY
    output = model_shape(contract.output)
    schema, questions = step.input.get("schema"), step.input.get("questions")
    if step.capability == "llm.generate":
        return _with(output, "json", None if schema is None else schema_shape(schema))
    if step.capability == "llm.extract":
        return _with(output, "values", both(OBJECT, schema_shape(schema)))
    if step.capability == "llm.decide" and isinstance(questions, dict):
        answer = output.at("answers").others or ANY
        answers = {name: _with(answer, "value", _answer_value(each)) for name, each in questions.items()}
        return _with(output, "answers", object_of(answers))
    if step.capability == "text.rerank" and documents and documents.element:
        return _with(
            output, "results", list_of(_with(output.at("results").at(0), "document", documents.element))
        )
    return output


def step_output(step: DraftStep, call: Shape) -> Shape:
    if not step.has_for_each:
        return call
    if not step.continues_on_error:
        return object_of({"items": list_of(call)})
    return object_of(
        {"items": list_of(replace(call, kinds=call.kinds | {"null"})), "errors": _ELEMENT_ERRORS}
    )


def _answer_value(question: Json) -> Shape:
    kind, options = as_object(question).get("type"), as_object(question).get("options")
    if kind != "choice":
        return BOOLEAN if kind == "yesno" else NUMBER if kind == "score" else ANY
    choices = tuple(options if isinstance(options, dict) else as_list(options))
    are_known = choices and all(isinstance(each, str) and not is_template(each) for each in choices)
    return replace(TEXT, choices=choices) if are_known else TEXT


def _with(shape: Shape, name: str, member: Shape | None) -> Shape:
    members = {**shape.members, name: member}
    return replace(shape, members={key: each for key, each in members.items() if each})
