from vouchflow.storage.agenda import Agenda
from vouchflow.storage.bodies import Bodies
from vouchflow.storage.executions import Executions
from vouchflow.storage.ports import Blobs, Table
from vouchflow.storage.tokens import Tokens
from vouchflow.storage.uploads import Uploads
from vouchflow.storage.workflows import Workflows


class Store:
    """The two storage ports, and the repositories over them."""

    def __init__(self, table: Table, blobs: Blobs) -> None:
        self.table = table
        self.blobs = blobs
        self.bodies = Bodies(blobs, table.inline_bytes)
        self.workflows = Workflows(table, self.bodies)
        self.executions = Executions(table)
        self.tokens = Tokens(table)
        self.uploads = Uploads(table, blobs)
        self.expiring_approvals = Agenda(table, "approvals")
        self.unsent_webhooks = Agenda(table, "webhooks")
        self.unclosed_executions = Agenda(table, "closing")
        self.unset_timers = Agenda(table, "timers")
        self.deleted_workflows = Agenda(table, "purge")
