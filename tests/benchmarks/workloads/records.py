"""The definition and input that the tours of the routes and the commands work on."""

from tests.benchmarks import material
from tests.benchmarks.material import prose, records
from tests.support.definitions import ask, flow, text_of


def report(size):
    """`size` steps with prompts of 2 KB, and four times as many fields in its inputSchema."""
    traced = {
        "criteria": [{"type": "numbers_in_step", "path": "text", "source": "input.notes"}],
        "required": False,
    }
    steps = [ask("s0", "{{input.notes}} {{input.rows}}", verification=traced)]
    steps += [
        ask(f"s{n}", f"{prose(2, seed=n)} {{{{steps.s0.output.model}}}}", after=["s0"])
        for n in range(1, size)
    ]
    takes = material.schema(4 * size)
    takes["properties"] |= {
        "notes": {"type": "string"},
        "rows": {"type": "array", "items": material.RECORD_SCHEMA},
    }
    return flow(*steps, name=f"Report {size}", inputSchema=takes, output=text_of("s0"))


def report_input(size):
    return {"notes": prose(2 * size), "rows": records(20 * size)}


def describe(size):
    return f"{size} steps, {4 * size} schema fields, an input of {2 * size} KB and {20 * size:,} rows"
