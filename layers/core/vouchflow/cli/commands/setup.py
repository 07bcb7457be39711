from typing import Annotated

import typer

from vouchflow.cli import terminal
from vouchflow.cli.keys import ask_for_keys, save_keys
from vouchflow.cli.session import commands, require_extra
from vouchflow.local.home import Home

app = commands()


@app.command()
def setup(
    stack: Annotated[
        str | None, typer.Option(metavar="NAME", help="Store them in this AWS stack's secret instead.")
    ] = None,
) -> None:
    """Ask for provider keys, without showing them, and store them in the home's .env.

    From a pipe, it reads NAME=value lines, which may hold any setting.
    """
    if stack is not None:
        _set_up_stack(stack)
        return
    home = Home()
    environment = home.environment()
    if "VOUCHFLOW_URL" in environment:
        terminal.note(
            ("These keys are for this machine. For a deployment on AWS, add --stack NAME.", "yellow")
        )
    keys = ask_for_keys(environment)
    save_keys(home, keys)
    in_force = home.environment()
    if hidden := [name for name, value in keys.items() if in_force.get(name) != value]:
        terminal.note((f"This shell sets {', '.join(hidden)} too, and its value wins.", "yellow"))


def _set_up_stack(stack: str) -> None:
    require_extra("aws", "botocore")
    from vouchflow.aws.stack_secret import save_stack_settings

    if keys := ask_for_keys({}):
        save_stack_settings(stack, keys)
        terminal.show(
            f"Saved {', '.join(keys)} in the secret of {stack}. It takes effect within five minutes."
        )
    else:
        terminal.note("No key was saved.")
