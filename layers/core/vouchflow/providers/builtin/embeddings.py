"""The embeddings request, which OpenAI and Jina have in common."""

from typing import Any

from pydantic import NonNegativeInt

from vouchflow.providers.builtin.adapter import Adapter, Wire
from vouchflow.sdk import Call, EmbedOutput, Usage


class TotalUsage(Wire):
    total_tokens: NonNegativeInt


class _Vector(Wire):
    index: int
    embedding: list[float]


class _Embeddings(Wire):
    data: list[_Vector]
    model: str = ""
    usage: TotalUsage | None = None


async def embed(provider: Adapter, path: str, texts: list[str], call: Call, **more: Any) -> EmbedOutput:
    body = {"model": provider.settings["embedModel"], "input": texts, **more}
    reply = await provider.post(path, body, _Embeddings)
    if reply.usage:
        call.report(Usage(input_tokens=reply.usage.total_tokens))
    vectors = sorted(reply.data, key=lambda vector: vector.index)
    if [vector.index for vector in vectors] != list(range(len(texts))):
        raise provider.malformed("it does not have one vector for each text")
    return EmbedOutput(embeddings=[vector.embedding for vector in vectors], model=reply.model)
