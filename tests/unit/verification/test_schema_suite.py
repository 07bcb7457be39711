"""The public JSON Schema test suite, read in place from the folder that JSON_SCHEMA_SUITE names."""

import json
import os
from collections import Counter
from pathlib import Path

from vouchflow.base.errors import InvalidError
from vouchflow.verification.schema import compile_schema

SUITE = os.environ.get("JSON_SCHEMA_SUITE")

# What a refusal says, and what must then be in the schema for the refusal to be right.
RULES = {
    "patternProperties": lambda text: '"patternProperties"' in text,
    "Only local references": lambda text: "localhost:1234" in text or '"$ref": "https://json-schema' in text,
    "only draft 2020-12 and draft 7": lambda text: '"$schema": "http://localhost:1234' in text,
}


def rule_behind(refusal, group):
    text = json.dumps(group["schema"])
    rules = [rule for rule, applies in RULES.items() if rule in refusal and applies(text)]
    assert rules, f"{group['description']}: {refusal}"
    return rules[0]


def outcomes(file):
    for group in json.loads(file.read_bytes()):
        try:
            schema = compile_schema(group["schema"])
        except InvalidError as error:
            yield from [f"refused: {rule_behind(error.message, group)}"] * len(group["tests"])
            continue
        for case in group["tests"]:
            is_valid = not schema.violations(case["data"])
            assert is_valid == case["valid"], f"{file.name}, {group['description']}, {case['description']}"
            yield "right"


if SUITE:

    def test_every_case_is_judged_rightly_or_refused_by_a_stated_rule():
        files = sorted(Path(SUITE, "draft2020-12").glob("*.json"))
        counts = Counter(outcome for file in files for outcome in outcomes(file))
        print(dict(counts))
        assert counts["right"] > 0.9 * counts.total()
