"""The capabilities that a provider can offer."""

from collections.abc import Mapping
from dataclasses import dataclass

from vouchflow.base.model import Model
from vouchflow.sdk import llm, requests, retrieval


@dataclass(frozen=True)
class Capability:
    name: str
    description: str

    method: str
    """The provider's method that serves it."""

    input: type[Model]
    output: type[Model]

    prepared: type[Model] | None = None
    """What the method receives, where that is not the input itself."""

    model_setting: str | None = None
    """The setting that names the model which serves it."""

    falls_back: bool = False
    is_model: bool = False
    is_retrieval: bool = False


CAPABILITIES: Mapping[str, Capability] = {
    capability.name: capability
    for capability in (
        Capability(
            "llm.generate",
            "Has a model write text, or JSON that fits a schema.",
            "generate",
            llm.GenerateInput,
            llm.GenerateOutput,
            prepared=requests.GenerateRequest,
            model_setting="model",
            is_model=True,
        ),
        Capability(
            "llm.extract",
            "Has a model read named fields from documents, or research them on the web.",
            "extract",
            llm.ExtractInput,
            llm.ExtractOutput,
            prepared=requests.ExtractRequest,
            model_setting="model",
            is_model=True,
        ),
        Capability(
            "llm.decide",
            "Has a model answer choice, score and yes-or-no questions.",
            "decide",
            llm.DecideInput,
            llm.DecideOutput,
            model_setting="model",
            is_model=True,
        ),
        Capability(
            "web.search",
            "Searches the web.",
            "search",
            retrieval.SearchInput,
            retrieval.SearchOutput,
            falls_back=True,
            is_retrieval=True,
        ),
        Capability(
            "web.extract",
            "Reads a public web page as text.",
            "read_page",
            retrieval.PageInput,
            retrieval.PageOutput,
            falls_back=True,
            is_retrieval=True,
        ),
        # It never falls back, since the vectors of two models don't mix.
        Capability(
            "text.embed",
            "Turns texts into vectors.",
            "embed",
            retrieval.EmbedInput,
            retrieval.EmbedOutput,
            model_setting="embedModel",
        ),
        Capability(
            "text.rerank",
            "Orders documents by how well they answer a query.",
            "rerank",
            retrieval.RerankInput,
            retrieval.RerankOutput,
            model_setting="rerankModel",
            falls_back=True,
        ),
        Capability(
            "github.repo",
            "Reads a GitHub repository's facts and README.",
            "read_repo",
            retrieval.RepoInput,
            retrieval.RepoOutput,
            is_retrieval=True,
        ),
    )
}
