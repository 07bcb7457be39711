"""One fake that speaks OpenAI chat and Tavily, scripted by what it is asked.

    provider.on("draft *", "first answer", "every later answer")
    provider.on("flaky", provider.failure(503), "fine")
    gate = provider.hold("slow")        # until gate.open()
    provider.wait_for("slow")

A pattern is a glob over the whole prompt or query. Unscripted, the model answers `re: <prompt>` and a
search finds `tests.fakes.web.PAGES`.
"""

import asyncio
import threading
from dataclasses import dataclass
from fnmatch import fnmatchcase

from tests.fakes.chat import Says
from tests.fakes.openai import FakeOpenAI
from tests.fakes.server import Reply, Request
from tests.fakes.tavily import FakeTavily
from tests.support.waiting import until

CALL_USD = 0.01
"""What an answer costs. With `maxTokens: CALL_TOKENS` it is also the worst case."""
CALL_TOKENS = Says().tokens_out

_CHAT = "/v1/chat/completions"
_SEARCH = "/search"


def prices(read="", cached="", written=""):
    """The settings for the model's prices, in dollars a million tokens. An empty one counts as unset."""
    rates = {"INPUT": read, "CACHE_READ": cached, "OUTPUT": written}
    return {f"VOUCHFLOW_PROVIDER_OPENAI_{kind}_USD_PER_MTOK": str(rate) for kind, rate in rates.items()}


@dataclass
class Call:
    prompt: str
    request: Request
    alongside: list["Call"]
    """The calls that were in flight when this one came."""

    @property
    def in_flight(self):
        return not (self.request.answered or self.request.abandoned)


class Gate:
    def __init__(self, loop):
        self._loop = loop
        self.opened = asyncio.Event()

    def open(self):
        self._loop.call_soon_threadsafe(self.opened.set)


class ScriptedProvider(FakeOpenAI):
    def __init__(self):
        super().__init__()
        self._tavily = FakeTavily()
        self._lock = threading.Lock()
        self._calls, self._scripts, self._gates = [], [], []

    @property
    def environment(self):
        return super().environment | {
            "TAVILY_API_KEY": self.key,
            "TAVILY_BASE_URL": self.url,
            **prices(read=0, written=round(CALL_USD / CALL_TOKENS * 1e6)),
        }

    @property
    def routes(self):
        return super().routes | self._tavily.routes

    def on(self, pattern, *turns, delay=0):
        """Answer with these in order, and with the last from then on. The newest matching script wins.

        A turn is a `Reply`; for the model a text, an object or a `Says`; for a search a list of pages.
        """
        with self._lock:
            self._scripts.insert(0, (pattern, list(turns), delay))

    def hold(self, pattern):
        """Keep matching requests unanswered until the gate is opened."""
        gate = Gate(self._loop)
        with self._lock:
            self._gates.append((pattern, gate))
        return gate

    def failure(self, status=400, message="The provider said no.", retry_after=None):
        headers = {} if retry_after is None else {"retry-after": str(retry_after)}
        return self.error(status, message).but(headers=headers)

    def calls(self, pattern="*"):
        with self._lock:
            return [call for call in self._calls if fnmatchcase(call.prompt, pattern)]

    def prompts(self, pattern="*"):
        return [call.prompt for call in self.calls(pattern)]

    def peak(self):
        """The most calls that were in flight at once."""
        return max(len(call.alongside) + 1 for call in self.calls())

    def wait_for(self, pattern, count=1):
        until(lambda: len(self.calls(pattern)) >= count, f"{count} of the call {pattern!r}")
        return self.calls(pattern)

    def wait_until_dropped(self, pattern):
        calls = self.wait_for(pattern)
        until(
            lambda: all(call.request.abandoned for call in calls), f"the connection of {pattern!r} to close"
        )

    def reset(self):
        with self._lock:
            for _, gate in self._gates:
                gate.open()
            self._calls, self._scripts, self._gates = [], [], []
            self.requests.clear()

    async def answer(self, request):
        if request.path not in (_CHAT, _SEARCH) or request.bearer != self.key:
            return await super().answer(request)
        prompt = self.read(request.json).text if request.path == _CHAT else request.json["query"]
        with self._lock:
            self._calls.append(Call(prompt, request, [call for call in self._calls if call.in_flight]))
            gates = [gate for pattern, gate in self._gates if fnmatchcase(prompt, pattern)]
            turn, delay = self._next_turn(prompt)
        for gate in gates:
            await gate.opened.wait()
        await asyncio.sleep(delay)
        if isinstance(turn, Reply):
            return turn
        if request.path == _SEARCH:
            self._tavily.pages = FakeTavily.pages if turn is None else turn
        elif turn is not None or "response_format" not in request.json:
            self._turns.clear()
            self.say(f"re: {prompt}" if turn is None else turn)
        return await super().answer(request)

    def _next_turn(self, prompt):
        for pattern, turns, delay in self._scripts:
            if fnmatchcase(prompt, pattern):
                return (turns.pop(0) if len(turns) > 1 else next(iter(turns), None)), delay
        return None, 0
