"""Workflows, with scripted answers, that give the console something to show."""

from tests.fakes.web import Page
from tests.support.definitions import approval, ask, flow, search

PAGES = [
    Page(
        "https://example.org/northby/annual-report",
        "Northby's annual energy report",
        "The programme fitted 1200 heat pumps last year, most of them in terraced houses. Households that "
        "had heated with oil saved 28% on average, and those that had used gas saved little.",
    ),
    Page(
        "https://example.org/field-trial/winter",
        "A winter field trial of air-source heat pumps",
        "Across the coldest week the units gave 2.4 units of heat for each unit of electricity. The older "
        "houses surprised us most, the trial's engineer wrote, since few needed larger radiators.",
    ),
]
NOTE = (
    "Northby fitted 1,200 heat pumps last year, and homes that had burned oil saved 28% "
    "(https://example.org/northby/annual-report).\n\n"
    "They held up in the cold, giving 2.4 units of heat per unit of electricity in the worst week. "
    "“The older houses surprised us most,” wrote the engineer of a field trial "
    "(https://example.org/field-trial/winter).\n\n"
    "Installation costs have also fallen by 41% (https://example.org/market/prices)."
)
TRACING = [
    {"type": kind, "path": "text", "sourceStep": "find"}
    for kind in ("urls_in_step", "quotes_in_step", "numbers_in_step")
]


def brief(provider, note=NOTE, pages=PAGES, name="Research brief", **verification):
    """A note in which one citation and one figure are made up."""
    provider.on("heat pumps", pages)
    provider.on("Write a note*", note)
    checks = {"schema": {"required": ["text"]}, "criteria": TRACING, "required": False, **verification}
    return flow(
        search("find", "heat pumps"),
        ask("note", "Write a note from {{steps.find.output.results}}", after=["find"], verification=checks),
        name=name,
        description="Searches the web and writes a cited note.",
        output="{{steps.note.output.text}}",
    )


def release(provider):
    """Branches with a retry, a failure, a skip and an approval, at which it waits."""
    provider.on("outline", provider.failure(503, retry_after=0), "An outline.", delay=0.1)
    provider.on("translate", provider.failure(400))
    return flow(
        search("find"),
        ask("outline", after=["find"]),
        ask("translate", after=["find"], continueOnError=True),
        ask("shorten", after=["find"], when=[{"type": "required", "path": "input.limit"}]),
        approval("review", after=["outline"], input={"message": "Publish this?", "data": {"words": 640}}),
        ask("publish", after=["review", "translate", "shorten"]),
        name="Weekly digest",
    )


def chain(count):
    return flow(*(ask(f"step-{n}", after=[f"step-{n - 1}"] if n else []) for n in range(count)))


def fan(count):
    middle = [f"step-{n}" for n in range(1, count - 1)]
    steps = [ask("step-0"), *(ask(name, after=["step-0"]) for name in middle)]
    return flow(*steps, ask(f"step-{count - 1}", after=middle), maxParallelism=40)


def mesh(count):
    """Stages of uneven width, with lines that pass several of them."""
    after = lambda n: {f"step-{n // 2}", f"step-{n * 5 // 7}"} if n else ()  # noqa: E731
    return flow(*(ask(f"step-{n}", after=sorted(after(n))) for n in range(count)))
