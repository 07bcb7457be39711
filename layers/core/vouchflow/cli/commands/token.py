import re
from typing import Annotated, Literal

import typer

from vouchflow.base.errors import ConfigurationError, InvalidError, NotFoundError
from vouchflow.base.settings import USER_NAME
from vouchflow.base.tokens import new_token, token_hash
from vouchflow.cli import terminal
from vouchflow.cli.session import AsJson, commands, connect, synchronous
from vouchflow.local.home import Home

app = commands("Without a command, print the local admin's token, which signs in to `vouchflow serve`.")


@app.callback(invoke_without_command=True)
def print_local_token(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        terminal.show(Home().token())


@app.command()
@synchronous
async def create(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The user whom the token signs in.")],
    role: Annotated[Literal["admin", "user"], typer.Argument(metavar="ROLE", help="admin or user.")] = "user",
    offline: Annotated[
        bool, typer.Option("--offline", help="Store nothing: the token works only where its entry is set.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Make a token, and print it with its AUTH_TOKENS entry.

    For the first admin of a deployment that does not exist yet, add --offline and deploy with the entry.
    """
    if not re.fullmatch(USER_NAME, name):
        raise InvalidError(
            "A name is up to 64 letters, digits and . _ @ -, and starts with a letter or digit."
        )
    if offline:
        token = new_token()
        made = {
            "name": name,
            "role": role,
            "token": token,
            "authTokensEntry": f"{name}:{role}:{token_hash(token)}",
        }
    else:
        try:
            async with connect() as flow:
                made = (await flow.create_token(name, role)).model_dump()
        except ConfigurationError as error:
            raise ConfigurationError(f"{error.message} To make a first token, add --offline.") from None
    if as_json:
        terminal.show_json(made)
    else:
        terminal.show(
            terminal.table([("Token", made["token"]), ("AUTH_TOKENS entry", made["authTokensEntry"])])
        )
        terminal.note(
            ("Keep the token: it is shown only now. The entry holds its hash, and is no secret.", "dim")
        )


@app.command("list")
@synchronous
async def list_tokens(as_json: AsJson = False) -> None:
    """List the tokens, without their secrets."""
    async with connect() as flow:
        tokens = [token async for token in flow.tokens()]
    if as_json:
        terminal.show_json(tokens)
    else:
        rows = [
            (each.id, each.name, each.role, terminal.moment(each.created_at) or "in settings")
            for each in tokens
        ]
        terminal.show_table(rows, ("ID", "NAME", "ROLE", "CREATED"), if_empty="There are no tokens.")


@app.command()
@synchronous
async def revoke(
    which: Annotated[str, typer.Argument(metavar="ID", help="A token's id, or the name of a user with one.")],
) -> None:
    """End a token. It stops working within a minute."""
    async with connect() as flow:
        matches = [token async for token in flow.tokens() if which in (token.id, token.name)]
        if not matches:
            raise NotFoundError("No token has that id or name. `vouchflow token list` shows them.")
        if len(matches) > 1:
            raise InvalidError(
                f"{which} has several tokens. Name one: {', '.join(each.id for each in matches)}."
            )
        await flow.revoke_token(matches[0].id)
    terminal.show(f"Revoked {matches[0].id}, a token of {matches[0].name}.")
