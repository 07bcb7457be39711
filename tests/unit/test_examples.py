"""The examples are what people copy, so each must validate without a warning and pass with the mock."""

import csv
import json
import re
import tarfile
import zipfile
from pathlib import Path

import pytest
from hatchling.build import build_sdist, build_wheel

from vouchflow import Vouchflow
from vouchflow.verification.criteria import VerificationSpec
from vouchflow.verification.verify import check
from vouchflow.workflow.definition import Definition, StepDefinition
from vouchflow.workflow.documents import parse_document, read_document
from vouchflow.workflow.starters import starters
from vouchflow.workflow.validation import validate_definition

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
REFERENCE = (ROOT / "docs/workflows.md").read_text(encoding="utf-8")
TEXTS = {path.stem: path.read_text(encoding="utf-8") for path in sorted(EXAMPLES.glob("*.yaml"))}


@pytest.fixture
async def flow(tmp_path):
    async with Vouchflow.local(home=tmp_path, mock=True) as flow:
        yield flow


async def run(flow, name, values=None, status="succeeded"):
    workflow = await flow.save(EXAMPLES / f"{name}.yaml")
    execution = await flow.run(workflow.id, values or {})
    assert (execution.status, execution.error) == (status, None)
    assert all(step.verification.passed and not step.repairs for step in execution.steps if step.verification)
    return execution


def statuses(execution):
    return {step.id: step.status for step in execution.steps}


@pytest.mark.parametrize("name", TEXTS)
def test_an_example_has_no_error_or_warning(name):
    findings = validate_definition(read_document(EXAMPLES / f"{name}.yaml").data)
    assert (findings.errors, findings.warnings) == ([], [])


def test_the_starters_are_the_examples():
    assert {starter.name: starter.text for starter in starters()} == TEXTS
    assert (starters()[0].name, starters()[0].title) == ("research-brief", "Research brief")


def test_a_wheel_built_from_the_sdist_holds_the_text_of_each(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    with tarfile.open(tmp_path / build_sdist(str(tmp_path))) as sdist:
        sdist.extractall(tmp_path / "source", filter="data")
    monkeypatch.chdir(next((tmp_path / "source").iterdir()))
    with zipfile.ZipFile(tmp_path / build_wheel(str(tmp_path))) as wheel:
        assert {
            name: wheel.read(f"vouchflow/workflow/examples/{name}.yaml").decode() for name in TEXTS
        } == TEXTS


async def test_research_brief_runs_with_no_input_and_cites_its_search(flow):
    execution = await run(flow, "research-brief")
    assert execution.steps[0].output["results"][0]["url"] in execution.output


async def test_deep_research_cites_and_quotes_the_pages_that_it_kept(flow):
    execution = await run(flow, "deep-research")
    assert len(execution.steps[1].output["items"]) == 6
    assert len(execution.output["sources"]) == 3
    assert all(url in execution.output["report"] for url in execution.output["sources"])
    assert '"This text stands in' in execution.output["report"]
    assert execution.output["unread"] == []


async def test_a_large_invoice_waits_for_a_person(flow):
    invoice = await flow.upload(EXAMPLES / "invoice.pdf")
    waiting = await run(flow, "invoice-extraction", {"invoice": invoice}, status="waiting")
    assert "4245" in waiting.steps[1].approval.message

    await flow.decide(waiting.id, "review", approved=True)
    execution = await flow.wait(waiting.id)
    assert execution.output["invoice"]["amounts"] == {"subtotal": 3537.5, "tax": 707.5, "total": 4245}
    assert execution.output["approvedBy"] == "local"


async def test_a_small_invoice_needs_no_approval(flow, tmp_path):
    path = tmp_path / "small.txt"
    path.write_text("Supplier: Corner Shop\nSubtotal 900.00\nTax 100.00\nTotal 1,000.00\n")
    execution = await run(flow, "invoice-extraction", {"invoice": await flow.upload(path)})
    assert statuses(execution) == {"read": "succeeded", "review": "skipped"}
    assert execution.output["approvedBy"] is None


async def test_each_sample_ticket_takes_one_branch_and_then_the_join(flow):
    with (EXAMPLES / "tickets.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    teams = []
    for row in rows:
        execution = await run(flow, "ticket-triage", row)
        teams.append(execution.output["team"])
        ran = {step for step, status in statuses(execution).items() if status == "succeeded"}
        assert ran == {"triage", teams[-1], "handover"}
    assert teams == ["billing", "technical", "billing", "technical", "billing"]


@pytest.mark.parametrize(
    "line", (EXAMPLES / "ticket-cases.jsonl").read_text().splitlines(), ids=lambda line: line[10:20]
)
async def test_each_ticket_case_passes(flow, line):
    case = json.loads(line)
    execution = await run(flow, "ticket-triage", case["input"])
    result = {
        "output": execution.output,
        "steps": {step.id: {"output": step.output} for step in execution.steps},
    }
    expected = VerificationSpec.model_validate({"criteria": case["expect"]}).criteria
    assert [check(criterion, result).passed for criterion in expected] == [True, True]


async def test_repository_digest_is_dated_and_links_each_repository(flow):
    execution = await run(flow, "repository-digest")
    assert execution.output.startswith(f"# Repository digest, {execution.created_at:%Y-%m-%d}")
    assert "https://github.com/pydantic/pydantic" in execution.output
    assert "https://github.com/encode/httpx" in execution.output


@pytest.mark.parametrize(
    "text", re.findall(r"```yaml\n(.*?)```", REFERENCE, re.DOTALL), ids=lambda text: text[:12]
)
def test_each_definition_in_the_reference_is_valid(text):
    data = parse_document(text).data
    findings = validate_definition({"name": "Steps", "steps": data} if isinstance(data, list) else data)
    assert (findings.errors, findings.warnings) == ([], [])


def test_the_reference_names_every_key():
    keys = [field.alias for model in (Definition, StepDefinition) for field in model.model_fields.values()]
    assert [key for key in keys if f"| `{key}` |" not in REFERENCE] == []
