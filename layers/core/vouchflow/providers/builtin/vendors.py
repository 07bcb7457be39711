"""The vendors' declarations. They are kept apart from the adapters, so that listing them imports none."""

from collections.abc import Mapping
from typing import Any

from vouchflow.providers.builtin.lazy import adapter
from vouchflow.sdk import Price, Setting, define_provider

_LLM = ("llm.generate", "llm.extract", "llm.decide")


def _key(variable: str, *, required: bool = True) -> Setting:
    return Setting(env=variable, required=required, secret=True, description="The API key.")


def _url(variable: str, default: str | None) -> Setting:
    return Setting(env=variable, default=default, description="Where the API is.")


def _model(variable: str, default: str) -> Setting:
    return Setting(env=variable, default=default, description="The model's id.")


def _openai_price(capability: str, settings: Mapping[str, Any]) -> Price | None:
    # Another server's prices are its own, even for a model of the same name.
    return None if settings["baseUrl"] else Price(listed_under="openai")


# In the order they are tried.
VENDORS = (
    define_provider(
        name="jev",
        title="TypeSafe Jev",
        capabilities=["llm.decide"],
        settings={
            "apiKey": _key("TYPESAFE_API_KEY"),
            "baseUrl": _url("TYPESAFE_BASE_URL", "https://api.typesafe.ai"),
            "model": _model("TYPESAFE_DEFAULT_MODEL", "jev-latest"),
        },
        price=Price(input_usd_per_mtok=0.042),
        create=adapter("jev"),
    ),
    define_provider(
        name="anthropic",
        title="Anthropic",
        capabilities=_LLM,
        settings={
            "apiKey": _key("ANTHROPIC_API_KEY"),
            "baseUrl": _url("ANTHROPIC_BASE_URL", "https://api.anthropic.com"),
            "model": _model("ANTHROPIC_MODEL", "claude-opus-5-5"),
        },
        # After a refusal, a second and perhaps dearer model answers the same request.
        price=Price(listed_under="anthropic", worst_case_factor=2.5),
        create=adapter("anthropic"),
    ),
    define_provider(
        name="gemini",
        title="Google Gemini",
        capabilities=_LLM,
        settings={
            "apiKey": _key("GEMINI_API_KEY"),
            "baseUrl": _url("GEMINI_BASE_URL", "https://generativelanguage.googleapis.com"),
            "model": _model("GEMINI_MODEL", "gemini-3.6-flash"),
            "maxOutputTokens": Setting(env="GEMINI_MAX_OUTPUT_TOKENS", type="number", default=8192),
        },
        price=Price(listed_under="google"),
        create=adapter("gemini"),
    ),
    define_provider(
        name="openai",
        title="OpenAI or a compatible server",
        capabilities=[*_LLM, "text.embed"],
        settings={
            "apiKey": _key("OPENAI_API_KEY", required=False),
            "baseUrl": _url("OPENAI_BASE_URL", None),
            "model": _model("OPENAI_MODEL", "gpt-5.4"),
            "embedModel": _model("OPENAI_EMBED_MODEL", "text-embedding-3-small"),
        },
        needs_one_of=dict.fromkeys([*_LLM, "text.embed"], ("apiKey", "baseUrl")),
        price=_openai_price,
        create=adapter("openai"),
    ),
    define_provider(
        name="jina",
        title="Jina",
        capabilities=["text.embed", "text.rerank", "web.extract"],
        settings={
            "apiKey": _key("JINA_API_KEY", required=False),
            "baseUrl": _url("JINA_BASE_URL", "https://api.jina.ai"),
            "readerUrl": _url("JINA_READER_URL", "https://r.jina.ai"),
            "readerKeyless": Setting(env="JINA_READER_KEYLESS", type="boolean", default=False),
            "embedModel": _model("JINA_EMBED_MODEL", "jina-embeddings-v5-text-small"),
            "rerankModel": _model("JINA_RERANK_MODEL", "jina-reranker-v3.5"),
        },
        needs_one_of={
            "text.embed": ["apiKey"],
            "text.rerank": ["apiKey"],
            "web.extract": ["apiKey", "readerKeyless"],
        },
        price=Price(input_usd_per_mtok=0.05),
        create=adapter("jina"),
    ),
    define_provider(
        name="tavily",
        title="Tavily",
        capabilities=["web.search", "web.extract"],
        settings={
            "apiKey": _key("TAVILY_API_KEY"),
            "baseUrl": _url("TAVILY_BASE_URL", "https://api.tavily.com"),
        },
        price=Price(per_request_usd=0.008),
        # Its probe allows 10 calls in 10 minutes.
        probe_cache_seconds=120,
        create=adapter("tavily"),
    ),
    define_provider(
        name="exa",
        title="Exa",
        capabilities=["web.search", "web.extract"],
        settings={"apiKey": _key("EXA_API_KEY"), "baseUrl": _url("EXA_BASE_URL", "https://api.exa.ai")},
        price=Price(per_request_usd=0.007, per_result_usd=0.001),
        create=adapter("exa"),
    ),
    define_provider(
        name="github",
        title="GitHub",
        capabilities=["github.repo"],
        settings={
            "token": _key("GITHUB_TOKEN"),
            "baseUrl": _url("GITHUB_BASE_URL", "https://api.github.com"),
        },
        price=Price(),
        create=adapter("github"),
    ),
)
