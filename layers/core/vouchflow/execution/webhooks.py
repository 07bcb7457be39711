"""A webhook is stored with the change that it announces. `service.webhooks` sends it."""

import time
from datetime import UTC, datetime

from vouchflow.base import jsondata
from vouchflow.base.ids import new_id
from vouchflow.base.jsondata import JsonObject
from vouchflow.storage.ports import Write
from vouchflow.storage.records import Record
from vouchflow.storage.state import ExecutionState
from vouchflow.storage.store import Store


class Webhook(Record):
    url: str
    owner: str
    execution_id: str
    request_id: str
    payload: str
    created_at: float
    tries: int = 0


async def announcing(
    store: Store, state: ExecutionState, event: str, details: JsonObject | None = None
) -> list[Write]:
    """The write that queues a webhook, if the execution has one. Outputs stay behind the API's tokens."""
    request = await store.executions.request(state.id) if state.has_webhook else None
    if request is None or request.webhook_url is None:
        return []
    now = time.time()
    data = {
        "executionId": state.id,
        "workflowId": state.workflow_id,
        "workflowVersion": state.workflow_version,
        "isMock": state.is_labelled_mock,
        **(details or {"status": state.status, "error": state.error, "costUsd": state.cost_usd}),
    }
    payload = jsondata.encode({"type": event, "timestamp": datetime.fromtimestamp(now, UTC), "data": data})
    webhook = Webhook(
        url=request.webhook_url,
        owner=state.owner,
        execution_id=state.id,
        request_id=state.request_id,
        payload=payload.decode(),
        created_at=now,
    )
    return [store.unsent_webhooks.add(new_id("msg"), body=webhook.encode())]
