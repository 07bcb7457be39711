"""Calls to AWS, off the event loop. botocore alone is used, since boto3 only adds to a cold start."""

import asyncio
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from botocore.session import Session

from vouchflow.base.errors import UnavailableError

_CALLS_AT_ONCE = 16

# The SDK's own read timeout of 60 s would outlast API Gateway's 30 s.
_CONFIG = Config(
    connect_timeout=2,
    read_timeout=5,
    retries={"mode": "standard", "total_max_attempts": 6},
    max_pool_connections=_CALLS_AT_ONCE,
    tcp_keepalive=True,
)
_S3_CONFIG = Config(
    read_timeout=20,
    signature_version="s3v4",
    # Presigned URLs then have one regional origin, which the console's security policy can name.
    s3={"addressing_style": "virtual", "us_east_1_regional_endpoint": "regional"},
    request_checksum_calculation="when_required",
)


class AwsError(UnavailableError):
    """A call that AWS refused or did not answer. `reason` is its error code, and `reply` all that it said."""

    def __init__(self, call: str, reason: str, reply: Any = None) -> None:
        super().__init__(f"A call to AWS failed: {call} gave {reason}.")
        self.reason = reason
        self.reply = reply or {}


class Clients:
    """One client for each service, made when it is first needed."""

    def __init__(self) -> None:
        self._session = Session()
        self._clients: dict[str, Any] = {}
        self._creating = threading.Lock()
        self._threads = ThreadPoolExecutor(_CALLS_AT_ONCE, thread_name_prefix="aws")

    def client(self, service: str) -> Any:
        # A client may be shared between threads, but a session may not.
        with self._creating:
            if service not in self._clients:
                config = _CONFIG.merge(_S3_CONFIG) if service == "s3" else _CONFIG
                self._clients[service] = self._session.create_client(service, config=config)
            return self._clients[service]

    async def call(self, service: str, operation: str, **parameters: Any) -> dict[str, Any]:
        call = partial(self.call_now, service, operation, **parameters)
        return await asyncio.get_running_loop().run_in_executor(self._threads, call)

    def call_now(self, service: str, operation: str, **parameters: Any) -> dict[str, Any]:
        """Raises `AwsError` once the SDK's retries are spent. A streamed `Body` comes back as bytes."""
        try:
            reply: dict[str, Any] = getattr(self.client(service), operation)(**parameters)
            if "Body" in reply:
                reply["Body"] = reply["Body"].read()
        except ClientError as error:
            raise AwsError(
                f"{service} {operation}", error.response["Error"].get("Code", ""), error.response
            ) from error
        except BotoCoreError as error:
            raise AwsError(f"{service} {operation}", type(error).__name__) from error
        return reply


@contextmanager
def ignoring(*reasons: str) -> Iterator[None]:
    """For the refusals which mean that the work is already done."""
    try:
        yield
    except AwsError as error:
        if error.reason not in reasons:
            raise
