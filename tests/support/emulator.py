"""ministack, an AWS emulator, on a free loopback port with IAM enforced."""

import os
import signal
import socket
import subprocess
import tempfile
import threading
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

import boto3
import pytest
from botocore.config import Config

from scripts.aws_tools import ROOT, tool
from tests.support.forwarder import forwarding
from tests.support.waiting import until
from vouchflow.aws.blobs import S3Blobs
from vouchflow.aws.clients import Clients
from vouchflow.aws.table import DynamoTable
from vouchflow.base.ids import new_id

REGION = "us-east-1"

_AIMING = threading.Lock()


def dummy_aws(endpoint):
    """Variables under which an AWS client can reach nothing but `endpoint`."""
    return {
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_DEFAULT_REGION": REGION,
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_DISABLE_HOST_PREFIX_INJECTION": "true",
        "NO_PROXY": "127.0.0.1,localhost",
    }


@contextmanager
def _aiming_at(endpoint):
    """For making clients, which read the environment that all threads share.

    The developer's own AWS variables are never put back: a client made then would reach their account.
    """
    dummies = {name: value for name, value in dummy_aws(endpoint).items() if name.startswith("AWS_")}
    with _AIMING, pytest.MonkeyPatch.context() as meanwhile:
        os.environ.update(dummies)
        for name in os.environ.keys() - dummies.keys():
            if name.startswith("AWS_"):
                del os.environ[name]
        meanwhile.setenv("no_proxy", "*")
        yield


def _read_unless_gone(path):
    with suppress(FileNotFoundError, ProcessLookupError):
        return path.read_text()
    return ""


class Emulator:
    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.folder = folder
        self.url = f"http://127.0.0.1:{self.port}"
        self.environment = dummy_aws(self.url)
        self.proxy = None
        """If asked for, the forwarder through which the functions call AWS."""
        self._clients = {}

    def client(self, service):
        if service not in self._clients:
            config = Config(read_timeout=300, retries={"total_max_attempts": 1})
            with _aiming_at(self.url):
                self._clients[service] = boto3.Session().client(service, config=config)
        return self._clients[service]

    def new_table(self):
        """The product's `Table`, on an empty table."""
        name = new_id("table")
        self.client("dynamodb").create_table(
            TableName=name,
            BillingMode="PAY_PER_REQUEST",
            AttributeDefinitions=[{"AttributeName": key, "AttributeType": "S"} for key in ("pk", "sk")],
            KeySchema=[
                {"AttributeName": "pk", "KeyType": "HASH"},
                {"AttributeName": "sk", "KeyType": "RANGE"},
            ],
        )
        return DynamoTable(self.product_clients, name)

    def new_blobs(self):
        name = new_id("bucket").replace("_", "-")
        self.client("s3").create_bucket(Bucket=name)
        return S3Blobs(self.product_clients, name)

    @cached_property
    def product_clients(self):
        """Like a function's, so they go through the proxy if there is one."""
        with _aiming_at(self.proxy.url if self.proxy else self.url):
            clients = Clients()
            for service in ("cloudformation", "dynamodb", "s3", "scheduler", "secretsmanager"):
                clients.client(service)
        return clients

    def workers(self):
        """The processes in which the functions run."""
        lists = Path(f"/proc/{self.pid}/task").glob("*/children")
        return [int(pid) for children in lists for pid in _read_unless_gone(children).split()]

    def is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


@contextmanager
def running_emulator(*, proxied=False, lambda_concurrency=0):
    """A `lambda_concurrency` of 0 is unlimited."""
    with tempfile.TemporaryDirectory(prefix="vouchflow-aws-", ignore_cleanup_errors=True) as folder:
        emulator = Emulator(Path(folder))
        with forwarding(emulator.port) as proxy, (emulator.folder / "emulator.log").open("w") as log:
            emulator.proxy = proxy if proxied else None
            # The functions inherit this environment, so it holds nothing of the developer's.
            environment = (dummy_aws(proxy.url) if proxied else emulator.environment) | {
                "PATH": os.defpath,
                "HOME": folder,
                "TMPDIR": folder,
                "BIND_HOST": "127.0.0.1",
                "GATEWAY_PORT": str(emulator.port),
                "SFTP_ENABLED": "0",
                "IOT_MTLS_ENABLED": "0",
                "AUTH": "true",
                "LAMBDA_ACCOUNT_CONCURRENCY": str(lambda_concurrency),
            }
            process = subprocess.Popen(
                [tool("emulator") / "python", ROOT / "scripts" / "aws_emulator.py"],
                env=environment,
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
            emulator.pid = process.pid
            try:
                until(lambda: emulator.is_listening() or process.poll() is not None, "the emulator")
                if process.poll() is not None:
                    raise RuntimeError(f"The emulator did not start:\n{Path(log.name).read_text()}")
                yield emulator
            finally:
                # The group holds the functions' workers too.
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
