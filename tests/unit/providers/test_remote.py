import asyncio
import socket

import httpx2
import pytest
import uvicorn

from vouchflow import Vouchflow
from vouchflow.base.errors import ConflictError
from vouchflow.providers.calls import File
from vouchflow.providers.serve import create_provider_app
from vouchflow.sdk import ProviderError, Usage, check_provider
from vouchflow.sdk.conformance_samples import pdf_of

TOKEN = "the-servers-token"


@pytest.fixture
async def serve():
    running = []

    async def start(manager):
        listener = socket.create_server(("127.0.0.1", 0))
        server = uvicorn.Server(
            uvicorn.Config(create_provider_app(manager, TOKEN), log_config=None, ws="none")
        )
        running.append((server, asyncio.create_task(server.serve([listener]))))
        return f"http://127.0.0.1:{listener.getsockname()[1]}"

    yield start
    for server, task in running:
        server.should_exit = True
        await task


@pytest.fixture
def connect(manage, serve):
    async def connect(server, token=TOKEN, **more):
        url = await serve(server)
        return manage(
            VOUCHFLOW_PROVIDERS="lab:remote",
            VOUCHFLOW_PROVIDER_LAB_BASE_URL=url,
            VOUCHFLOW_PROVIDER_LAB_TOKEN=token,
            **more,
        )

    return connect


async def test_it_conforms(manage, serve):
    url = await serve(manage(force_mock=True, MOCK_LATENCY_MS="30"))
    report = await check_provider("remote", {"baseUrl": url, "token": TOKEN}, environment={})
    assert report.failures == []
    assert "research_limit" in report.checks


async def test_files_limits_usage_and_cost_cross_over(manage, script, connect, context):
    async def echo(request, call):
        call.report(Usage(input_tokens=7), model="big-2", cost_usd=0.25)
        return {"text": f"{request.documents[0].pdf == pdf_of('Total')} {call.max_output_tokens}"}

    async def read_file(file_id):
        return File("a.pdf", "application/pdf", pdf_of("Total"))

    context.read_file = read_file
    server = manage(script("a", "llm.generate", echo, attributes={"accepts": ["text", "pdf"]}))
    client = await connect(server, VOUCHFLOW_PROVIDER_LAB_MAX_OUTPUT_TOKENS="99")
    output = await client.call("llm.generate", {"prompt": "Hi", "attachments": [{"file": "f"}]}, context)
    assert (output["text"], output["model"]) == ("True 99", "big-2")
    assert (context.calls[0].cost_usd, context.calls[0].usage.input_tokens) == (0.25, 7)


async def test_a_relayed_mock_is_still_marked_and_can_research(manage, connect, context):
    client = await connect(manage(force_mock=True))
    given = {"schema": {"properties": {"a": {}}}, "tools": ["web.search"]}
    assert len((await client.call("llm.extract", given, context))["toolCalls"]) == 1
    assert [(each.provider, each.is_mock) for each in context.calls] == [("lab", True)] * 2


async def test_two_hosts_make_one_layer_of_retries(manage, script, connect, context):
    search = script("a", "web.search", ProviderError("provider_unavailable", "Down.", retry_after=0))
    with pytest.raises(ProviderError, match="Down"):
        await (await connect(manage(search))).call("web.search", {"query": "oak"}, context)
    assert len(search.requests) == context.calls[0].attempts == 3


async def test_a_failure_that_cost_the_server_nothing_costs_nothing(manage, script, connect, context):
    server = manage(script("a", "web.search", ProviderError("bad_request", "No.")))
    client = await connect(server, VOUCHFLOW_PROVIDER_LAB_USD_PER_REQUEST="0.01")
    with pytest.raises(ProviderError, match="No"):
        await client.call("web.search", {"query": "oak"}, context)
    assert context.calls[0].cost_usd == 0


async def test_an_answer_that_can_be_repaired_crosses_over(manage, script, connect, context):
    prose = ProviderError("malformed_response", "No JSON.", output={"text": "Five."})
    client = await connect(manage(script("a", "llm.extract", prose)))
    with pytest.raises(ProviderError) as caught:
        await client.call("llm.extract", {"schema": {"properties": {"a": {}}}, "text": "5"}, context)
    assert caught.value.output == {"text": "Five."}


async def test_what_the_server_does_not_offer_goes_elsewhere(manage, script, connect, context):
    client = await connect(manage(script("a", "web.search")), GITHUB_TOKEN="a-token")
    with pytest.raises(ConflictError, match="No provider is set up"):
        await client.call("llm.generate", {"prompt": "Hi"}, context)
    assert (context.calls, client.route("github.repo").provider) == ([], "github")


async def test_a_wrong_token_reaches_no_provider(manage, script, connect, context):
    search = script("a", "web.search", {"results": []})
    with pytest.raises(ProviderError) as caught:
        await (await connect(manage(search), "another-token")).call("web.search", {"query": "oak"}, context)
    assert (caught.value.code, search.requests) == ("auth_failed", [])


@pytest.mark.parametrize(
    ("path", "token", "body", "status"),
    [
        ("web.search", "", b"{}", 401),
        ("web.search", TOKEN, b"{", 422),
        ("web.find", TOKEN, b"{}", 404),
        ("github.repo", TOKEN, b'{"repo":"a/b"}', 409),
    ],
)
async def test_bad_requests_get_clear_replies(manage, serve, path, token, body, status):
    async with httpx2.AsyncClient(base_url=await serve(manage()), trust_env=False) as client:
        reply = await client.post(
            f"/v1/calls/{path}", content=body, headers={"authorization": f"Bearer {token}".strip()}
        )
    assert (reply.status_code, bool(reply.json()["error"]["message"])) == (status, True)


async def test_cancelling_reaches_the_server(manage, script, connect, context):
    started, stopped = asyncio.Event(), asyncio.Event()

    async def hang(request, call):
        started.set()
        try:
            await asyncio.sleep(60)
        finally:
            stopped.set()

    client = await connect(manage(script("a", "web.search", hang)))
    task = asyncio.create_task(client.call("web.search", {"query": "oak"}, context))
    await started.wait()
    task.cancel()
    assert await asyncio.wait_for(stopped.wait(), 10)


async def test_a_mock_answer_passed_on_marks_the_execution(manage, serve, tmp_path):
    lab = {"baseUrl": await serve(manage(force_mock=True)), "token": TOKEN}
    providers = [{"name": "lab", "type": "remote", "options": lab}]
    step = {"id": "a", "capability": "llm.generate", "input": {"prompt": "hi"}}
    async with Vouchflow.local(tmp_path / "home", providers=providers, environment={}) as flow:
        execution = await flow.run((await flow.save({"name": "n", "steps": [step]})).id)
    assert (execution.status, execution.is_mock, execution.steps[0].is_mock) == ("succeeded", True, True)
