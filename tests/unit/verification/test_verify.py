import subprocess
import sys

import pytest

from tests.unit.verification.helpers import searched
from vouchflow.base import limits
from vouchflow.base.jsondata import encode
from vouchflow.verification.criteria import MOST_CRITERIA, VerificationSpec
from vouchflow.verification.report import Report
from vouchflow.verification.verify import combine, schema_check, verify

URL = "https://example.org/a"
CITED = {"type": "urls_in_step", "path": "text", "sourceStep": "find"}
SHAPE = {"required": ["text"]}
TRUTH = " Whether its claims are true was not checked."
NO_SCHEMA = "The output was not checked against a schema."


def report(text, *criteria, schema=None, failed=()):
    spec = VerificationSpec.model_validate({"schema": schema, "criteria": list(criteria)})
    return verify(spec, {"text": text}, searched(URL), failed)


@pytest.mark.parametrize(
    ("text", "criteria", "schema", "verdicts", "summary"),
    [
        (URL, [], None, (True, "not_checked", "not_checked"), f"{NO_SCHEMA} Citations were not traced."),
        (
            f"{URL} {URL}", [CITED], SHAPE, (True, "passed", "passed"),
            "The output has the declared shape. All 2 citations checked trace to what was retrieved.",
        ),
        (
            URL, [CITED], {"required": ["json"]}, (False, "failed", "passed"),
            "The output does not have the declared shape. The one citation checked traces to what was retrieved.",
        ),
        (
            f"{URL} {URL}b", [CITED], SHAPE, (False, "passed", "failed"),
            "The output has the declared shape. 1 of 2 citations checked could not be traced to what was "
            "retrieved. It failed 1 of 1 tracing check.",
        ),
        (
            "Plain", [{**CITED, "minCitations": 0}], None, (True, "not_checked", "nothing_cited"),
            f"{NO_SCHEMA} The checked text cites nothing.",
        ),
        (
            f"{URL}b", [{**CITED, "not": True}], None, (True, "not_checked", "failed"),
            f"{NO_SCHEMA} 1 of 1 citation checked could not be traced to what was retrieved.",
        ),
        (
            None, [CITED], None, (False, "not_checked", "not_checked"),
            f"{NO_SCHEMA} Citations were not traced. It failed 1 of 1 tracing check.",
        ),
        (
            "Plain", [{"type": "required", "path": "text"}], None, (True, "passed", "not_checked"),
            f"{NO_SCHEMA} It passed 1 check on its values. Citations were not traced.",
        ),
        (
            "Up 9%", [{**CITED, "type": "quotes_in_step"}, {**CITED, "type": "numbers_in_step"}], None,
            (False, "not_checked", "not_checked"),
            f"{NO_SCHEMA} Citations were not traced. The checked text has no quotations. "
            "1 of 1 figure checked could not be traced to the source. It failed 1 of 2 tracing checks.",
        ),
    ],
)  # fmt: skip
def test_the_summary_claims_only_what_was_checked(text, criteria, schema, verdicts, summary):
    outcome = report(text, *criteria, schema=schema)
    assessment = outcome.assessment
    assert (outcome.passed, assessment.structural_conformance, assessment.citation_tracing) == verdicts
    assert assessment.summary == summary + TRUTH
    assert assessment.factual_claims_verified is False
    assert Report.model_validate_json(encode(outcome)) == outcome


def test_a_check_that_failed_earlier_fails_the_shape():
    earlier = schema_check({"properties": {"stars": {"maximum": 5}}}, {"stars": 9}, "json")
    assert "At `json.stars`: 9 is greater than the maximum of 5." in earlier.message
    outcome = report(URL, CITED, schema=SHAPE, failed=[earlier])
    assert (outcome.passed, outcome.assessment.structural_conformance) == (False, "failed")


def test_a_schema_past_the_work_limit_fails_its_check():
    outcome = report(URL, schema={"$dynamicAnchor": "a", "$dynamicRef": "#a"})
    assert not outcome.passed
    assert "work limit" in outcome.checks[0].message


def test_elements_are_summed_up():
    combined = combine(report(text, CITED).assessment for text in (URL, f"{URL} {URL}b", "Nothing"))
    assert combined.citation_tracing == "failed"
    assert "1 of 3 citations checked could not be traced" in combined.summary
    assert "It failed 2 of 3 tracing checks." in combined.summary
    assert combine([]).citation_tracing == "not_checked"


def test_evidence_is_bounded_but_the_verdict_covers_everything():
    outcome = report(f"{URL} " * 5000 + f"{URL}/last", CITED)
    evidence = outcome.checks[0].evidence
    assert not outcome.passed
    assert (evidence.found, evidence.traced) == (5001, 5000)
    assert evidence.mentions[0].text == f"{URL}/last"
    assert 500 < len(evidence.mentions) < 5000


def test_the_largest_reports_of_every_round_fit_in_a_reply():
    text = {"😀" * 3000: " ".join(f"https://example.org/{index}/{'😀' * 500}" for index in range(12))}
    outcome = report(text, *[CITED] * MOST_CRITERIA, schema={"properties": {"text": False}})
    assert len(encode(outcome)) * (limits.REPAIRS + 2) < limits.REPLY_BYTES


def test_slow_imports_wait_until_they_are_needed():
    program = """
import sys
from vouchflow.verification.criteria import VerificationSpec
from vouchflow.verification.schema import compile_schema
from vouchflow.verification.verify import NO_SOURCES, verify
compile_schema({"type": "object"}, already_validated=True)
verify(VerificationSpec.model_validate({"criteria": [{"type": "required", "path": ""}]}), 1, NO_SOURCES)
print([name for name in sys.modules if name == "jsonschema" or ".tracing" in name])
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
