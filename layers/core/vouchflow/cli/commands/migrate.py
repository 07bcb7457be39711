from vouchflow.cli import terminal
from vouchflow.cli.session import chosen_deployment, commands, connect, synchronous
from vouchflow.local.home import Home
from vouchflow.storage.format import FORMAT

app = commands()


@app.command()
@synchronous
async def migrate() -> None:
    """Bring the local store up to this release's format. One from a newer release is left untouched.

    A deployment migrates its own store, so there this only checks that it answers.
    """
    async with connect() as flow:
        await flow.me()
    if deployment := chosen_deployment():
        terminal.show(f"{deployment.url} migrates its own store, and is ready.")
    else:
        terminal.show(f"The store in {Home().path} has format {FORMAT}, and is up to date.")
