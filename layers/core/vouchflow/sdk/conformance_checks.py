"""What `check_provider` checks."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from vouchflow.base.errors import VouchflowError
from vouchflow.base.model import Model
from vouchflow.base.settings import Settings
from vouchflow.sdk import conformance_samples as samples
from vouchflow.sdk.capabilities import CAPABILITIES
from vouchflow.sdk.errors import ProviderError
from vouchflow.sdk.llm import DEFAULT_MAX_TOKENS
from vouchflow.sdk.loader import ProviderPlan
from vouchflow.sdk.provider import Call
from vouchflow.sdk.requests import Round, ToolTurn

_STOP_SECONDS = 1


class ConformanceError(VouchflowError):
    """The provider broke the contract."""


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise ConformanceError(otherwise)


class Subject:
    """The instance being checked."""

    plan: ProviderPlan

    def __init__(self) -> None:
        self.created: list[Any] = []
        self.offered: list[str] = []
        self._answers: dict[str, Any] = {}

    @property
    def instance(self) -> Any:
        return self.created[0]

    async def create(self) -> None:
        await self.create_from(self.plan)
        found = getattr(self.instance, "capabilities", None)
        self.offered = [name for name in self.plan.capabilities if found is None or name in found]
        for name in self.offered:
            method = CAPABILITIES[name].method
            _require(
                inspect.iscoroutinefunction(getattr(self.instance, method)), f"`{method}` must be async."
            )

    async def create_from(self, plan: ProviderPlan) -> Any:
        self.created.append(await plan.create(Settings()))
        return self.created[-1]

    async def ask(self, capability: str, request: Model, call: Call | None = None) -> Any:
        contract = CAPABILITIES[capability]
        call = call or Call(max_output_tokens=getattr(request, "max_tokens", DEFAULT_MAX_TOKENS))
        answer = await getattr(self.instance, contract.method)(request, call)
        if isinstance(answer, ToolTurn) and getattr(request, "tools", None):
            return answer
        return contract.output.model_validate(answer)

    async def answer(self, capability: str) -> Any:
        """Its answer to the sample request, which is paid for once."""
        if capability not in self._answers:
            self._answers[capability] = await self.ask(capability, samples.REQUESTS[capability])
        return self._answers[capability]

    async def research(self) -> list[Any]:
        """Its answers in research that may take one round."""
        if "research" not in self._answers:
            answers = [await self.ask("llm.extract", samples.RESEARCH)]
            if isinstance(answers[0], ToolTurn):
                answers.append(await self.ask("llm.extract", _after(answers[0])))
            self._answers["research"] = answers
        return list(self._answers["research"])


def _after(turn: ToolTurn) -> Model:
    # The state may cross to another machine, so it comes back as JSON would give it.
    state = ToolTurn.model_validate_json(turn.model_dump_json()).state
    finished = Round(state=state, results=[samples.tool_result(call) for call in turn.calls])
    return samples.RESEARCH.model_copy(update={"rounds": [finished], "rounds_left": 0})


async def _uses_name(subject: Subject) -> None:
    name = getattr(subject.instance, "name", None)
    _require(
        name == subject.plan.name, f"Its `name` is {name!r}, not the {subject.plan.name!r} that it was given."
    )


async def _uses_model(subject: Subject) -> None:
    plan, chosen = subject.plan, {"model": "conformance-model"}
    other = await subject.create_from(
        replace(plan, settings={**plan.settings, **chosen}, options={**plan.options, **chosen})
    )
    _require(
        getattr(other, "model", None) == chosen["model"], "Its `model` is not that of the `model` option."
    )


async def _fits_contract(capability: str, subject: Subject) -> None:
    answer = await subject.answer(capability)
    answer.model_dump_json()
    if capability == "text.embed":
        sizes = [len(vector) for vector in answer.embeddings]
        _require(len(sizes) == 2 and sizes[0] == sizes[1] > 0, "Two texts must give two vectors of one size.")
    if capability == "text.rerank":
        indexes = sorted(each.index for each in answer.results)
        _require(indexes == [0, 1], f"Two documents must be ranked as indexes 0 and 1, not {indexes}.")


async def _only_asked_fields(subject: Subject) -> None:
    extra = (await subject.answer("llm.extract")).values.keys() - samples.EXTRACT.json_schema[
        "properties"
    ].keys()
    _require(not extra, f"It returned fields that were not asked for: {', '.join(sorted(extra))}.")


async def _only_asked_questions(subject: Subject) -> None:
    answers, questions = (await subject.answer("llm.decide")).answers, samples.DECIDE.questions
    _require(answers.keys() == questions.keys(), f"Asked {sorted(questions)}, it answered {sorted(answers)}.")
    for name, question in questions.items():
        _require(
            question.allows(answers[name].value), f"The answer {name} must be {question.describe_answers()}."
        )


async def _accepts(subject: Subject) -> None:
    accepts = set(getattr(subject.instance, "accepts", ["text"]))
    _require("text" in accepts and accepts <= {"text", "pdf"}, "`accepts` must list text, and may list pdf.")
    documents = [samples.TEXT, samples.PDF] if "pdf" in accepts else [samples.TEXT]
    for capability in ("llm.generate", "llm.extract"):
        if capability in subject.offered:
            await subject.ask(
                capability, samples.REQUESTS[capability].model_copy(update={"documents": documents})
            )


async def _reports_stop_reason(subject: Subject) -> None:
    try:
        reason = (await subject.ask("llm.generate", samples.TOO_LONG)).stop_reason
    except ProviderError as error:
        reason = f"the error {error.code}"
    _require(
        reason == "max_tokens",
        f"Text cut off at the limit must have the stop reason max_tokens, not {reason}.",
    )


async def _stops_research(subject: Subject) -> None:
    last = (await subject.research())[-1]
    _require(not isinstance(last, ToolTurn), "It asked for a tool when `rounds_left` was 0.")


async def _reports_tool_calls(subject: Subject) -> None:
    for answer in await subject.research():
        if isinstance(answer, ToolTurn):
            ids = [call.id for call in answer.calls]
            _require(len(set(ids)) == len(ids), "Each tool call of a turn needs an id of its own.")
        else:
            _require(not answer.tool_calls, "It ran tools itself. Each call must be reported in a ToolTurn.")


async def _stops(subject: Subject, capability: str, request: Model) -> None:
    # Once before the request can have left, and once while it may be in flight.
    for delay in (0, 0.02):
        call = Call()
        task = asyncio.create_task(subject.ask(capability, request, call))
        await asyncio.sleep(delay)
        was_running, reported = task.cancel(), len(call.charges)
        await asyncio.wait([task], timeout=_STOP_SECONDS)
        stopped = task.cancelled()
        if task.done() and not stopped:
            task.exception()
        task.cancel()
        _require(
            stopped or not was_running, f"{capability} went on, or gave an answer, after it was cancelled."
        )
        await asyncio.sleep(0.1 if was_running else 0)
        _require(
            len(call.charges) == reported, f"{capability} left a request running after it was cancelled."
        )


async def _stops_when_cancelled(subject: Subject) -> None:
    for capability in subject.offered:
        await _stops(subject, capability, samples.REQUESTS[capability])


async def _research_stops_when_cancelled(subject: Subject) -> None:
    await _stops(subject, "llm.extract", samples.RESEARCH)
    if isinstance(first := (await subject.research())[0], ToolTurn):
        await _stops(subject, "llm.extract", _after(first))


class Check(NamedTuple):
    name: str
    applies: Callable[[Subject], bool]
    perform: Callable[[Subject], Awaitable[None]]


def _offers(*capabilities: str) -> Callable[[Subject], bool]:
    return lambda subject: any(name in subject.offered for name in capabilities)


def _researches(subject: Subject) -> bool:
    return "llm.extract" in subject.offered and getattr(subject.instance, "tool_use", False)


CHECKS = (
    Check("name", lambda subject: True, _uses_name),
    Check("model", lambda subject: "model" in subject.plan.settings, _uses_model),
    *(Check(name, _offers(name), partial(_fits_contract, name)) for name in CAPABILITIES),
    Check("asked_fields", _offers("llm.extract"), _only_asked_fields),
    Check("asked_questions", _offers("llm.decide"), _only_asked_questions),
    Check("accepts", _offers("llm.generate", "llm.extract"), _accepts),
    Check("stop_reason", _offers("llm.generate"), _reports_stop_reason),
    Check("research_limit", _researches, _stops_research),
    Check("tool_calls", _researches, _reports_tool_calls),
    Check("cancellation", lambda subject: True, _stops_when_cancelled),
    Check("research_cancellation", _researches, _research_stops_when_cancelled),
)
