"""The tests' own AWS clients stay on loopback. These only look at clients, and send nothing."""

import os
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import pytest

from tests.support.emulator import Emulator

SERVICES = ["lambda", "events", "iam", "logs"]


@pytest.fixture
def unstarted(tmp_path):
    """In the shell of someone who has an AWS account."""
    theirs = {
        "AWS_PROFILE": "production",
        "AWS_ACCESS_KEY_ID": "theirs",
        "AWS_SECRET_ACCESS_KEY": "theirs",
        "AWS_DEFAULT_REGION": "eu-west-1",
        "AWS_ENDPOINT_URL_LAMBDA": "http://127.0.0.1:1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    with patch.dict(os.environ, theirs):
        yield Emulator(tmp_path)


def aim_of(client):
    return client.meta.endpoint_url, client._get_credentials().access_key


def test_clients_made_by_many_threads_at_once_aim_at_the_emulator(unstarted):
    with ThreadPoolExecutor(8) as threads:
        clients = list(threads.map(unstarted.client, SERVICES * 2))

    assert set(map(aim_of, clients)) == {(f"http://127.0.0.1:{unstarted.port}", "test")}


def test_a_client_that_the_product_makes_later_does_too(unstarted):
    client = unstarted.product_clients.client("lambda")

    assert aim_of(client) == (f"http://127.0.0.1:{unstarted.port}", "test")
