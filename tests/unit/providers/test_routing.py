import subprocess
import sys
from importlib.metadata import version

import pytest

from vouchflow.base.errors import ConfigurationError, ConflictError
from vouchflow.providers.builtin.table import VERSION

KEYS = {"ANTHROPIC_API_KEY": "key-anthropic", "TAVILY_API_KEY": "key-tavily", "EXA_API_KEY": "key-of-exa"}


def offered(manager):
    return {each.name: each.providers for each in manager.capabilities()}


def test_keys_turn_providers_on_in_their_order(manage):
    chains = offered(manage(**KEYS, JINA_READER_KEYLESS="true"))
    assert chains["web.search"] == ["tavily", "exa"]
    assert chains["web.extract"] == ["jina", "tavily", "exa"]
    assert chains["text.rerank"] == []


def test_a_missing_provider_names_its_settings(manage):
    with pytest.raises(ConflictError, match="Set TAVILY_API_KEY or EXA_API_KEY") as caught:
        manage().route("web.search")
    assert caught.value.code == "no_provider"


def test_routing_restricts_and_orders(manage):
    assert offered(manage(**KEYS, PROVIDER_ROUTING="web.search=exa,tavily"))["web.search"] == [
        "exa",
        "tavily",
    ]


@pytest.mark.parametrize("mock", ["true", "false"])
def test_routing_never_switches_to_another_provider_or_the_mock(manage, mock):
    manager = manage(**KEYS, PROVIDER_ROUTING="llm.generate=gemini", ENABLE_MOCK_PROVIDERS=mock)
    with pytest.raises(ConflictError, match="GEMINI_API_KEY"):
        manager.route("llm.generate")


@pytest.mark.parametrize(
    ("routing", "cause"),
    [
        ("web.serch=exa", "web.serch"),
        ("web.search=", "capability=provider"),
        ("web.search=exxa", "no provider named exxa"),
        ("web.search=gemini", "does not offer"),
    ],
)
def test_bad_routing_stops_start_up(manage, routing, cause):
    with pytest.raises(ConfigurationError, match=cause):
        manage(PROVIDER_ROUTING=routing)


def test_named_instances_come_first_and_can_be_pinned(manage):
    manager = manage(**KEYS, VOUCHFLOW_PROVIDERS="fast:anthropic", VOUCHFLOW_PROVIDER_FAST_MODEL="small")
    assert manager.route("llm.generate") == ("fast", "small", False)
    assert manager.route("llm.generate", "anthropic") == ("anthropic", "claude-opus-5-5", False)


@pytest.mark.parametrize(
    ("capability", "pinned", "cause"),
    [
        ("web.search", "tavily", "allows only exa"),
        ("llm.generate", "gemini", "GEMINI_API_KEY"),
        ("llm.generate", "exa", "does not offer"),
        ("llm.generate", "nobody", "no provider named"),
        ("llm.generate", "mock", "ENABLE_MOCK_PROVIDERS"),
    ],
)
def test_a_pin_that_cannot_hold_says_why(manage, capability, pinned, cause):
    with pytest.raises(ConflictError, match=cause):
        manage(**KEYS, PROVIDER_ROUTING="web.search=exa").route(capability, pinned)


def test_the_mock_takes_all_that_routing_does_not_name(manage):
    chains = offered(manage(**KEYS, ENABLE_MOCK_PROVIDERS="true", PROVIDER_ROUTING="web.search=exa"))
    assert chains.pop("web.search") == ["exa"]
    assert all(chain == ["mock"] for chain in chains.values())


def test_forcing_the_mock_overrides_routing_pins_and_missing_keys(manage):
    manager = manage(
        force_mock=True, **KEYS, PROVIDER_ROUTING="web.search=exa", VOUCHFLOW_PROVIDERS="g:gemini,slow:mock"
    )
    assert manager.route("web.search", "exa").provider == "mock"
    assert manager.route("web.search", "slow") == ("slow", None, True)


def test_a_real_provider_does_not_fall_back_to_a_named_mock(manage):
    assert offered(manage(**KEYS, VOUCHFLOW_PROVIDERS="exa,try:mock"))["web.search"] == ["exa", "tavily"]


def test_production_refuses_a_mock_under_any_name(manage):
    with pytest.raises(ConfigurationError, match="refuses the mock"):
        manage(APP_ENV="production", AUTH_TOKENS=f"a:admin:{'0' * 64}", VOUCHFLOW_PROVIDERS="quiet:mock")


async def test_the_listing_shows_what_is_missing_and_no_key(manage):
    statuses = {each.name: each for each in await manage(**KEYS).statuses()}
    assert (statuses["exa"].configured, statuses["exa"].health.status) == (True, "healthy")
    assert (statuses["gemini"].configured, statuses["gemini"].missing) == (False, ["GEMINI_API_KEY"])
    assert not any(key in str(statuses) for key in KEYS.values())
    assert statuses["exa"].version == VERSION == version("vouchflow")


def test_routing_imports_no_adapter_and_a_call_only_its_own():
    program = """
import asyncio, sys
from vouchflow.base.settings import Settings
from vouchflow.providers.manager import ProviderManager
keys = {f"{name}_API_KEY": "a-key-1" for name in ("ANTHROPIC", "GEMINI", "OPENAI", "TAVILY", "EXA")}
watched = {f"vouchflow.providers.builtin.{name}" for name in ("anthropic", "gemini", "openai", "tavily", "exa", "mock")}
watched |= {"anthropic", "genai_prices", "pypdf", "jsonschema", "httpx2"}
manager = ProviderManager(Settings(), keys, None)
manager.capabilities(), manager.route("llm.generate")
print(sorted(watched & sys.modules.keys()))
asyncio.run(manager.first_provider("web.search"))
print(sorted(watched & sys.modules.keys()))
"""
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert printed.stdout.splitlines() == ["[]", "['httpx2', 'vouchflow.providers.builtin.tavily']"]
