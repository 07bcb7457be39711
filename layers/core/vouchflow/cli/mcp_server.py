"""Saved workflows as MCP tools. An assistant can run one, but cannot approve a step or read a local file."""

import re
import unicodedata
from importlib.metadata import version
from typing import Any

from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from vouchflow.base import jsondata
from vouchflow.base.errors import VouchflowError
from vouchflow.base.jsondata import JsonObject
from vouchflow.cli.following import cancelled_on_interrupt
from vouchflow.cli.inputs.fields import Fields
from vouchflow.cli.report import why_not_succeeded
from vouchflow.client.vouchflow import DRAFT_SUFFIX, Vouchflow
from vouchflow.service import views

_INSTRUCTIONS = (
    "Each tool runs a workflow. Its verification summaries say what was checked: the output's shape, and "
    "whether its citations trace to what was retrieved. Whether the output is true is never checked."
)
# The strictest clients take names of 64 characters, which leaves room for an id's end.
_LONGEST_NAME = 55


async def serve_tools(flow: Vouchflow) -> None:
    async def list_tools(_context: Any, _params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_tool(*each) for each in (await _by_tool_name(flow)).items()])

    async def call_tool(_context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            if (workflow := (await _by_tool_name(flow)).get(params.name)) is None:
                raise MCPError(types.INVALID_PARAMS, f"There is no tool {params.name!r}.")
            async with cancelled_on_interrupt(
                flow, flow.start(workflow.id, params.arguments)
            ) as execution_id:
                return _result(await flow.wait(execution_id))
        except VouchflowError as error:
            return types.CallToolResult(content=[types.TextContent(text=error.message)], is_error=True)

    server = Server(
        "vouchflow",
        version=version("vouchflow"),
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


async def _by_tool_name(flow: Vouchflow) -> dict[str, views.Workflow]:
    """The caller's own, though an admin sees everyone's: a description is text that the assistant obeys."""
    owner = (await flow.me()).name
    own = [
        each
        async for each in flow.workflows()
        if each.owner == owner and not each.name.endswith(DRAFT_SUFFIX)
    ]
    tools: dict[str, views.Workflow] = {}
    # Oldest first, so that a new workflow never takes over a name.
    for workflow in reversed(own):
        letters = unicodedata.normalize("NFKD", workflow.name).encode("ascii", "ignore").decode().lower()
        name = "_".join(re.findall("[a-z0-9]+", letters))[:_LONGEST_NAME]
        tools[name if name and name not in tools else f"{name or 'workflow'}_{workflow.id[-8:]}"] = workflow
    return tools


def _tool(name: str, workflow: views.Workflow) -> types.Tool:
    definition = workflow.definition
    schema = definition.get("inputSchema") or {"properties": {each: {} for each in Fields(definition).names}}
    return types.Tool(
        name=name,
        title=workflow.name,
        description=definition.get("description") or f"Runs the workflow {workflow.name}.",
        input_schema={**schema, "type": "object"},
    )


def _result(execution: views.Execution) -> types.CallToolResult:
    failure = why_not_succeeded(execution)
    result: JsonObject = {
        "status": execution.status,
        "output": execution.output,
        "verifications": [
            {"stepId": step.id, **step.verification.model_dump()}
            for step in execution.steps
            if step.verification
        ],
        "error": failure and failure.model_dump(),
        "costUsd": execution.cost_usd,
        "isMock": execution.is_mock,
        "executionId": execution.id,
    }
    return types.CallToolResult(
        content=[types.TextContent(text=jsondata.encode(result).decode())],
        structured_content=result,
        # An error would invite the assistant to start it again, while it only waits for a person.
        is_error=execution.status not in ("succeeded", "waiting"),
    )
