"""The vendors' declarations. They are kept apart from the adapters, so that listing them imports none."""

from collections.abc import Mapping
from typing import Any

from vouchflow.providers.builtin.lazy import adapter
from vouchflow.sdk import Price, Setting, define_provider

OPENAI_URL = "https://api.openai.com/v1"
TAVILY_CREDIT_USD = 0.008
TAVILY_PAGE_USD = TAVILY_CREDIT_USD / 5
EXA_SEARCH_USD = 0.007
EXA_RESULT_USD = 0.001
JINA_USD_PER_MTOK = 0.05
JINA_PAGE_TOKENS = 200_000

_LLM = ("llm.generate", "llm.extract", "llm.decide")
_JINA_RATES = {
    "jina-embeddings-v3": JINA_USD_PER_MTOK,
    "jina-embeddings-v5-text-nano": 0.02,
    "jina-embeddings-v5-text-small": JINA_USD_PER_MTOK,
    "jina-reranker-v3": JINA_USD_PER_MTOK,
    "jina-reranker-v3.5": JINA_USD_PER_MTOK,
}


def is_openai_itself(settings: Mapping[str, Any]) -> bool:
    return bool((settings["baseUrl"] or OPENAI_URL).rstrip("/") == OPENAI_URL)


def _key(variable: str, *, required: bool = True) -> Setting:
    return Setting(env=variable, required=required, secret=True, description="The API key.")


def _url(variable: str, default: str | None = None) -> Setting:
    return Setting(env=variable, default=default, description="Where the API is.")


def _model(variable: str, default: str) -> Setting:
    return Setting(env=variable, default=default, description="The model's id.")


def _jev_price(capability: str, settings: Mapping[str, Any]) -> Price | None:
    return Price(input_usd_per_mtok=0.042) if "jev-" in settings["model"] else None


def _anthropic_price(capability: str, settings: Mapping[str, Any]) -> Price:
    # After a refusal, a second and perhaps dearer model answers the same request.
    return Price(listed_under="anthropic", worst_case_factor=2.5 if settings["refusalFallback"] else 1)


def _openai_price(capability: str, settings: Mapping[str, Any]) -> Price | None:
    # Another server's prices are its own, even for a model of the same name.
    return Price(listed_under="openai") if is_openai_itself(settings) else None


def _jina_price(capability: str, settings: Mapping[str, Any]) -> Price | None:
    if capability == "web.extract":
        return Price(per_request_usd=JINA_PAGE_TOKENS * JINA_USD_PER_MTOK / 1e6 if settings["apiKey"] else 0)
    rate = _JINA_RATES.get(settings["embedModel" if capability == "text.embed" else "rerankModel"])
    return None if rate is None else Price(input_usd_per_mtok=rate)


def _tavily_price(capability: str, settings: Mapping[str, Any]) -> Price:
    return Price(per_request_usd=TAVILY_CREDIT_USD if capability == "web.search" else TAVILY_PAGE_USD)


def _exa_price(capability: str, settings: Mapping[str, Any]) -> Price:
    if capability == "web.extract":
        return Price(per_request_usd=EXA_RESULT_USD)
    # The first results are included in a search, so this is only a bound.
    return Price(per_request_usd=EXA_SEARCH_USD, per_result_usd=EXA_RESULT_USD)


