"""From a step's input to the request that a provider is given."""

import asyncio

from pydantic import ValidationError

from vouchflow.base.jsondata import JsonObject
from vouchflow.base.model import Model
from vouchflow.providers.attachments import read_attachments
from vouchflow.providers.own_schema import compile_own_schema, has_own_schema
from vouchflow.providers.visit import Visit
from vouchflow.sdk import (
    Attachment,
    Capability,
    DecideInput,
    Document,
    ExtractInput,
    ExtractRequest,
    GenerateInput,
    GenerateRequest,
    ProviderError,
)


def describe_faults(error: ValidationError) -> str:
    """Where and what, without the values."""
    return "; ".join(
        f"{'.'.join(map(str, fault['loc']))}: {fault['msg'].removeprefix('Value error, ')}".lstrip(": ")
        for fault in error.errors()[:5]
    )


async def read_input(capability: Capability, data: JsonObject) -> Model:
    """Check it against the contract, and its own schema too, before anything is paid for."""
    try:
        given = capability.input.model_validate(data, by_name=False)
    except ValidationError as error:
        message = f"The input does not fit {capability.name}. {describe_faults(error)}."
        raise ProviderError("invalid_input", message) from None
    if has_own_schema(given):
        # The first schema loads the validator, which would hold up every other step.
        await asyncio.to_thread(compile_own_schema, given)
    return given


async def make_request(given: Model, visit: Visit) -> Model:
    provider = visit.instance.provider
    if type(given) is GenerateInput:
        return GenerateRequest(
            prompt=given.prompt,
            system=given.system,
            max_tokens=given.max_tokens,
            effort=given.effort,
            format=given.format,
            schema=given.json_schema,
            documents=await _documents(given.attachments, visit) if given.attachments else [],
        )
    if type(given) is ExtractInput:
        if given.tools and not getattr(provider, "tool_use", False):
            raise ProviderError("invalid_input", f"{visit.instance.name} cannot research with tools.")
        text = [] if given.text is None else [Attachment(text=given.text, label="Text")]
        documents = await _documents([*text, *given.attachments], visit)
        return ExtractRequest(schema=given.json_schema, instructions=given.instructions, documents=documents)
    if type(given) is DecideInput and (most := getattr(provider, "max_options", None)):
        for name, question in given.questions.items():
            if len(question.choices) > most:
                message = (
                    f"The question {name} has more options than the {most} that {visit.instance.name} takes."
                )
                raise ProviderError("invalid_input", message)
    return given


async def _documents(attachments: list[Attachment], visit: Visit) -> list[Document]:
    accepts_pdf = "pdf" in getattr(visit.instance.provider, "accepts", ())
    documents, visit.pdf_tokens = await read_attachments(attachments, visit.context, accepts_pdf)
    return documents
