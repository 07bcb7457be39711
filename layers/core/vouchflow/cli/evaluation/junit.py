"""A score as the JUnit XML that CI servers read."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from vouchflow.cli.evaluation.scores import Score
from vouchflow.cli.terminal import inert


def write_junit(path: Path, score: Score, cases_file: Path) -> None:
    totals = {
        "name": _text(score.name),
        "tests": str(len(score.cases)),
        "failures": str(sum(bool(case.failures) for case in score.cases)),
        "errors": "0",
        "time": f"{sum(case.total_ms for case in score.cases) / 1000:.3f}",
    }
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals)
    for case in score.cases:
        test = SubElement(
            suite,
            "testcase",
            name=_text(case.name),
            classname=_text(score.name),
            file=_text(str(cases_file)),
            line=str(case.line),
            time=f"{case.total_ms / 1000:.3f}",
        )
        if case.failures:
            failure = SubElement(test, "failure", message=_text(case.failures[0]))
            failure.text = _text("\n".join([f"Passed {case.passed} of {case.runs}.", *case.failures]))
        SubElement(test, "system-out").text = "\n".join(case.execution_ids)
    indent(root)
    path.parent.mkdir(parents=True, exist_ok=True)
    ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)


def _text(raw: str) -> str:
    """XML has no way to hold control characters, nor these."""
    return re.sub("[\ud800-\udfff\ufffe\uffff]", "\ufffd", inert(raw))
