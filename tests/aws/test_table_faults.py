"""What real DynamoDB does and the emulator never would: short pages, leftovers, throttles and collisions."""

import json
import math
import time

import pytest

from tests.aws.faults import Fault, answer, cancellation, operation, refusal
from tests.support.emulator import running_emulator
from vouchflow.base.errors import UnavailableError
from vouchflow.storage.ports import ABSENT, Add, Key, Put, Require, WriteConflictError

pytestmark = pytest.mark.aws

A, B = Key("rows", "a"), Key("rows", "b")
COUNTER = Key("counts", "a")
THROTTLED = refusal("ThrottlingException")


@pytest.fixture(scope="module")
def emulator():
    with running_emulator(proxied=True) as emulator:
        yield emulator


@pytest.fixture
def table(emulator):
    return emulator.new_table()


async def fill(table, count):
    keys = [Key("rows", f"{number:03}") for number in range(count)]
    await table.write([Put(key, b"{}") for key in keys])
    return keys


async def test_a_lone_write_is_no_transaction_and_every_read_is_consistent(table, intercept):
    requests = intercept(Fault("")).seen

    await table.write([Put(A, b"1"), Add(COUNTER, {"n": 1})])
    await table.write([Require(A), Put(B, b"1")])
    (
        await table.get(A),
        await table.get_many([A]),
        await table.page("rows", limit=1),
        await table.counters("counts"),
    )

    assert (
        " ".join(map(operation, requests))
        == "PutItem UpdateItem TransactWriteItems GetItem BatchGetItem Query Query"
    )
    assert all(b'"ConsistentRead": true' in request.body for request in requests[3:])


async def test_reads_go_on_past_short_and_empty_pages(table, intercept):
    keys = await fill(table, 10)
    await table.write([Put(key, b"{}", expires_at=int(time.time()) - 1) for key in keys[:4]])
    await table.write([Add(Key("counts", key.sort), {"n": 1}) for key in keys])
    intercept(
        lambda request, send: send(
            request._replace(body=json.dumps(json.loads(request.body) | {"Limit": 2}).encode())
        )
    )

    assert [row.key for row in await table.page("rows", limit=5)] == keys[4:9]
    assert len(await table.counters("counts")) == 10


@pytest.mark.parametrize("served", [3, 0])
async def test_unprocessed_keys_are_asked_for_again(table, intercept, served):
    def serve_a_few(request, send):
        ((name, asked),) = json.loads(request.body)["RequestItems"].items()
        found = json.loads(send(request).body)["Responses"][name]
        left = [{"pk": item["pk"], "sk": item["sk"]} for item in found[served:]]
        unprocessed = {name: asked | {"Keys": left}} if left else {}
        return answer({"Responses": {name: found[:served]}, "UnprocessedKeys": unprocessed})

    keys = await fill(table, 40)
    intercept(serve_a_few)

    if served:
        assert (await table.get_many(keys)).keys() == set(keys)
    else:
        with pytest.raises(UnavailableError, match="UnprocessedKeys"):
            await table.get_many(keys)


@pytest.mark.parametrize(
    ("keys", "reply"),
    [
        ([A], THROTTLED),
        ([A], refusal("ProvisionedThroughputExceededException")),
        ([A], refusal("TransactionConflictException")),
        ([A, B], cancellation("None", "ThrottlingError")),
        ([A, B], cancellation("TransactionConflict", "None")),
    ],
)
async def test_a_write_outlasts_throttles_and_collisions(table, intercept, keys, reply):
    fault = intercept(Fault("PutItem|TransactWriteItems", reply, times=2))

    await table.write([Put(key, b"1", expect=ABSENT) for key in keys])

    assert len(fault.seen) == 3
    assert (await table.get_many(keys)).keys() == set(keys)


@pytest.mark.parametrize(
    ("reply", "error", "requests"),
    [
        (cancellation("TransactionConflict", "ConditionalCheckFailed"), WriteConflictError, 1),
        (cancellation("TransactionConflict", "None"), WriteConflictError, 8),
        (cancellation("ThrottlingError", "None"), UnavailableError, 8),
        (cancellation("ValidationError", "None"), UnavailableError, 1),
        (refusal("AccessDeniedException"), UnavailableError, 1),
    ],
)
async def test_a_lasting_refusal_becomes_the_ports_error(table, intercept, reply, error, requests):
    fault = intercept(Fault("TransactWriteItems", reply, times=math.inf))

    with pytest.raises(error):
        await table.write([Put(A, b"1"), Put(B, b"1")])

    assert len(fault.seen) == requests


@pytest.mark.parametrize("keys", [[A], [A, B]], ids=["alone", "transaction"])
async def test_a_write_whose_answer_was_lost_is_no_conflict(table, intercept, keys):
    fault = intercept(Fault("PutItem|TransactWriteItems", refusal("InternalServerError", 500), applied=True))

    await table.write([Put(key, b"1", expect=ABSENT) for key in keys])

    assert len(fault.seen) == 2


async def test_a_lost_statistic_does_not_fail_its_write(table, intercept):
    intercept(Fault("UpdateItem", refusal("AccessDeniedException")))

    await table.write([Put(A, b"1"), Add(COUNTER, {"n": 1})])

    assert (await table.get(A)).body == b"1"
    assert await table.counters("counts") == {}


async def test_counters_that_expired_but_linger_start_again(table):
    await table.add(Add(COUNTER, {"n": 7}, expires_at=int(time.time()) - 1))

    assert await table.add(Add(COUNTER, {"n": 1})) == {"n": 1}
