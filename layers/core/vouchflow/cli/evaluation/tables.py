"""Scores as a person reads them, with a column for each workflow."""

from collections.abc import Sequence
from pathlib import Path

from vouchflow.cli import terminal
from vouchflow.cli.evaluation.decisions import Question
from vouchflow.cli.evaluation.scores import Rate, Score
from vouchflow.cli.terminal import Part

_MOST_CASES = 40


def show_scores(scores: Sequence[Score], cases_file: Path) -> None:
    files = [score.name for score in scores]
    _show_cases(scores, files)
    labels = dict.fromkeys(check.name for score in scores for check in score.checks)
    if labels:
        by_label = [{check.name: check for check in score.checks} for score in scores]
        rows = [[label, *(_rate(checks[label]) for checks in by_label)] for label in labels]
        terminal.show(terminal.table(rows, ["CHECK", *files]), "\n")
    for score in scores:
        of_file = f" with {score.name}" if len(scores) > 1 else ""
        for question in score.questions:
            _show_question(question, of_file)
        _show_failures(score, cases_file, of_file)
    totals: list[list[Part]] = [
        [("Passed", "bold"), *map(_rate, scores)],
        [
            "Cost",
            *(
                terminal.text(terminal.money(each.cost_usd), terminal.mock_badge(each.is_mock, " "))
                for each in scores
            ),
        ],
        ["Median time", *(terminal.duration(score.median_ms) for score in scores)],
        ["95th percentile", *(terminal.duration(score.p95_ms) for score in scores)],
    ]
    terminal.show(terminal.table(totals, ["TOTAL", *files]))


def _show_cases(scores: Sequence[Score], files: Sequence[str]) -> None:
    rows = list(zip(*(score.cases for score in scores), strict=True))
    shown = rows if len(rows) <= _MOST_CASES else [row for row in rows if any(case.failures for case in row)]
    if shown:
        terminal.show(terminal.table([[row[0].name, *map(_rate, row)] for row in shown], ["CASE", *files]))
    if len(shown) < len(rows):
        terminal.show(
            (f"{terminal.count(len(rows) - len(shown), 'case')} that passed are not listed.", "dim")
        )
    terminal.show()


def _show_failures(score: Score, cases_file: Path, of_file: str) -> None:
    for case in score.cases:
        for failure in case.failures:
            terminal.show_item(terminal.mark("failed"), f"{cases_file}:{case.line}{of_file}", failure)
    if score.passed < score.runs:
        terminal.show()


def _show_question(question: Question, of_file: str) -> None:
    title = (f"{question.question}{of_file}: ", "bold")
    terminal.show(title, f"{_share(question.right, question.answers)} answered as expected")
    rows = [
        (
            f"≥ {each.confidence:.2f}" if each.confidence else "any",
            _share(each.decided, question.answers),
            _share(each.right, each.decided),
        )
        for each in question.thresholds
    ]
    if rows:
        terminal.show(
            terminal.table(rows, ("CONFIDENCE", "DECIDED WITHOUT A PERSON", "OF THOSE, RIGHT")), "\n"
        )
    else:
        terminal.show(
            ("No answer had a confidence, so there are no thresholds. A decision model gives one.\n", "dim")
        )


def _rate(rate: Rate) -> Part:
    verdict = terminal.verdict(rate.passed == rate.runs)
    return verdict if rate.runs == 1 else terminal.text(verdict, f" {_share(rate.passed, rate.runs)}")


def _share(part: int, whole: int) -> str:
    # Rounded down, so that only all of them is 100%.
    return f"{part}/{whole} ({part * 100 // whole}%)" if whole else "–"
