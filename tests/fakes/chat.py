"""What the fakes of chat vendors share: a model whose turns a test can write without knowing the wire."""

from collections import deque
from dataclasses import dataclass, field
from json import dumps

from tests.fakes.vendor import FakeVendor


@dataclass
class Says:
    text: str | dict = ""
    """An object is sent as JSON text."""
    calls: list[tuple[str, dict]] = field(default_factory=list)
    """Tool calls, each a name and its arguments."""
    cut_off: bool = False
    tokens_in: int = 1000
    """Includes `cached`."""
    cached: int = 0
    tokens_out: int = 100
    """Includes `thinking`."""
    thinking: int = 0

    def __post_init__(self):
        if not isinstance(self.text, str):
            self.text = dumps(self.text, ensure_ascii=False)


@dataclass
class Asked:
    """A request, apart from its vendor's wire format."""

    system: str
    texts: list[str]
    """Every text in the conversation, tool results included, in order."""
    pdfs: list[bytes]
    schema: dict | None
    tools: list[str]
    """Those that the model may call on this turn."""
    max_tokens: int

    @property
    def text(self):
        return "\n".join(self.texts)


class FakeChatVendor(FakeVendor):
    """A subclass gives `read(body) -> Asked` and `write(says, model) -> body`."""

    def __init__(self):
        super().__init__()
        self.asked: list[Asked] = []
        self._turns = deque()

    def say(self, *turns):
        """Have the model take these turns next: each a `Says`, a text or an object."""
        self._turns.extend(turn if isinstance(turn, Says) else Says(turn) for turn in turns)

    def take_turn(self, request, model):
        asked = self.read(request.json)
        self.asked.append(asked)
        return self.write(self._turns.popleft() if self._turns else _unscripted(asked), model)


def _unscripted(asked):
    """Searches for as long as it is allowed to, then gives the least answer that fits."""
    if "web_search" in asked.tools:
        return Says(calls=[("web_search", {"query": "heat pumps"})])
    if asked.schema:
        return Says(dumps(_fitting(asked.schema)))
    return Says("A plain answer.", cut_off=asked.max_tokens < 20)


def _fitting(schema):
    if "enum" in schema:
        return schema["enum"][0]
    if "anyOf" in schema:
        return _fitting(schema["anyOf"][0])
    if schema.get("type") == "object":
        return {name: _fitting(member) for name, member in schema.get("properties", {}).items()}
    return {"array": [], "boolean": True, "integer": 1, "number": 1}.get(schema.get("type"), "1")


def subschemas(schema):
    """The schema and each one inside it."""
    yield schema
    inner = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
    inner += [member for keyword in ("anyOf", "oneOf", "allOf") for member in schema.get(keyword, [])]
    for member in [*inner, schema.get("items")]:
        if isinstance(member, dict):
            yield from subschemas(member)
