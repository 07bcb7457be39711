"""The vendors' fakes in a process of their own, so that their work is never counted as the product's.

Their answers are as large as real ones. A model that is given no schema says its prompt back, or what
follows `REPEAT` in it.
"""

import json
import random
import subprocess
import sys
from collections import deque
from contextlib import ExitStack, contextmanager

from scripts.aws_tools import ROOT
from tests.benchmarks.material import prose
from tests.fakes.anthropic import FakeAnthropic
from tests.fakes.gemini import FakeGemini
from tests.fakes.github import FakeGitHub
from tests.fakes.jina import FakeJina
from tests.fakes.openai import FakeOpenAI
from tests.fakes.server import Reply
from tests.fakes.tavily import FakeTavily
from tests.fakes.web import Page
from tests.support.provider import prices

REPEAT = "Repeat only this:"
SLOWLY = "Take your time."
"""A model that is asked this answers after `SLOW_SECONDS`."""
SLOW_SECONDS = 0.2

_dice = random.Random(1)
_VECTOR = [round(_dice.gauss(0, 0.03), 9) for _ in range(1536)]


class _Echo:
    def take_turn(self, request, model):
        asked = self.read(request.json)
        if not asked.schema and not asked.tools:
            self.say(asked.texts[-1].rpartition(REPEAT)[2])
        answer = super().take_turn(request, model)
        return Reply(answer, delay=SLOW_SECONDS if SLOWLY in asked.text else 0)


class _Anthropic(_Echo, FakeAnthropic):
    pass


class _Gemini(_Echo, FakeGemini):
    pass


class _OpenAI(_Echo, FakeOpenAI):
    def _embed(self, request):
        answer = super()._embed(request)
        return answer | {"data": [each | {"embedding": _VECTOR} for each in answer["data"]]}


class _Tavily(FakeTavily):
    pages = tuple(Page(f"https://example.org/page/{n}", f"Page {n}", prose(1, seed=n)) for n in range(20))


class _GitHub(FakeGitHub):
    def _readme(self, request, name):
        """A repository's name is its README's size in KB."""
        return super()._readme(request, name).but(body=prose(int(name.partition("/")[2])))


@contextmanager
def running_vendors():
    """Gives the settings that send every capability to them."""
    command = [sys.executable, "-m", __name__]
    with subprocess.Popen(
        command, cwd=ROOT, env={}, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        yield json.loads(process.stdout.readline())


def _serve():
    models = "openai,anthropic,gemini"
    routing = {
        **dict.fromkeys(("llm.generate", "llm.extract", "llm.decide"), models),
        "text.embed": "openai",
        "text.rerank": "jina",
        "web.search": "tavily",
        "github.repo": "github",
    }
    settings = {
        # Only web.extract is left to the mock: for a real reader, the URL guard would look the page's host up.
        "ENABLE_MOCK_PROVIDERS": "true",
        "PROVIDER_ROUTING": ";".join(map("=".join, routing.items())),
        **{f"VOUCHFLOW_PROVIDER_{name}_MAX_CONCURRENCY": "64" for name in models.upper().split(",")},
        **prices(read=2, written=8),
    }
    with ExitStack() as running:
        for vendor in (_Anthropic, _Gemini, _OpenAI, _Tavily, _GitHub, FakeJina):
            fake = running.enter_context(vendor())
            fake.requests, fake.asked = deque(maxlen=1), deque(maxlen=1)
            settings |= fake.environment
        print(json.dumps(settings), flush=True)
        sys.stdin.read()


if __name__ == "__main__":
    _serve()
