"""These tests have a stack of their own: they watch and disturb its traffic, and count on being alone."""

import pytest

from tests.aws.harness import Machine
from tests.support.client import Client
from tests.support.stack import running_stack

NEW_ACCOUNT_CONCURRENCY = 10
PROVIDER_PACKAGES = ["./examples/vouchflow-handbook", "./tests/aws/crashing-provider"]


@pytest.fixture(scope="session")
def stack_settings(scripted_provider):
    return scripted_provider.environment | {
        "ENABLE_MOCK_PROVIDERS": "true",
        "VOUCHFLOW_PROVIDERS": "crashing,staff:handbook,public:handbook",
        "VOUCHFLOW_PROVIDER_STAFF_SITE_URL": "https://staff.example.org",
        "VOUCHFLOW_PROVIDER_PUBLIC_SITE_URL": "https://www.example.org/handbook",
        "VOUCHFLOW_PROVIDER_PUBLIC_SNIPPET_LENGTH": "20",
        "PROVIDER_ROUTING": "llm.generate=openai;web.search=tavily,crashing,staff,public",
        "RATE_LIMIT_PER_MINUTE": "1000000",
    }


@pytest.fixture(scope="session")
def stack(stack_settings):
    with running_stack(
        stack_settings,
        provider_packages=PROVIDER_PACKAGES,
        proxied=True,
        lambda_concurrency=NEW_ACCOUNT_CONCURRENCY,
    ) as stack:
        # Otherwise the sweep would hide a lost release or event.
        stack.client("events").disable_rule(Name=stack.rule("Sweep"))
        yield stack


@pytest.fixture
def emulator(stack):
    return stack.emulator


@pytest.fixture
def admin(stack):
    with Client(stack.url, "operator", stack.token) as client:
        yield client


@pytest.fixture
def machine(stack):
    return Machine(stack)


@pytest.fixture
def configure(stack, stack_settings):
    """Changes some settings until the test ends."""
    yield lambda **changes: stack.configure(stack_settings | changes)
    stack.configure(stack_settings)


@pytest.fixture
def intercept(emulator):
    """Puts a function between the product and AWS until the test ends, and gives it back."""

    def install(interceptor):
        emulator.proxy.intercept = interceptor
        return interceptor

    yield install
    emulator.proxy.intercept = None
