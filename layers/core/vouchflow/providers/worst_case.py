"""An upper bound on a request's input tokens. No tokenizer makes more tokens than the text has bytes."""

from vouchflow.base.jsondata import JsonObject, encode
from vouchflow.base.model import Model
from vouchflow.providers.builtin.portable_schema import portable_schema
from vouchflow.sdk import (
    DecideInput,
    EmbedInput,
    ExtractRequest,
    GenerateRequest,
    RerankInput,
    required_schema,
)

TOKENS_PER_PDF_PAGE = 5000
"""For the picture of a page. Its text is counted apart."""

# The instructions that an adapter and its vendor add, and what frames each document, question or text.
_ADDED_TO_A_PROMPT = 2000
_ADDED_TO_A_PART = 200


def most_input_tokens(request: Model) -> int:
    """Apart from PDFs that are sent whole."""
    size = len(request.model_dump_json(exclude={"documents": {"__all__": {"pdf"}}}).encode())
    parts = 0
    # A schema may be sent twice: in the prompt, and as the format of the answer.
    match request:
        case GenerateRequest():
            if request.json_schema is not None:
                size += _size_written_out(request.json_schema)
            parts = len(request.documents)
        case ExtractRequest():
            size += 2 * len(encode(required_schema(request.json_schema).schema))
            parts = len(request.documents) + sum(len(each.results) for each in request.rounds)
        case DecideInput():
            size += 2 * len(encode(request.questions))
            parts = len(request.questions)
        case RerankInput():
            size += len(request.query.encode()) * len(request.documents)
            parts = len(request.documents)
        case EmbedInput():
            parts = len(request.texts)
    return size + _ADDED_TO_A_PROMPT + _ADDED_TO_A_PART * parts


def _size_written_out(schema: JsonObject) -> int:
    """As the format of an answer, each reference is replaced by its target."""
    portable = portable_schema(schema)
    return len(encode(schema)) + (len(encode(portable.schema)) if portable else 0)
