import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli import reference

DOCS = reference.PAGE.parent


def blocks(page, languages):
    """The page's fenced blocks: each with its language, and the file that a line before it saves it as."""
    pattern = rf"(?:`([\w.-]+)`:\n\n)?^```({languages})\n(.*?)^```$"
    return re.findall(pattern, (DOCS / page).read_text(), re.DOTALL | re.MULTILINE)


def test_the_reference_is_current():
    assert reference.PAGE.read_text() == reference.page(), "Run `python -m tests.cli.reference`."


@pytest.mark.parametrize("page", ["tutorial.md", "evaluation.md", "python.md"])
def test_the_examples_run_as_written(bare, page):
    """`sh` and `python` blocks run in order. A `console` block needs a person, keys or a deployment."""
    environment = bare.environment | {"PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin"}
    ran = 0
    for file, language, text in blocks(page, "sh|python|yaml|csv|jsonl"):
        if language in ("sh", "python"):
            program = ["sh", "-ec"] if language == "sh" else [sys.executable, "-c"]
            done = subprocess.run(
                [*program, text], cwd=bare.folder, env=environment, capture_output=True, text=True
            )
            assert done.returncode == 0, f"{text}\n{done.stdout}\n{done.stderr}"
            ran += 1
        elif file:
            bare.write(file, text)
    assert ran
