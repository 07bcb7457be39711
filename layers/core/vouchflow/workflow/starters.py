"""The example workflows that ship in the package. Each is a link to its file in examples/."""

from functools import cache
from importlib import resources

from vouchflow.base.model import Model
from vouchflow.workflow.documents import parse_document

_NAMES = ("research-brief", "deep-research", "invoice-extraction", "ticket-triage", "repository-digest")


class Starter(Model):
    name: str
    title: str
    description: str
    text: str


def starters() -> list[Starter]:
    """The simplest comes first."""
    return [_read(name) for name in _NAMES]


@cache
def _read(name: str) -> Starter:
    text = (resources.files(__package__) / "examples" / f"{name}.yaml").read_text(encoding="utf-8")
    definition = parse_document(text, what=name).data
    return Starter(name=name, title=definition["name"], description=definition["description"], text=text)
