from vouchflow.cli.session import Mock, commands, connect, require_extra, synchronous

app = commands()


@app.command()
@synchronous
async def mcp(mock: Mock = False) -> None:
    """Serve your pushed workflows as MCP tools over standard input and output.

    A result carries the output and each verification's summary. It needs the `mcp` extra.
    """
    require_extra("mcp", "mcp")
    from vouchflow.cli.mcp_server import serve_tools

    async with connect(mock=mock, runs=True) as flow:
        await serve_tools(flow)
