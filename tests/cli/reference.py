"""Writes the reference in docs/command-line.md from the commands: python -m tests.cli.reference"""

import inspect
from pathlib import Path

from vouchflow.cli.main import COMMANDS, load_command

PAGE = Path(__file__).parents[2] / "docs/command-line.md"
MARKER = "<!-- Generated from the commands by `python -m tests.cli.reference`. -->\n"


def sections(path, command):
    parameters = [each for each in command.params if each.name != "help"]
    arguments = [each for each in parameters if each.param_type_name == "argument"]
    usage = [path, *(each.metavar if each.required else f"[{each.metavar}]" for each in arguments)]
    yield f"### `{' '.join(usage)}`"
    yield inspect.cleandoc(command.help)
    if parameters:
        yield "\n".join(["| Parameter | Meaning |", "|---|---|", *map(row, parameters)])
    for name, child in getattr(command, "commands", {}).items():
        yield from sections(f"{path} {name}", child)


def row(parameter):
    names = ", ".join(parameter.opts) if parameter.param_type_name == "option" else ""
    written = f"{names} {parameter.metavar or ''}".strip()
    default = (
        "" if parameter.default is None or parameter.default is False else f" Default: `{parameter.default}`."
    )
    return f"| `{written}` | {parameter.help}{default} |"


def page():
    generated = [part for name in COMMANDS for part in sections(f"vouchflow {name}", load_command(name))]
    return PAGE.read_text().partition(MARKER)[0] + MARKER + "\n" + "\n\n".join(generated) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
