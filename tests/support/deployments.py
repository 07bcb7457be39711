"""A pytest plugin with whole deployments to test against: a local server, and the emulated AWS stack.

`deployment` runs a test against each. Both last for the session and share one scripted provider, so
a test that scripts it asks for `provider`, which clears the script afterwards.
"""

import hashlib
import itertools
import json
import os
import signal
import time
from contextlib import ExitStack, closing, suppress

import pytest

from tests.support.client import Client, data
from tests.support.local_server import LocalServer
from tests.support.provider import ScriptedProvider
from tests.support.webhooks import WebhookReceiver

MAX_CONCURRENT_EXECUTIONS = 4
CORS_ORIGIN = "https://app.example"

_ROLES = {"admin": "admin", "ada": "user", "bob": "user", "intern": "user"}
_TOKENS = {name: f"token-of-{name}-5c1e07b94d" for name in _ROLES}
_UNLIMITED = "1000000"

SETTINGS = {
    "APP_ENV": "development",
    "AUTH_TOKENS": ",".join(
        f"{name}:{role}:{hashlib.sha256(_TOKENS[name].encode()).hexdigest()}" for name, role in _ROLES.items()
    ),
    "USER_ALLOWED_CAPABILITIES": "intern=web.search",
    "CORS_ORIGINS": CORS_ORIGIN,
    "MAX_CONCURRENT_EXECUTIONS": str(MAX_CONCURRENT_EXECUTIONS),
    "RATE_LIMIT_PER_MINUTE": _UNLIMITED,
    "EXECUTION_RATE_LIMIT_PER_MINUTE": _UNLIMITED,
    "FAILED_SIGN_IN_LIMIT_PER_MINUTE": _UNLIMITED,
    # The URL guard refuses every other name before it would look it up.
    "URL_ALLOWLIST": "nothing.invalid",
}


class Deployment:
    """`admin`, `ada`, `bob`, `intern` (who may only search) and `nobody` are clients, with a `.token`."""

    def __init__(self, host, provider, webhooks):
        self.host, self.provider, self.webhooks = host, provider, webhooks
        self.url = host.url
        self._clients = ExitStack()
        self._numbers = itertools.count(1)
        self.nobody = self.client()
        self.admin, self.ada, self.bob, self.intern = (self.client(*entry) for entry in _TOKENS.items())

    def client(self, name=None, token=None):
        return self._clients.enter_context(Client(self.url, name, token))

    def new_user(self, role="user"):
        """A user with no records, whose requests count against limits of their own."""
        name = f"{role}-{next(self._numbers)}"
        return self.client(
            name, data(self.admin.post("/tokens", json={"name": name, "role": role}), 201)["token"]
        )

    def logs(self):
        return self.host.logs()

    def close(self):
        self._clients.close()


class LocalDeployment(Deployment):
    name = "local"

    def sweep(self):
        """A local server sweeps often enough by itself."""

    def deliver_again(self, execution_id, step_id):
        """It releases each running step again five times a second, so this only has to let that happen."""
        time.sleep(0.5)

    def crash(self):
        self.host.kill()
        self.host.start()

    def stored(self):
        """Every byte in the store."""
        return b"".join(path.read_bytes() for path in self.host.home.rglob("*") if path.is_file())


class AwsDeployment(Deployment):
    name = "aws"

    @property
    def stack(self):
        return self.host

    def sweep(self):
        self.stack.sweep()

    def deliver_again(self, execution_id, step_id):
        event = json.dumps({"executionId": execution_id, "stepId": step_id})
        function = f"{self.stack.name}-llm-generate"
        self.stack.client("lambda").invoke(FunctionName=function, InvocationType="Event", Payload=event)
        # Long enough for a second function to start, and to call the provider if it is going to.
        time.sleep(3)

    def crash(self):
        for worker in self.stack.emulator.workers():
            with suppress(ProcessLookupError):
                os.kill(worker, signal.SIGKILL)

    def stored(self):
        dynamodb, s3 = self.stack.client("dynamodb"), self.stack.client("s3")
        rows = [
            page["Items"]
            for table in dynamodb.list_tables()["TableNames"]
            for page in dynamodb.get_paginator("scan").paginate(TableName=table)
        ]
        bucket = self.stack.outputs["Bucket"]
        keys = s3.get_paginator("list_objects_v2").paginate(Bucket=bucket).search("Contents[].Key || `[]`")
        blobs = [s3.get_object(Bucket=bucket, Key=key)["Body"].read() for key in keys]
        return b"".join([repr(rows).encode(), *blobs])


@pytest.fixture(scope="session")
def scripted_provider():
    with ScriptedProvider() as provider:
        yield provider


@pytest.fixture(scope="session")
def webhooks():
    with WebhookReceiver() as receiver:
        yield receiver


@pytest.fixture(scope="session")
def deployment_settings(scripted_provider, webhooks):
    return SETTINGS | scripted_provider.environment | {"WEBHOOK_TRUSTED_ORIGINS": webhooks.url}


@pytest.fixture(scope="session")
def local_deployment(tmp_path_factory, deployment_settings, scripted_provider, webhooks):
    with (
        LocalServer(tmp_path_factory.mktemp("local"), deployment_settings) as server,
        closing(LocalDeployment(server, scripted_provider, webhooks)) as deployment,
    ):
        yield deployment


@pytest.fixture(scope="session")
def aws_deployment(deployment_settings, scripted_provider, webhooks):
    from tests.support.stack import running_stack

    with (
        running_stack(deployment_settings) as stack,
        closing(AwsDeployment(stack, scripted_provider, webhooks)) as deployment,
    ):
        yield deployment


@pytest.fixture(scope="session", params=["local", pytest.param("aws", marks=pytest.mark.aws)])
def deployment(request):
    return request.getfixturevalue(f"{request.param}_deployment")


@pytest.fixture
def own_server(tmp_path_factory, deployment_settings, provider, webhooks):
    """Starts a local deployment that is this test's alone, with some settings changed."""
    with ExitStack() as running:

        def start(**settings):
            server = LocalServer(tmp_path_factory.mktemp("own"), deployment_settings | settings)
            deployment = LocalDeployment(running.enter_context(server), provider, webhooks)
            return running.enter_context(closing(deployment))

        yield start


@pytest.fixture
def provider(scripted_provider):
    scripted_provider.reset()
    yield scripted_provider
    scripted_provider.reset()
