"""What a batch comes to, over all the times that it was run."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from vouchflow.cli import terminal
from vouchflow.cli.batch.journal import Journal
from vouchflow.providers.pricing import add_costs

_ADVICE = {
    "invalid": "Mend the invalid rows where they stand, and run this again: only they will run.",
    "failed": "To resume the failed rows, run this again with --retry-failed.",
    "waiting": "`vouchflow executions list --status waiting` shows what needs approval. Then run this again.",
}


@dataclass
class Summary:
    statuses: Counter[str] = field(default_factory=Counter)
    cost_usd: float | None = 0.0
    is_mock: bool = False


async def summarise(journal: Journal) -> Summary:
    summary = Summary()
    async for entry in journal.entries():
        summary.statuses[entry.result.status] += 1
        summary.cost_usd = add_costs(summary.cost_usd, entry.result.cost_usd)
        summary.is_mock |= entry.result.is_mock
    return summary


def show_summary(summary: Summary, results: Path, *, as_json: bool) -> None:
    statuses = summary.statuses
    if as_json:
        terminal.show_json(
            {
                "rows": statuses.total(),
                "statuses": statuses,
                "costUsd": summary.cost_usd,
                "isMock": summary.is_mock,
                "results": str(results),
            }
        )
    else:
        terminal.show(
            (terminal.count(statuses.total(), "row"), "bold"),
            ": " + ", ".join(f"{number:,} {status}" for status, number in statuses.most_common()),
            f" · cost {terminal.money(summary.cost_usd)}",
            terminal.mock_badge(summary.is_mock, " · "),
            f" · {results}",
        )
    for status, advice in _ADVICE.items():
        if statuses[status]:
            terminal.note((advice, "dim"))
