"""Adding up a workflow's trials. `eval --json` prints these shapes."""

import math
import statistics
from collections import defaultdict
from collections.abc import Sequence
from functools import reduce

from vouchflow.base.model import Model
from vouchflow.cli.evaluation.cases import Case
from vouchflow.cli.evaluation.decisions import Decision, Question, summarise
from vouchflow.cli.evaluation.trials import Trial
from vouchflow.providers.pricing import add_costs


class Rate(Model):
    name: str
    passed: int
    runs: int


class CaseScore(Rate):
    line: int
    failures: list[str]
    execution_ids: list[str]
    total_ms: float


class Score(Rate):
    """`name` is the workflow's file. Times leave out runs that never ended."""

    pass_rate: float
    cases: list[CaseScore]
    checks: list[Rate]
    questions: list[Question]
    cost_usd: float | None
    median_ms: float | None
    p95_ms: float | None
    is_mock: bool


def score(file: str, cases: Sequence[Case], trials: Sequence[Sequence[Trial]]) -> Score:
    """`trials` has a list for each case."""
    every = [trial for runs in trials for trial in runs]
    checks: defaultdict[str, list[bool]] = defaultdict(list)
    questions: defaultdict[str, list[Decision]] = defaultdict(list)
    for trial in every:
        for label, passed in trial.checks:
            checks[label].append(passed)
        for decision in trial.decisions:
            questions[decision.question].append(decision)
    times = sorted(trial.milliseconds for trial in every if trial.milliseconds is not None)
    passes = sum(not trial.failures for trial in every)
    return Score(
        name=file,
        passed=passes,
        runs=len(every),
        pass_rate=passes / len(every),
        cases=[_case_score(case, runs) for case, runs in zip(cases, trials, strict=True)],
        checks=[
            Rate(name=label, passed=sum(verdicts), runs=len(verdicts)) for label, verdicts in checks.items()
        ],
        questions=[summarise(question, made) for question, made in questions.items()],
        cost_usd=reduce(add_costs, (trial.cost_usd for trial in every)),
        median_ms=statistics.median(times) if times else None,
        p95_ms=times[math.ceil(len(times) * 95 / 100) - 1] if times else None,
        is_mock=any(trial.is_mock for trial in every),
    )


def _case_score(case: Case, trials: Sequence[Trial]) -> CaseScore:
    return CaseScore(
        name=case.name,
        line=case.line,
        passed=sum(not trial.failures for trial in trials),
        runs=len(trials),
        failures=list(dict.fromkeys(failure for trial in trials for failure in trial.failures)),
        execution_ids=[trial.execution_id for trial in trials if trial.execution_id],
        total_ms=sum(trial.milliseconds or 0 for trial in trials),
    )
