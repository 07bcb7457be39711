"""What the fakes of all vendors share: a key, an account that can run out of money, and routes."""

import re

from tests.fakes.server import FakeServer, Reply


class FakeVendor(FakeServer):
    """A subclass gives `type`, `environment`, `routes` and its vendor's error replies."""

    key = "planted-key-7f3a91c2"
    """It has no well-known shape, so only knowing it as a secret keeps it out of messages."""

    def __init__(self):
        super().__init__()
        self.has_credit = True

    def key_in(self, request):
        return request.bearer

    async def answer(self, request):
        if self.key_in(request) != self.key:
            return self.bad_key(self.key_in(request))
        # Every vendor here bills POSTs only.
        if request.method == "POST" and not self.has_credit:
            return self.out_of_money()
        for pattern, serve in self.routes.items():
            if found := re.fullmatch(pattern, f"{request.method} {request.path}"):
                reply = serve(request, *found.groups())
                return reply if isinstance(reply, Reply) else Reply(reply)
        return self.error(404, "Not Found")


def vector(text, dimensions=4):
    """An embedding that tells which text it is for: it starts with the text's length."""
    return [float(len(text)), *[0.25] * (dimensions - 1)]
