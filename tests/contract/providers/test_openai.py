import pytest

from tests.contract.providers.samples import PDF_ID
from tests.fakes.chat import Says
from tests.fakes.openai import FakeOpenAI
from tests.fakes.server import Reply
from tests.fakes.tavily import FakeTavily
from vouchflow.providers.builtin.table import BUILT_INS

RESEARCH = {"tools": ["web.search"], "maxIterations": 1}


@pytest.fixture
async def openai(connect):
    return await connect(FakeOpenAI)


def completion(says=None, **changes):
    return Reply(FakeOpenAI().write(says or Says("Yes."), "local") | changes)


def choice(finish_reason="stop", **message):
    return completion(choices=[{"message": message, "finish_reason": finish_reason}])


@pytest.mark.parametrize(
    ("model", "limit"), [("gpt-5.4", "max_completion_tokens"), ("gpt-oss:20b", "max_tokens")]
)
async def test_the_token_limit_has_the_name_that_the_server_knows(connect, model, limit):
    link = await connect(FakeOpenAI, OPENAI_MODEL=model)
    await link.call("llm.generate", maxTokens=50)
    assert link.sent == {
        "model": model,
        "messages": [{"role": "user", "content": "Say something."}],
        limit: 50,
    }


async def test_a_local_server_needs_no_key_and_gets_a_pdfs_text(connect):
    link = await connect(FakeOpenAI, OPENAI_API_KEY="")
    link.fake.key = ""
    await link.call("llm.generate", attachments=[{"file": PDF_ID}])
    assert "authorization" not in link.fake.requests[0].headers
    assert "Total due: 4,250.00" in link.fake.asked[0].text


@pytest.mark.parametrize("url", [None, "https://api.openai.com/v1/"])
def test_openai_itself_has_list_prices(url):
    assert BUILT_INS["openai"].price("llm.generate", {"baseUrl": url}).listed_under == "openai"


async def test_another_servers_cost_is_unknown_unless_it_reports_one(openai):
    await openai.call("llm.generate")
    assert openai.record.cost_usd is None
    openai.fake.script(completion(usage={"prompt_tokens": 9, "completion_tokens": 2, "cost": 0.003}))
    await openai.call("llm.generate")
    assert openai.record.cost_usd == 0.003


@pytest.mark.parametrize(
    ("reply", "code", "requests"),
    [
        (choice(content=None, refusal="I can't help with that."), "refused", 1),
        (choice("content_filter", content="Partly"), "refused", 1),
        (choice("error", content="Partly"), "provider_error", 1),
        (Reply({"error": {"code": 402, "message": "Insufficient credits"}}), "quota_exceeded", 1),
        (Reply({"error": {"code": "server_error"}}, headers={"retry-after": "0"}), "provider_unavailable", 3),
        (completion(choices=[{"message": {"content": "Partly"}, "error": {"code": 400}}]), "bad_request", 1),
        (FakeOpenAI().error(429, "No.", "insufficient_quota"), "quota_exceeded", 1),
        (FakeOpenAI().error(429, "No.", "billing_not_active"), "quota_exceeded", 1),
        (FakeOpenAI().error(429, "No.", "project_spend_limit_exceeded"), "quota_exceeded", 1),
        (Reply({"error": {"code": 402}}, 402), "quota_exceeded", 1),
        (Reply({"error": {"code": 402}}, 402, {"retry-after": "0"}), "rate_limited", 3),
        (Reply({"error": {"code": 403, "metadata": {"reasons": ["violence"]}}}, 403), "refused", 1),
        (
            FakeOpenAI().error(500, "input is too large. increase the physical batch size", 500),
            "bad_request",
            1,
        ),
    ],
)
async def test_failures_that_the_status_alone_gets_wrong(openai, reply, code, requests):
    openai.fake.always(reply)
    assert (await openai.failure("llm.generate")).code == code
    assert len(openai.fake.requests) == requests


async def test_an_error_with_no_wrapper_is_read(openai):
    openai.fake.script(Reply({"object": "error", "message": "The prompt is too long.", "code": 400}, 400))
    assert "The prompt is too long." in (await openai.failure("llm.generate")).message


async def test_thinking_that_lands_in_the_text_is_removed(openai):
    openai.fake.say("<think>\nHm.\n</think>\n\nUse <think> tags.", Says("<think>Hm", cut_off=True))
    assert (await openai.call("llm.generate"))["text"] == "Use <think> tags."
    assert (await openai.failure("llm.generate")).output["text"] == ""


async def test_a_prompt_that_ollama_cut_is_an_error(openai):
    openai.fake.always(completion(Says("Yes.", tokens_in=4096), system_fingerprint="fp_ollama"))
    assert (await openai.call("llm.generate", prompt="word " * 4000))["text"] == "Yes."
    assert "OLLAMA_CONTEXT_LENGTH" in (await openai.failure("llm.generate", prompt="word " * 9000)).message


@pytest.mark.parametrize(
    ("model", "effort", "is_enforced"),
    [("gpt-5.4", None, True), ("gpt-6-sol", "none", True), ("qwen3", None, False)],
)
async def test_tools_are_offered_in_a_way_that_the_model_can_take(connect, model, effort, is_enforced):
    link = await connect(FakeOpenAI, FakeTavily, OPENAI_MODEL=model)
    await link.call("llm.extract", **RESEARCH)
    researching, answering = (request.json for request in link.fake.requests)
    assert (researching.get("reasoning_effort"), "response_format" in researching) == (effort, is_enforced)
    assert "response_format" in answering
    assert not {"tools", "tool_choice"} & set(answering)


async def test_arguments_that_do_not_parse_come_back_as_that_calls_error(connect):
    link = await connect(FakeOpenAI, FakeTavily)
    broken = {"id": "call_1", "function": {"name": "web_search", "arguments": '{"query": "he'}}
    link.fake.script(choice("tool_calls", tool_calls=[broken]))
    [call] = (await link.call("llm.extract", **RESEARCH))["toolCalls"]
    assert call["error"]["code"] == "invalid_input"


async def test_vectors_are_put_in_the_order_of_their_texts(openai):
    output = await openai.call("text.embed")
    assert [vector[0] for vector in output["embeddings"]] == [1, 3]
    assert (output["dimensions"], output["model"]) == (4, "text-embedding-3-small")
    assert (openai.sent["encoding_format"], openai.record.usage.input_tokens) == ("float", 20)


@pytest.mark.parametrize("vectors", [[(0, 1.0), (0, 2.0)], [(0, 1.0)], [(0, 1.0), (1, float("nan"))]])
async def test_vectors_that_do_not_match_the_texts_are_refused(openai, vectors):
    openai.fake.script(Reply({"data": [{"index": index, "embedding": [value]} for index, value in vectors]}))
    assert (await openai.failure("text.embed")).code == "malformed_response"


async def test_the_probe_says_when_the_model_is_not_listed(connect):
    link = await connect(FakeOpenAI, OPENAI_MODEL="misspelt")
    assert "does not list misspelt" in (await link.probe()).message


async def test_openrouters_key_is_checked_where_it_can_be(connect):
    link = await connect(FakeOpenAI, OPENAI_BASE_URL="{url}/api/v1")
    link.fake.script(
        Reply({"data": {"usage": 0}}), link.fake.bad_key("x"), Reply(status=404), Reply({"data": []})
    )
    assert [(await link.probe()).status for _ in range(3)] == ["ok", "failed", "ok"]
    assert [request.path.rpartition("/")[2] for request in link.fake.requests] == ["key"] * 3 + ["models"]
