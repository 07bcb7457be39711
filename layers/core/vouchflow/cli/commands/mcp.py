from importlib.util import find_spec

from vouchflow.base.errors import ConfigurationError
from vouchflow.cli.session import Mock, commands, connect, synchronous

app = commands()


@app.command()
@synchronous
async def mcp(mock: Mock = False) -> None:
    """Serve your pushed workflows as MCP tools over standard input and output.

    A result carries the output and each verification's summary. It needs the `mcp` extra.
    """
    if find_spec("mcp") is None:
        raise ConfigurationError("This needs the `mcp` extra. Install Vouchflow again as vouchflow[mcp].")
    from vouchflow.cli.tools import serve_tools

    async with connect(mock=mock, runs=True) as flow:
        await serve_tools(flow)
