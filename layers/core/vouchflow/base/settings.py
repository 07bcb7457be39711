"""The deployment's settings. A provider's own settings are declared with the provider."""

import re
from collections.abc import Mapping
from typing import Annotated, Literal, NamedTuple, Self, TypeAlias

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PositiveInt, ValidationError

from vouchflow.base.errors import ConfigurationError

Role: TypeAlias = Literal["user", "admin"]
USER_NAME = r"[A-Za-z0-9][A-Za-z0-9._@-]{0,63}"
EVERYONE = ""


class ConfiguredToken(NamedTuple):
    name: str
    role: Role
    sha256: str


def _split(text: str, separator: str = ",") -> list[str]:
    return [part.strip() for part in text.split(separator) if part.strip()]


def _read_tokens(text: str) -> list[list[str]]:
    entries = _split(text)
    for position, entry in enumerate(entries, 1):
        # The entry is left out of the message: it may be a real token, pasted in place of its hash.
        if not re.fullmatch(rf"{USER_NAME}:(user|admin):[0-9a-f]{{64}}", entry):
            raise ValueError(f"entry {position} is not name:role:hash, as `vouchflow token create` prints it")
    return [entry.split(":") for entry in entries]


def _read_groups(text: str) -> dict[str, list[str]]:
    """Read `a,b;name=c,d`. The list without a name is kept under `EVERYONE`."""
    groups: dict[str, list[str]] = {}
    for entry in _split(text, ";"):
        name, _, members = entry.rpartition("=")
        if name.strip() in groups:
            raise ValueError(f"{entry!r} repeats an earlier entry")
        groups[name.strip()] = _split(members)
    return groups


# Not `str.upper` itself: to read a built-in's signature, pydantic would spend 10 ms setting up a tokenizer.
_IN_ANY_CASE = BeforeValidator(lambda text: text.upper())
_List: TypeAlias = Annotated[tuple[str, ...], BeforeValidator(lambda text: _split(text))]
_Groups: TypeAlias = Annotated[dict[str, tuple[str, ...]], BeforeValidator(_read_groups)]


class Settings(BaseModel):
    """Each field is read from the variable of the same name in upper case."""

    model_config = ConfigDict(frozen=True, alias_generator=str.upper)

    app_env: Literal["development", "production"] = Field(
        default="development",
        description="`production` requires AUTH_TOKENS, and refuses the mock and `*` in CORS_ORIGINS.",
    )
    log_level: Annotated[Literal["DEBUG", "INFO", "WARNING", "ERROR"], _IN_ANY_CASE] = Field(
        default="INFO",
        description="The least severe message that is logged. Unset, a server at a terminal logs only warnings.",
    )
    auth_tokens: Annotated[tuple[ConfiguredToken, ...], BeforeValidator(_read_tokens)] = Field(
        default=(), description="Comma-separated `name:role:hash` entries, from `vouchflow token create`."
    )
    user_allowed_capabilities: _Groups = Field(
        default={},
        description="What non-admins may use, then entries per user: "
        "`web.search,llm.generate;intern=web.search`. Unset, they may use everything.",
    )
    cors_origins: _List = Field(default=(), description="Other origins whose pages may call the API.")
    rate_limit_per_minute: PositiveInt = Field(default=600, description="Requests for each token.")
    execution_rate_limit_per_minute: PositiveInt = Field(default=60, description="Starts for each token.")
    probe_rate_limit_per_minute: PositiveInt = Field(default=6, description="Provider probes for each token.")
    failed_sign_in_limit_per_minute: PositiveInt = Field(
        default=20, description="Requests with a wrong token for each address."
    )
    max_concurrent_executions: PositiveInt = Field(
        default=32, description="Executions running at once across the deployment. Others queue."
    )
    enable_mock_providers: bool = Field(
        default=False, description="Send every capability that PROVIDER_ROUTING does not name to the mock."
    )
    vouchflow_providers: _List = Field(
        default=(), description="Named provider instances: `acme,fast:anthropic,deep:anthropic`."
    )
    vouchflow_provider_path: str = Field(
        default="", description="Absolute folders that hold provider packages, separated as in PATH."
    )
    provider_routing: _Groups = Field(
        default={},
        description="Restricts and orders providers: `llm.generate=gemini;web.search=exa,tavily`.",
    )
    provider_timeout_ms: PositiveInt = Field(default=30_000, description="One request to a provider.")
    llm_timeout_ms: PositiveInt = Field(default=240_000, description="One request to a model.")
    provider_max_attempts: PositiveInt = Field(
        default=3, description="Requests to one provider for one call."
    )
    url_allowlist: _List = Field(
        default=(), description="If set, the only domains that page extraction and webhooks may reach."
    )
    url_denylist: _List = Field(default=(), description="Domains that they may never reach.")
    webhook_trusted_origins: _List = Field(
        default=(),
        description="Your own webhook receivers, exempt from the URL guard: `http://127.0.0.1:9000`.",
    )

    @classmethod
    def from_environment(cls, environment: Mapping[str, str]) -> Self:
        """Read and check the settings. An empty variable counts as unset."""
        given = {name: value.strip() for name, value in environment.items() if value.strip()}
        try:
            settings = cls.model_validate(given)
        except ValidationError as error:
            faults = [
                f"{fault['loc'][0]}: {fault['msg'].removeprefix('Value error, ')}" for fault in error.errors()
            ]
            raise ConfigurationError(f"Bad setting. {'; '.join(faults)}.") from None
        if settings.app_env == "production":
            settings._check_production()
        return settings

    def _check_production(self) -> None:
        if not self.auth_tokens:
            raise ConfigurationError("APP_ENV=production requires AUTH_TOKENS.")
        if self.enable_mock_providers:
            raise ConfigurationError("APP_ENV=production refuses the mock (ENABLE_MOCK_PROVIDERS or --mock).")
        if "*" in self.cors_origins:
            raise ConfigurationError("APP_ENV=production refuses `*` in CORS_ORIGINS.")
