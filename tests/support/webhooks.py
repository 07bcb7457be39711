"""A webhook receiver on loopback."""

import uuid
from dataclasses import dataclass, field

from tests.fakes.server import FakeServer, Reply
from tests.support.waiting import until


@dataclass
class Inbox:
    url: str
    statuses: list[int]
    requests: list = field(default_factory=list)

    def wait_for(self, count=1):
        until(lambda: len(self.requests) >= count, f"{count} webhook deliveries")
        return self.requests


class WebhookReceiver(FakeServer):
    def __init__(self):
        super().__init__()
        self._inboxes = {}

    def inbox(self, *statuses):
        """A URL of its own, which answers with these statuses and then with 200."""
        path = f"/{uuid.uuid4().hex}"
        self._inboxes[path] = Inbox(self.url + path, list(statuses))
        return self._inboxes[path]

    async def answer(self, request):
        inbox = self._inboxes[request.path]
        inbox.requests.append(request)
        return Reply({}, inbox.statuses.pop(0) if inbox.statuses else 200)
