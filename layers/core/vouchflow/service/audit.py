from msgspec.structs import asdict

from vouchflow.service import views
from vouchflow.service.access import Access
from vouchflow.service.callers import Caller
from vouchflow.service.paging import PageRequest, read_slice
from vouchflow.storage import audit
from vouchflow.storage.ports import Table


class AuditTrail:
    def __init__(self, table: Table, access: Access) -> None:
        self._table = table
        self._access = access

    async def list(self, caller: Caller, page: PageRequest) -> views.Page[views.AuditEvent]:
        await self._access.require(caller, "audit:read")
        found = await read_slice(self._table, audit.PARTITION, "aud", page)
        events = [views.AuditEvent(**asdict(audit.AuditRecord.decode(row))) for row in found.rows]
        return views.Page(items=events, next_cursor=found.next_cursor)
