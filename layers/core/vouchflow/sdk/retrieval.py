"""The inputs and outputs of the capabilities that find, fetch and rank text."""

from pydantic import Field

from vouchflow.base.jsondata import JsonObject, encode
from vouchflow.sdk.contracts import Input, Output, Text


class SearchInput(Input):
    query: Text
    count: int = Field(default=5, ge=1, le=20)
    days: int | None = Field(default=None, ge=1, le=36_500, description="Only pages this recent.")
    include_domains: list[Text] = Field(default_factory=list)
    exclude_domains: list[Text] = Field(default_factory=list)


class SearchResult(Output):
    title: str = ""
    url: Text
    snippet: str = ""
    published_at: str | None = None


class SearchOutput(Output):
    results: list[SearchResult]


class PageInput(Input):
    url: Text


class PageOutput(Output):
    url: Text
    title: str = ""
    content: str


class EmbedInput(Input):
    texts: list[Text] = Field(min_length=1)
    task: str | None = Field(
        default=None, description="What the vectors are for, where the model cares: `retrieval.query`."
    )


class EmbedOutput(Output):
    embeddings: list[list[float]]
    dimensions: int = 0
    model: str = ""


class RerankInput(Input):
    query: Text
    documents: list[str | JsonObject]
    top_n: int | None = Field(default=None, ge=1)

    @property
    def texts(self) -> list[str]:
        """The documents as a model reads them, objects as JSON."""
        return [each if isinstance(each, str) else encode(each).decode() for each in self.documents]


class RankedDocument(Output):
    index: int = Field(ge=0)
    score: float
    document: str | JsonObject = ""


class RerankOutput(Output):
    results: list[RankedDocument] = Field(description="Best first.")


class RepoInput(Input):
    repo: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*/\.*[A-Za-z0-9_-][A-Za-z0-9._-]*$", max_length=140)
    include_readme: bool = False


class RepoOutput(Output):
    full_name: str
    url: Text
    description: str | None = None
    stars: int = 0
    forks: int = 0
    open_issues: int = Field(default=0, description="Open pull requests count too.")
    language: str | None = None
    license: str | None = None
    topics: list[str] = Field(default_factory=list)
    default_branch: str | None = None
    archived: bool = False
    pushed_at: str | None = None
    readme: str | None = None
