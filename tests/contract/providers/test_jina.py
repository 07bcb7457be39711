import pytest

from tests.fakes.jina import FakeJina
from tests.fakes.web import PAGES


@pytest.fixture
async def jina(connect):
    return await connect(FakeJina)


async def test_embedding_passes_the_task_on_and_orders_the_vectors(jina):
    output = await jina.call("text.embed", task="retrieval.query")
    assert [vector[0] for vector in output["embeddings"]] == [1, 3]
    assert jina.sent == {"model": output["model"], "input": ["a", "bcd"], "task": "retrieval.query"}
    assert jina.record.cost_usd == pytest.approx(20 * 0.05 / 1e6)


async def test_a_model_with_no_known_price_has_an_unknown_cost(connect):
    link = await connect(FakeJina, JINA_EMBED_MODEL="jina-embeddings-v4")
    await link.call("text.embed")
    assert link.record.cost_usd is None


async def test_reranking_gives_back_the_documents_as_they_were(jina):
    assert (await jina.call("text.rerank", topN=2))["results"] == [
        {"index": 1, "score": 1.5, "document": {"text": "cold weather"}},
        {"index": 2, "score": 0.5, "document": "cold"},
    ]


async def test_the_reader_alone_works_without_a_key(connect):
    link = await connect(FakeJina, JINA_API_KEY="", JINA_READER_KEYLESS="true")
    assert (await link.call("web.extract"))["title"] == PAGES[0].title
    assert "authorization" not in link.fake.requests[0].headers
    assert link.record.cost_usd == 0
    assert [each.name for each in link.manager.capabilities() if each.available] == ["web.extract"]


async def test_a_warning_alone_is_no_failure(jina):
    jina.fake.script(jina.fake.page(PAGES[0], "This is a cached snapshot of the original page."))
    assert (await jina.call("web.extract"))["content"] == PAGES[0].text


async def test_a_page_past_the_token_budget_is_refused_and_not_cut(jina):
    jina.fake.script(jina.fake.reader_error(409, "Token budget exceeded."))
    assert "Token budget exceeded." in (await jina.failure("web.extract")).message
    headers = jina.fake.requests[0].headers
    assert (headers["x-token-budget"], "x-max-tokens" in headers) == ("200000", False)
