from hypothesis import settings
from pydantic import TypeAdapter

from vouchflow.verification.criteria import Criterion
from vouchflow.verification.verify import Sources, StepSource, check

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)

criterion = TypeAdapter(Criterion).validate_python


def searched(*urls):
    results = [{"title": f"Result {index}", "url": url, "snippet": ""} for index, url in enumerate(urls)]
    return Sources({"find": StepSource("web.search", {"results": results})})


def cite(value, *retrieved, **keys):
    written = {"type": "urls_in_step", "path": "text", "sourceStep": "find", **keys}
    return check(criterion(written), {"text": value}, searched(*retrieved))


def trace(criterion_type, value, source):
    written = {"type": criterion_type, "path": "text", "source": "input.doc"}
    return check(criterion(written), {"text": value}, Sources(values={"input.doc": source}))


def mentioned(outcome):
    """What a check found in one string, in the order written."""
    return [mention.text for mention in sorted(outcome.evidence.mentions, key=lambda mention: mention.start)]
