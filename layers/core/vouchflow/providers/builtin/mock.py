"""The mock provider: labelled, repeatable answers for trying a workflow with no key and no network."""

import asyncio
import math
import re
import zlib
from collections import Counter
from typing import Any

from vouchflow.base.jsondata import encode
from vouchflow.providers.builtin.mock_material import LABEL, Material
from vouchflow.sdk import (
    Answer,
    Call,
    DecideInput,
    DecideOutput,
    EmbedInput,
    EmbedOutput,
    ExtractOutput,
    ExtractRequest,
    GenerateOutput,
    GenerateRequest,
    PageInput,
    PageOutput,
    Provider,
    Question,
    RankedDocument,
    RepoInput,
    RepoOutput,
    RerankInput,
    RerankOutput,
    SearchInput,
    SearchOutput,
    SearchResult,
    ToolRequest,
    ToolTurn,
    Usage,
)

_CHARACTERS_PER_TOKEN = 4
_DIMENSIONS = 64
_WORD = re.compile(r"\w+")
_SENTENCE = f"{LABEL} This text stands in for a real source and states nothing."


class MockProvider(Provider):
    tool_use = True

    async def generate(self, request: GenerateRequest, call: Call) -> GenerateOutput:
        await self._wait()
        material = Material(request.prompt, [each.text or "" for each in request.documents])
        data, text = None, material.note
        if request.json_schema is not None:
            data = _fit(request.json_schema, material)
            text = f"{LABEL} {encode(data).decode()}"
        room = call.max_output_tokens * _CHARACTERS_PER_TOKEN
        _report(call, len(material.text), min(len(text), room))
        if len(text) > room:
            return GenerateOutput(text=text[:room], model=self.model or "", stop_reason="max_tokens")
        return GenerateOutput(text=text, json=data, model=self.model or "")

    async def extract(self, request: ExtractRequest, call: Call) -> ExtractOutput | ToolTurn:
        await self._wait()
        found = [encode(result.output).decode() for each in request.rounds for result in each.results]
        material = Material(
            request.instructions or "", [*(each.text or "" for each in request.documents), *found]
        )
        if request.rounds_left and len(request.rounds) < len(request.tools):
            # It searches first, then opens a page that it was given.
            tool = sorted(each.name for each in request.tools)[-1 - len(request.rounds)]
            query = (request.instructions or "the fields")[:100]
            asked = {"query": query} if tool == "web_search" else {"url": next(iter(material.urls), "")}
            _report(call, len(material.text), len(query))
            return ToolTurn(calls=[ToolRequest(id=f"mock-{len(request.rounds)}", name=tool, input=asked)])
        values = _fit(request.json_schema, material, extracting=True)
        _report(call, len(material.text), min(len(encode(values)), call.max_output_tokens))
        return ExtractOutput(values=values, model=self.model or "")

    async def decide(self, request: DecideInput, call: Call) -> DecideOutput:
        await self._wait()
        state = encode(request.state).decode()
        _report(call, len(state), len(request.questions) * _CHARACTERS_PER_TOKEN)
        answers = {name: _answer(question, state) for name, question in request.questions.items()}
        return DecideOutput(answers=answers, model=self.model or "")

    async def search(self, request: SearchInput, call: Call) -> SearchOutput:
        await self._wait()
        hosts = request.include_domains or ["example.org", "example.com", "example.net"]
        host = next((each for each in hosts if each not in request.exclude_domains), None)
        topic = "-".join(re.findall(r"[a-z0-9]+", request.query[:60].lower())) or "topic"
        return SearchOutput(
            results=[
                SearchResult(
                    title=f"{LABEL} Result {number} for {request.query[:100]}",
                    url=f"https://{host}/mock/{topic}/{number}",
                    snippet=_SENTENCE,
                )
                for number in range(1, request.count + 1 if host else 0)
            ]
        )

    async def read_page(self, request: PageInput, call: Call) -> PageOutput:
        await self._wait()
        return PageOutput(
            url=request.url, title=f"{LABEL} A page", content=f"{_SENTENCE} Nothing was fetched."
        )

    async def embed(self, request: EmbedInput, call: Call) -> EmbedOutput:
        await self._wait()
        _report(call, sum(map(len, request.texts)), 0)
        vectors = [_vector(text) for text in request.texts]
        return EmbedOutput(embeddings=vectors, dimensions=_DIMENSIONS, model=self.settings["embedModel"])

    async def rerank(self, request: RerankInput, call: Call) -> RerankOutput:
        await self._wait()
        wanted = _words(request.query)
        scores = [round(len(wanted & _words(text)) / (len(wanted) or 1), 4) for text in request.texts]
        return RerankOutput(
            results=[RankedDocument(index=at, score=score) for at, score in enumerate(scores)]
        )

    async def read_repo(self, request: RepoInput, call: Call) -> RepoOutput:
        await self._wait()
        return RepoOutput(
            full_name=request.repo,
            url=f"https://github.com/{request.repo}",
            description=_SENTENCE,
            stars=_hash(request.repo) % 1000,
            language="Python",
            license="MIT",
            default_branch="main",
            readme=f"{_SENTENCE} Nothing was fetched." if request.include_readme else None,
        )

    async def probe(self) -> str:
        return f"{LABEL} The mock is always up."

    async def _wait(self) -> None:
        if latency := self.settings["latencyMs"]:
            await asyncio.sleep(latency / 1000)


create = MockProvider


def _fit(schema: dict[str, Any], material: Material, *, extracting: bool = False) -> Any:
    from vouchflow.providers.builtin.mock_values import fit_schema

    return fit_schema(schema, material, extracting)


def _report(call: Call, read: int, written: int) -> None:
    call.report(
        Usage(input_tokens=read // _CHARACTERS_PER_TOKEN + 1, output_tokens=written // _CHARACTERS_PER_TOKEN)
    )


def _hash(text: str) -> int:
    return zlib.crc32(text.encode())


def _words(text: str) -> set[str]:
    return set(_split(text))


def _split(text: str) -> list[str]:
    return _WORD.findall(text.lower().replace("_", " "))


def _vector(text: str) -> list[float]:
    """Texts that share words get vectors that are close."""
    counts = Counter(_hash(word) % _DIMENSIONS for word in _split(text) or [text])
    length = math.hypot(*counts.values())
    return [round(counts[position] / length, 6) for position in range(_DIMENSIONS)]


def _answer(question: Question, state: str) -> Answer:
    """The choice that shares most words with the state. Its probabilities are made up, so not calibrated."""
    words, choices = _words(state), question.choices

    def appeal(label: str) -> tuple[bool, int, int]:
        return _words(label) <= words, len(words & _words(choices[label] or "")), _hash(label + state)

    chosen = max(choices, key=appeal)
    confidence = (60 + _hash(state + chosen) % 40) / 100
    rest = round((1 - confidence) / (len(choices) - 1), 4)
    values: dict[str, bool | int | str] = {
        "choice": chosen,
        "yesno": chosen == "yes",
        "score": list(choices).index(chosen),
    }
    return Answer(
        value=values[question.type],
        confidence=confidence,
        probabilities={label: confidence if label == chosen else rest for label in choices},
    )
