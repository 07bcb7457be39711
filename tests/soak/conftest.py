from contextlib import closing

import pytest

from tests.soak import capped
from tests.soak.records import Records, logged_errors
from tests.soak.sizes import IS_FULL, report, sized
from tests.support.client import ENDED, data
from tests.support.deployments import LocalDeployment
from tests.support.local_server import LocalServer
from vouchflow.base.limits import KIB, MIB

MEMORY_MIB = 1024
CPU_SECONDS = sized(30, 60)
DYNAMODB_ITEM_BYTES = 400 * KIB
LAMBDA_REPLY_BYTES = 6 * MIB


@pytest.fixture(scope="session")
def capped_deployment(tmp_path_factory, deployment_settings, scripted_provider, webhooks):
    settings = deployment_settings | {
        "ENABLE_MOCK_PROVIDERS": "true",
        "PROVIDER_ROUTING": "llm.generate=openai;llm.extract=openai;web.search=tavily",
        "PROVIDER_MAX_ATTEMPTS": "1",
        "LOG_LEVEL": "WARNING",
    }
    with (
        LocalServer(tmp_path_factory.mktemp("capped"), settings) as server,
        closing(LocalDeployment(server, scripted_provider, webhooks)) as deployment,
    ):
        yield deployment


@pytest.fixture
def user(request, capped_deployment, provider):
    """A new user of a server whose memory and CPU time are capped. All that they store must read back."""
    server = capped_deployment.host
    if server.process.poll() is not None:
        server.start()
    pid, earlier_errors = server.process.pid, logged_errors(capped_deployment)
    capped.cap_memory_and_time(pid, MEMORY_MIB, CPU_SECONDS)
    seconds = capped.cpu_seconds(pid)
    user = capped_deployment.new_user()

    yield user

    if IS_FULL:
        used = round(capped.cpu_seconds(pid) - seconds, 2)
        report(request.node.name, CPU_seconds=used, peak_MiB=capped.peak_mib(pid))
    capped.cap_memory_and_time(pid, MEMORY_MIB, CPU_SECONDS)
    _read_back(user, capped_deployment.admin)
    assert logged_errors(capped_deployment) == earlier_errors
    records = Records.of_home(server.home)
    records.assert_consistent()
    owned = [
        row
        for state in records.states()
        if state.owner == user.name
        for row in records.under(f"execution:{state.id}")
    ]
    assert [row.key for row in owned if len(row.body) > DYNAMODB_ITEM_BYTES] == []


def _read_back(user, admin):
    def read(client, path):
        response = client.get(path)
        assert len(response.content) < LAMBDA_REPLY_BYTES, path
        return data(response)

    for path in (
        "/workflows",
        "/schedules",
        "/executions",
        "/metrics",
        "/audit-events",
        "/tokens",
        "/providers",
    ):
        read(admin, path)
    user.every("/workflows")
    user.every("/schedules")
    for listed in user.every("/executions"):
        assert listed["status"] in ENDED
        for step in read(user, f"/executions/{listed['id']}")["steps"]:
            read(user, f"/executions/{listed['id']}/steps/{step['id']}")
            if step["verificationId"]:
                read(user, f"/verifications/{step['verificationId']}")
