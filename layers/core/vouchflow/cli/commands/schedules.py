from typing import Annotated

import typer

from vouchflow.cli import terminal
from vouchflow.cli.inputs.arguments import InputFile, InputPairs, read_input, require_inputs
from vouchflow.cli.inputs.fields import Fields
from vouchflow.cli.inputs.uploads import uploaded
from vouchflow.cli.session import AsJson, WorkflowName, chosen_deployment, commands, connect, synchronous
from vouchflow.service import views

app = commands("Run pushed workflows on a schedule.")


@app.command()
@synchronous
async def add(
    name: WorkflowName,
    cron: Annotated[str, typer.Argument(metavar="CRON", help='Five fields, in quotes: "0 9 * * 1-5".')],
    timezone: Annotated[str, typer.Option(metavar="ZONE", help="Such as Europe/Berlin.")] = "UTC",
    pairs: InputPairs = None,
    input_file: InputFile = None,
    webhook_url: Annotated[
        str | None, typer.Option(metavar="URL", help="Told when an execution ends or asks for approval.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Schedule a pushed workflow. Each tick runs the version that was last pushed."""
    async with connect() as flow:
        workflow = await flow.find(name)
        fields = Fields(workflow.definition)
        values = read_input(fields, pairs, input_file)
        require_inputs(fields, values)
        values = await uploaded(flow, values)
        schedule = await flow.add_schedule(
            workflow.id, cron, values, timezone=timezone, webhook_url=webhook_url
        )
    if as_json:
        terminal.show_json(schedule)
    else:
        terminal.show(
            f"Added {schedule.id}. {workflow.name} next runs at {terminal.moment(schedule.next_run_at)}."
        )
    if chosen_deployment() is None:
        terminal.note(("On this machine, schedules fire only while `vouchflow serve` is running.", "dim"))


@app.command("list")
@synchronous
async def list_schedules(as_json: AsJson = False) -> None:
    """List the schedules, with their next and last ticks."""
    async with connect() as flow:
        schedules = [schedule async for schedule in flow.schedules()]
        if as_json:
            terminal.show_json(schedules)
            return
        names = {each: (await flow.workflow(each)).name for each in {each.workflow_id for each in schedules}}
    rows = [
        (
            each.id,
            names[each.workflow_id],
            f"{each.cron} ({each.timezone})",
            terminal.moment(each.next_run_at) or "disabled",
            _last_tick(each),
        )
        for each in schedules
    ]
    terminal.show_table(rows, ("ID", "WORKFLOW", "CRON", "NEXT", "LAST"), if_empty="There are no schedules.")


def _last_tick(schedule: views.Schedule) -> str:
    tick = max(schedule.recent_ticks, key=lambda tick: tick.at, default=None)
    if tick is None:
        return ""
    return terminal.moment(tick.at) + (f", started nothing: {tick.skipped.message}" if tick.skipped else "")


@app.command()
@synchronous
async def remove(schedule_id: Annotated[str, typer.Argument(metavar="ID", help="A schedule's id.")]) -> None:
    """Remove a schedule. Its executions stay."""
    async with connect() as flow:
        await flow.delete_schedule(schedule_id)
    terminal.show(f"Removed {schedule_id}.")
