import pytest

from tests.fakes.tavily import FakeTavily
from tests.model.llama import KEY, serving
from vouchflow import Vouchflow


@pytest.fixture(scope="session")
def chat_url(tmp_path_factory):
    with serving("chat", tmp_path_factory.mktemp("llama") / "chat.log", "--ctx-size", "4096") as url:
        yield url


@pytest.fixture(scope="session")
def embedding_url(tmp_path_factory):
    with serving("embedding", tmp_path_factory.mktemp("llama") / "embedding.log", "--embeddings") as url:
        yield url


@pytest.fixture
async def search():
    async with FakeTavily() as fake:
        yield fake


@pytest.fixture
async def flow(tmp_path, chat_url, embedding_url, search):
    """The chat model is behind `openai` and `anthropic`, at a dollar for each million tokens."""
    prices = {"inputUsdPerMtok": 1, "outputUsdPerMtok": 1}
    instances = [
        ("openai", "openai", {"baseUrl": f"{chat_url}/v1", "model": "chat", **prices}),
        ("anthropic", "anthropic", {"baseUrl": chat_url, "model": "chat", **prices}),
        ("vectors", "openai", {"baseUrl": f"{embedding_url}/v1", "embedModel": "embedding"}),
        ("wrong-key", "openai", {"baseUrl": f"{chat_url}/v1", "model": "chat", "apiKey": "not-the-key"}),
    ]
    providers = [
        {"name": name, "type": kind, "options": {"apiKey": KEY, **options}}
        for name, kind, options in instances
    ]
    async with Vouchflow.local(
        tmp_path / "home", providers=providers, environment=search.environment
    ) as flow:
        yield flow


@pytest.fixture
def run_step(flow):
    """Runs a workflow of one step, and gives that step with its calls."""

    async def run_step(capability, given, **keys):
        step = {"id": "only", "capability": capability, "input": given, **keys}
        workflow = await flow.save({"name": "One step", "steps": [step]})
        return await flow.step((await flow.run(workflow.id)).id, "only")

    return run_step
