import pytest

from tests.support.client import ENDED


@pytest.fixture
def user(deployment, provider):
    """A user of this test's own. What they leave running is cancelled, so that it holds no slot."""
    client = deployment.new_user()
    yield client
    for execution in client.every("/executions"):
        if execution["status"] not in ENDED:
            client.post(f"/executions/{execution['id']}/cancel")
    client.close()