# In the order they are tried.
VENDORS = (
    define_provider(
        name="jev",
        title="TypeSafe Jev",
        description="A decision model, which gives probabilities.",
        capabilities=["llm.decide"],
        settings={
            "apiKey": _key("TYPESAFE_API_KEY", required=False),
            "baseUrl": _url("TYPESAFE_BASE_URL"),
            "path": Setting(env="TYPESAFE_PATH", default="/v1/systemone", description="Under the base URL."),
            "model": _model("TYPESAFE_DEFAULT_MODEL", "jev-latest"),
        },
        needs_one_of={"llm.decide": ["apiKey", "baseUrl"]},
        price=_jev_price,
        create=adapter("jev"),
    ),
    define_provider(
        name="anthropic",
        title="Anthropic",
        description="Claude models.",
        capabilities=_LLM,
        settings={
            "apiKey": _key("ANTHROPIC_API_KEY"),
            "baseUrl": _url("ANTHROPIC_BASE_URL", "https://api.anthropic.com"),
            "model": _model("ANTHROPIC_MODEL", "claude-opus-5-5"),
            "effort": Setting(
                env="ANTHROPIC_EFFORT", default="medium", description="Where a step gives none."
            ),
            "refusalFallback": Setting(
                env="ANTHROPIC_REFUSAL_FALLBACK",
                type="boolean",
                default=True,
                description="Let Anthropic pass a refused request to another of its models.",
            ),
        },
        price=_anthropic_price,
        create=adapter("anthropic"),
    ),
    define_provider(
        name="gemini",
        title="Google Gemini",
        description="Gemini models. Google may use prompts sent on the free tier to improve its products.",
        capabilities=_LLM,
        settings={
            "apiKey": _key("GEMINI_API_KEY"),
            "baseUrl": _url("GEMINI_BASE_URL", "https://generativelanguage.googleapis.com"),
            "model": _model("GEMINI_MODEL", "gemini-3.6-flash"),
            "maxOutputTokens": Setting(
                env="GEMINI_MAX_OUTPUT_TOKENS",
                type="number",
                default=8192,
                description="The most that the model may write in any call, thinking included.",
            ),
        },
        price=Price(listed_under="google"),
        create=adapter("gemini"),
    ),
    define_provider(
        name="openai",
        title="OpenAI",
        description="OpenAI's models, or those of any compatible server, local ones included.",
        capabilities=[*_LLM, "text.embed"],
        settings={
            "apiKey": _key("OPENAI_API_KEY", required=False),
            "baseUrl": _url("OPENAI_BASE_URL"),
            "model": _model("OPENAI_MODEL", "gpt-5.4"),
            "embedModel": _model("OPENAI_EMBED_MODEL", "text-embedding-3-small"),
            "acceptsPdf": Setting(
                env="OPENAI_ACCEPTS_PDF",
                type="boolean",
                description="Send PDFs whole, not their text layer. Unset, only OpenAI itself gets them.",
            ),
        },
        needs_one_of=dict.fromkeys([*_LLM, "text.embed"], ("apiKey", "baseUrl")),
        price=_openai_price,
        create=adapter("openai"),
    ),
    define_provider(
        name="jina",
        title="Jina",
        description="Embeddings, reranking and a reader of web pages.",
        capabilities=["text.embed", "text.rerank", "web.extract"],
        settings={
            "apiKey": _key("JINA_API_KEY", required=False),
            "baseUrl": _url("JINA_BASE_URL", "https://api.jina.ai"),
            "readerUrl": _url("JINA_READER_URL", "https://r.jina.ai"),
            "readerKeyless": Setting(
                env="JINA_READER_KEYLESS",
                type="boolean",
                default=False,
                description="Use the Reader without a key, at a lower rate.",
            ),
            "embedModel": _model("JINA_EMBED_MODEL", "jina-embeddings-v5-text-small"),
            "rerankModel": _model("JINA_RERANK_MODEL", "jina-reranker-v3.5"),
        },
        needs_one_of={
            "text.embed": ["apiKey"],
            "text.rerank": ["apiKey"],
            "web.extract": ["apiKey", "readerKeyless"],
        },
        price=_jina_price,
        create=adapter("jina"),
    ),
    define_provider(
        name="tavily",
        title="Tavily",
        description="Web search and page extraction.",
        capabilities=["web.search", "web.extract"],
        settings={
            "apiKey": _key("TAVILY_API_KEY"),
            "baseUrl": _url("TAVILY_BASE_URL", "https://api.tavily.com"),
        },
        price=_tavily_price,
        # Its probe allows 10 calls in 10 minutes.
        probe_cache_seconds=120,
        create=adapter("tavily"),
    ),
    define_provider(
        name="exa",
        title="Exa",
        description="Web search and page contents.",
        capabilities=["web.search", "web.extract"],
        settings={"apiKey": _key("EXA_API_KEY"), "baseUrl": _url("EXA_BASE_URL", "https://api.exa.ai")},
        price=_exa_price,
        create=adapter("exa"),
    ),
    define_provider(
        name="github",
        title="GitHub",
        description="Facts about a repository, and its README. It only reads.",
        capabilities=["github.repo"],
        settings={
            "token": _key("GITHUB_TOKEN"),
            "baseUrl": _url("GITHUB_BASE_URL", "https://api.github.com"),
        },
        price=Price(),
        create=adapter("github"),
    ),
)
