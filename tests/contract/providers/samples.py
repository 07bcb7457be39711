"""A valid input for each capability, and which vendor serves which."""

from tests.fakes.anthropic import FakeAnthropic
from tests.fakes.exa import FakeExa
from tests.fakes.gemini import FakeGemini
from tests.fakes.github import FakeGitHub
from tests.fakes.jev import FakeJev
from tests.fakes.jina import FakeJina
from tests.fakes.openai import FakeOpenAI
from tests.fakes.pdf import pdf_with
from tests.fakes.tavily import FakeTavily
from tests.fakes.web import PAGES
from vouchflow.base.ids import new_id
from vouchflow.providers.calls import File

CHAT_VENDORS = [FakeAnthropic, FakeGemini, FakeOpenAI]
READERS = [FakeJina, FakeTavily, FakeExa]
SERVED = {
    FakeAnthropic: ["llm.generate"],
    FakeGemini: ["llm.generate"],
    FakeOpenAI: ["llm.generate", "text.embed"],
    FakeJev: ["llm.decide"],
    FakeTavily: ["web.search", "web.extract"],
    FakeExa: ["web.search", "web.extract"],
    FakeJina: ["text.embed", "text.rerank", "web.extract"],
    FakeGitHub: ["github.repo"],
}
"""One capability for each of a vendor's endpoints."""

PDF_ID = new_id("file")
PDF = pdf_with("Invoice 7731", "Total due: 4,250.00")
FILES = {PDF_ID: File("invoice.pdf", "application/pdf", PDF)}


def object_of(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


INPUTS = {
    "llm.generate": {"prompt": "Say something."},
    "llm.extract": {"schema": object_of(total={"type": "number"}), "text": "The total is $4,250."},
    "llm.decide": {
        "state": {"ticket": "I was charged twice."},
        "questions": {
            "team": {
                "type": "choice",
                "instructions": "Whose?",
                "options": {"tech": None, "billing": "Money"},
            },
            "urgency": {"type": "score", "instructions": "How urgent?", "options": ["low", "fair", "high"]},
            "refund": {"type": "yesno", "instructions": "Is a refund due?"},
        },
    },
    "web.search": {"query": "heat pumps"},
    "web.extract": {"url": PAGES[0].url},
    "text.embed": {"texts": ["a", "bcd"]},
    "text.rerank": {"query": "cold weather", "documents": ["warm", {"text": "cold weather"}, "cold"]},
    "github.repo": {"repo": "acme/widgets"},
}


def name_of(value):
    """For test ids."""
    return getattr(value, "type", None)
