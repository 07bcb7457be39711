"""The requests that `check_provider` sends."""

from vouchflow.base.jsondata import JsonObject
from vouchflow.base.model import Model
from vouchflow.sdk.llm import DecideInput, Question
from vouchflow.sdk.requests import (
    Document,
    ExtractRequest,
    GenerateRequest,
    ToolRequest,
    ToolResult,
    research_tool,
)
from vouchflow.sdk.retrieval import EmbedInput, PageInput, RepoInput, RerankInput, SearchInput

_URL = "https://example.com/"
_INVOICE = "Invoice from Alder Mill. Total: 42.50. Due in March."

TEXT = Document(label="Invoice", text=_INVOICE)
GENERATE = GenerateRequest(prompt="Greet the reader in one sentence.")
TOO_LONG = GenerateRequest(prompt="Write an essay of 500 words about rivers.", max_tokens=4)
EXTRACT = ExtractRequest(
    schema={"type": "object", "properties": {"vendor": {"type": "string"}, "total": {"type": "number"}}},
    documents=[TEXT],
)
RESEARCH = EXTRACT.model_copy(
    update={
        "instructions": f"Search the web for Alder Mill's invoice, and read {_URL}, before you answer.",
        "documents": [],
        "tools": [research_tool("web.search"), research_tool("web.extract")],
        "rounds_left": 1,
    }
)
DECIDE = DecideInput(
    state="I was charged twice, and need my money back today.",
    questions={
        "team": Question(type="choice", instructions="Who should answer?", options=["billing", "sales"]),
        "urgency": Question(type="score", instructions="How urgent is it?", options=["low", "high"]),
        "refund": Question(type="yesno", instructions="Is a refund asked for?"),
    },
)
REQUESTS: dict[str, Model] = {
    "llm.generate": GENERATE,
    "llm.extract": EXTRACT,
    "llm.decide": DECIDE,
    "web.search": SearchInput(query="heat pumps", count=2),
    "web.extract": PageInput(url=_URL),
    "text.embed": EmbedInput(texts=["an oak", "an elm"]),
    "text.rerank": RerankInput(query="trees", documents=["a trout", {"name": "an oak tree"}]),
    "github.repo": RepoInput(repo="octocat/Hello-World", include_readme=True),
}


def tool_result(call: ToolRequest) -> ToolResult:
    page: JsonObject = {"url": _URL, "title": "Alder Mill"}
    found = (
        {"results": [{**page, "snippet": _INVOICE}]}
        if call.name == "web_search"
        else {**page, "content": _INVOICE}
    )
    return ToolResult(call=call, output=found)


def pdf_of(text: str) -> bytes:
    """A PDF of one page that shows a line of ASCII text, which must hold no bracket or backslash."""
    content = f"BT /F 12 Tf 72 720 Td ({text}) Tj ET"
    font = "<< /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >>"
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R /Resources {font} >>",
        f"<< /Length {len(content)} >>\nstream\n{content}\nendstream",
    ]
    body, index = "%PDF-1.4\n", "xref\n0 5\n0000000000 65535 f \n"
    for number, each in enumerate(objects, 1):
        index += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{each}\nendobj\n"
    return f"{body}{index}trailer\n<< /Size 5 /Root 1 0 R >>\nstartxref\n{len(body)}\n%%EOF\n".encode()


PDF = Document(label="Invoice", pdf=pdf_of(_INVOICE), pages=1)
