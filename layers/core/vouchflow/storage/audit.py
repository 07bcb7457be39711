"""The audit trail. It is append-only: nothing here, or anywhere, changes or removes an event."""

import time

from vouchflow.base.ids import new_id
from vouchflow.base.jsondata import JsonObject
from vouchflow.base.redaction import redact_json
from vouchflow.storage.ports import Key, Put
from vouchflow.storage.records import Record

PARTITION = "audit"
SYSTEM = "system"
"""The actor of what nobody asked for, such as an approval expiring."""


class AuditRecord(Record, kw_only=True):
    id: str
    at: float
    actor: str
    action: str
    target: str | None = None
    request_id: str
    details: JsonObject


def recording(actor: str, action: str, target: str | None, request_id: str, details: JsonObject) -> Put:
    """The write that records an event. Make it together with the change that it tells of."""
    event = AuditRecord(
        id=new_id("aud"),
        at=time.time(),
        actor=actor,
        action=action,
        target=target,
        request_id=request_id,
        details=redact_json(details),
    )
    return Put(Key(PARTITION, event.id), event.encode())
