"""Sends stored webhooks, signed as Standard Webhooks describes, and retries each for a day."""

import asyncio
import logging
import time
from datetime import UTC, datetime

from vouchflow.base.errors import InvalidError
from vouchflow.base.settings import Settings
from vouchflow.execution.engine import LeftToTheSweep
from vouchflow.execution.webhooks import Webhook
from vouchflow.providers.url_guard import UrlGuard
from vouchflow.sdk import ProviderError
from vouchflow.storage import audit
from vouchflow.storage.ports import Row, Write
from vouchflow.storage.store import Store

_log = logging.getLogger(__name__)

_RETRY_SECONDS = 24 * 3600
_PAUSES_SECONDS = (5, 30, 120, 600, 1800, 3600)
# Longer than a delivery can take, so that nobody sends a webhook that another is sending.
_CLAIM_SECONDS = 30
_AT_ONCE = 16
_WORK_SECONDS = 45
_LONGEST_URL = 2048


def check_spelling(url: str) -> None:
    """What can be told of a webhook's URL without looking its host up."""
    if len(url) > _LONGEST_URL:
        raise InvalidError(f"webhookUrl is over the limit of {_LONGEST_URL} characters.")
    if not url.isprintable():
        raise InvalidError("webhookUrl holds a line break or another invisible character.")


class Webhooks:
    def __init__(self, store: Store, settings: Settings, guard: UrlGuard) -> None:
        self._store = store
        self._agenda = store.unsent_webhooks
        self._guard = guard
        self._trusted = {origin.rstrip("/").lower() for origin in settings.webhook_trusted_origins}

    async def check_url(self, url: str) -> None:
        check_spelling(url)
        if self._is_trusted(url):
            return
        try:
            await self._guard.check(url)
        except ProviderError as error:
            raise InvalidError(f"webhookUrl cannot be used. {error.message}", code="blocked_url") from None

    async def send_due(self) -> None:
        started = time.time()
        seats = asyncio.Semaphore(_AT_ONCE)
        async with asyncio.TaskGroup() as group:
            async for message_id, row in self._agenda.due(started):
                await seats.acquire()
                if time.time() - started > _WORK_SECONDS:
                    break
                group.create_task(self._deliver(message_id, row)).add_done_callback(lambda _: seats.release())

    async def _deliver(self, message_id: str, row: Row) -> None:
        # Raised into the group, one webhook's trouble would cut off all the others in flight.
        with LeftToTheSweep("A webhook could not be sent"):
            await self._claim_and_send(message_id, row)

    async def _claim_and_send(self, message_id: str, row: Row) -> None:
        claimed_until = time.time() + _CLAIM_SECONDS
        if not await self._agenda.claim(message_id, row, claimed_until):
            return
        webhook = Webhook.decode(row)
        failure = await self._send(message_id, webhook)
        writes: list[Write] = [self._agenda.remove(message_id, claimed_until)]
        if failure and time.time() - webhook.created_at < _RETRY_SECONDS:
            _log.info(
                "A webhook was not taken", extra={"execution_id": webhook.execution_id, "cause": failure}
            )
            pause = _PAUSES_SECONDS[min(webhook.tries, len(_PAUSES_SECONDS) - 1)]
            webhook.tries += 1
            writes.append(self._agenda.add(message_id, time.time() + pause, webhook.encode()))
        elif failure:
            details = {"tries": webhook.tries + 1, "cause": failure}
            writes.append(
                audit.recording(
                    audit.SYSTEM, "webhook.abandon", webhook.execution_id, webhook.request_id, details
                )
            )
        await self._store.table.write(writes)

    async def _send(self, message_id: str, webhook: Webhook) -> str | None:
        """Gives why the receiver did not take it, if it did not."""
        from standardwebhooks import Webhook as Signer

        now = datetime.now(UTC)
        signer = Signer(await self._store.tokens.webhook_secret(webhook.owner))
        headers = {
            "content-type": "application/json",
            "webhook-id": message_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": signer.sign(message_id, now, webhook.payload),
        }
        try:
            status = await self._guard.post(
                webhook.url, headers, webhook.payload.encode(), trusted=self._is_trusted(webhook.url)
            )
        except ProviderError as error:
            return error.code
        return None if 200 <= status < 300 else f"status {status}"

    def _is_trusted(self, url: str) -> bool:
        return any(url.lower() == origin or url.lower().startswith(f"{origin}/") for origin in self._trusted)
