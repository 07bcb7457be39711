import pytest

from vouchflow.base.errors import ConfigurationError
from vouchflow.base.settings import EVERYONE, Settings

ADMIN = f"ann:admin:{'a' * 64}"


def test_lists_and_groups_are_read_as_people_type_them():
    settings = Settings.from_environment(
        {
            "AUTH_TOKENS": f" {ADMIN}, bob:user:{'b' * 64},",
            "USER_ALLOWED_CAPABILITIES": "web.search, llm.generate; intern = web.search; guest=",
            "LOG_LEVEL": "debug",
            "MAX_CONCURRENT_EXECUTIONS": "",
        }
    )
    assert [(token.name, token.role) for token in settings.auth_tokens] == [("ann", "admin"), ("bob", "user")]
    assert settings.user_allowed_capabilities == {
        EVERYONE: ("web.search", "llm.generate"),
        "intern": ("web.search",),
        "guest": (),
    }
    assert (settings.log_level, settings.max_concurrent_executions) == ("DEBUG", 32)


@pytest.mark.parametrize(
    ("environment", "named"),
    [
        ({"RATE_LIMIT_PER_MINUTE": "lots"}, "RATE_LIMIT_PER_MINUTE"),
        ({"MAX_CONCURRENT_EXECUTIONS": "0"}, "MAX_CONCURRENT_EXECUTIONS"),
        ({"APP_ENV": "prod"}, "APP_ENV"),
        ({"PROVIDER_ROUTING": "web.search=exa;web.search=tavily"}, "PROVIDER_ROUTING"),
        ({"APP_ENV": "production"}, "AUTH_TOKENS"),
        ({"APP_ENV": "production", "AUTH_TOKENS": ADMIN, "ENABLE_MOCK_PROVIDERS": "true"}, "mock"),
        (
            {"APP_ENV": "production", "AUTH_TOKENS": ADMIN, "CORS_ORIGINS": "https://a.example,*"},
            "CORS_ORIGINS",
        ),
    ],
)
def test_a_bad_setting_is_named(environment, named):
    with pytest.raises(ConfigurationError, match=named):
        Settings.from_environment(environment)


def test_a_token_pasted_in_place_of_its_hash_is_not_echoed():
    with pytest.raises(ConfigurationError, match="AUTH_TOKENS: entry 2") as raised:
        Settings.from_environment({"AUTH_TOKENS": f"{ADMIN},bob:user:hunter2"})
    assert "hunter2" not in raised.value.message
