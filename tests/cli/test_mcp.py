import json

import pytest
from mcp import Client, MCPError, StdioServerParameters

from tests.cli.command_line import PROGRAM
from tests.cli.workflows import greeting, reviewed


def connect(command_line):
    return Client(
        StdioServerParameters(command=PROGRAM[0], args=[*PROGRAM[1:], "mcp"], env=command_line.environment)
    )


async def test_the_official_client_lists_and_calls_a_workflow(vouchflow):
    vouchflow("push", vouchflow.write("w.json", greeting(description="Says hello.")))
    vouchflow("run", "w.json", "-i", "who=draft")

    async with connect(vouchflow) as client:
        [tool] = (await client.list_tools()).tools
        result = await client.call_tool("greeting", {"who": "Ada"})
        refused = await client.call_tool("greeting", {"who": 5})
        with pytest.raises(MCPError, match="no tool"):
            await client.call_tool("nothing", {})

    assert (tool.name, tool.description, tool.input_schema["required"]) == (
        "greeting",
        "Says hello.",
        ["who"],
    )
    assert not result.is_error
    assert result.structured_content == json.loads(result.content[0].text)
    assert result.structured_content["output"] == "re: hello Ada"
    assert "true was not checked" in result.structured_content["verifications"][0]["summary"]
    assert refused.is_error
    assert "input.who" in refused.content[0].text


async def test_failures_approvals_and_awkward_names(here, provider):
    provider.on("hello *", "go away")
    definitions = [greeting(name="Café news"), greeting(name="cafe-news"), reviewed() | {"name": "京都"}]
    here("push", *(here.write(f"{number}.json", each) for number, each in enumerate(definitions)))

    async with connect(here) as client:
        first, second, third = (tool.name for tool in (await client.list_tools()).tools)
        failed = await client.call_tool(first, {"who": "Ada"})
        waiting = await client.call_tool(third, {})

    assert (first, second[:-8], third[:-8]) == ("cafe_news", "cafe_news_", "workflow_")
    assert (failed.is_error, failed.structured_content["verifications"][0]["passed"]) == (True, False)
    assert (waiting.is_error, waiting.structured_content["status"]) == (False, "waiting")
