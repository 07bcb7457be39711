"""A model and a search engine for long runs: they keep count by prompt, and fail as often as they are told."""

import random
from collections import Counter, defaultdict

from tests.fakes.openai import FakeOpenAI
from tests.support.provider import ScriptedProvider

WAYS_TO_FAIL = ("429", "5xx", "reset", "hang", "drip", "cut_off", "endless")


class Vendors(ScriptedProvider):
    """A prompt starts with an execution's id and a unit, as `tagged` writes it. Each answer is numbered."""

    def __init__(self, failing=0.0, seconds=0.0):
        super().__init__()
        self._failing, self._seconds = failing, seconds
        self._chance = random.Random(0)
        self.seen = defaultdict(list)
        """By execution id and unit, how each request was answered: `ok`, or a way to fail."""
        self.total = 0

    def counts(self):
        with self._lock:
            return Counter({unit: len(outcomes) for unit, outcomes in self.seen.items()})

    async def answer(self, request):
        is_chat = "messages" in request.json
        prompt = self.read(request.json).text if is_chat else request.json["query"]
        fails = self._chance.random() < self._failing
        outcome = self._chance.choice(WAYS_TO_FAIL) if fails else "ok"
        with self._lock:
            self.seen[tuple(prompt.split()[:2])].append(outcome)
            self.total += 1
        if is_chat:
            self.say(f"Answer {self.total}.")
        reply = (await FakeOpenAI.answer(self, request)).but(delay=self._chance.uniform(0, self._seconds))
        self.requests.clear()
        self.asked.clear()
        match outcome:
            case "ok":
                return reply
            case "429":
                return self.failure(429, retry_after=0.01)
            case "5xx":
                return self.failure(self._chance.choice([500, 502, 503]))
        return reply.but(fault=outcome)


def tagged(unit, rest=""):
    return f"{{{{execution.id}}}} {unit} {rest}"


def tagged_element(step_id):
    """For up to ten elements."""
    return tagged(step_id + ".00{{index}}", "{{item}}")
