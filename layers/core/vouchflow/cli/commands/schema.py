from vouchflow.cli import terminal
from vouchflow.cli.session import commands
from vouchflow.workflow.definition import definition_schema

app = commands()


@app.command()
def schema() -> None:
    """Print the JSON Schema of a workflow file, with which an editor can complete and check it."""
    terminal.show_json(definition_schema())
