"""Steps in between the product and the emulator, to answer as AWS sometimes does."""

import json
import re

from tests.support.forwarder import Reply


def operation(request):
    return request.headers.get("x-amz-target", "").partition(".")[2]


def is_dynamodb(request):
    return request.headers.get("x-amz-target", "").startswith("DynamoDB")


def answer(body, status=200):
    return Reply(status, [("content-type", "application/x-amz-json-1.0")], json.dumps(body).encode())


def refusal(code, status=400, **fields):
    return answer({"__type": code, "message": "Refused for the test.", **fields}, status)


def cancellation(*reasons):
    return refusal("TransactionCanceledException", CancellationReasons=[{"Code": code} for code in reasons])


class Fault:
    """Gives `reply` to the first `times` requests whose operation and body match, and notes all that do.

    With `applied`, the emulator carries the request out first, as when only its answer is lost.
    """

    def __init__(self, pattern, reply=None, times=1, applied=False):
        self.pattern, self.reply, self.times, self.applied = pattern, reply, times, applied
        self.seen = []

    def __call__(self, request, send):
        if not re.match(self.pattern, f"{operation(request)} {request.body.decode(errors='replace')}"):
            return send(request)
        self.seen.append(request)
        if self.reply is None or len(self.seen) > self.times:
            return send(request)
        if self.applied:
            send(request)
        return self.reply
