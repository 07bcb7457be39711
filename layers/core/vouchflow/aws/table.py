"""The `Table` port on one DynamoDB table. It needs no index and never scans."""

import asyncio
import logging
import random
from collections.abc import AsyncIterator, Sequence
from typing import Any

from vouchflow.aws import items
from vouchflow.aws.clients import AwsError, Clients, ignoring
from vouchflow.aws.items import Item
from vouchflow.base.errors import UnavailableError
from vouchflow.base.limits import KIB
from vouchflow.storage.ports import (
    LAST_CHARACTER,
    Add,
    Delete,
    Key,
    Put,
    Require,
    Row,
    Write,
    WriteConflictError,
)

logger = logging.getLogger(__name__)

_KEYS_PER_BATCH = 100
_MOST_TRIES = 8
_FIRST_PAUSE_SECONDS = 0.02

_CONDITION_FAILED = {"ConditionalCheckFailed", "ConditionalCheckFailedException"}
_OVERLAPPED = {"TransactionConflict", "TransactionConflictException"}
_THROTTLED_IN_TRANSACTION = {"ThrottlingError", "ProvisionedThroughputExceeded"}
_ALONE = {"Put": "put_item", "Delete": "delete_item"}


class DynamoTable:
    # Each try at writing a row is billed by the kilobyte.
    inline_bytes = 16 * KIB

    def __init__(self, clients: Clients, name: str) -> None:
        self._clients = clients
        self._name = name

    async def get(self, key: Key) -> Row | None:
        item = (await self._call("get_item", Key=items.key_item(key), ConsistentRead=True)).get("Item")
        return items.read_row(item) if item and items.is_live(item) else None

    async def peek(self, key: Key) -> Row | None:
        return await self.get(key)

    async def get_many(self, keys: Sequence[Key]) -> dict[Key, Row]:
        wanted = [items.key_item(key) for key in dict.fromkeys(keys)]
        batches = [wanted[at : at + _KEYS_PER_BATCH] for at in range(0, len(wanted), _KEYS_PER_BATCH)]
        found = await asyncio.gather(*map(self._get_batch, batches))
        rows = (items.read_row(item) for batch in found for item in batch if items.is_live(item))
        return {row.key: row for row in rows}

    async def page(
        self,
        partition: str,
        *,
        limit: int,
        prefix: str = "",
        after: str | None = None,
        descending: bool = False,
    ) -> list[Row]:
        first, last = prefix, prefix + LAST_CHARACTER
        if after is not None:
            first, last = (first, min(last, after)) if descending else (max(first, after), last)
        rows: list[Row] = []
        # The range is inclusive, so `after` itself may take one place in the reply.
        async for item in self._query(
            partition, first, last, Limit=limit + 1, ScanIndexForward=not descending
        ):
            if item["sk"]["S"] != after:
                rows.append(items.read_row(item))
            if len(rows) == limit:
                break
        return rows

    async def write(self, writes: Sequence[Write]) -> None:
        changes = [write for write in writes if not isinstance(write, Add)]
        if changes:
            await self._apply(changes)
        await asyncio.gather(*(self._add_statistic(write) for write in writes if isinstance(write, Add)))

    async def add(self, add: Add) -> dict[str, int]:
        if not add.amounts:
            return {}
        while True:
            with ignoring(*_CONDITION_FAILED):
                reply = await self._call("update_item", **items.addition(add), ReturnValues="UPDATED_NEW")
                return items.read_counters(reply["Attributes"])
            with ignoring(*_CONDITION_FAILED):
                await self._call("delete_item", **items.removal_if_expired(add.key))

    async def counters(self, partition: str, *, start: str = "") -> dict[str, dict[str, int]]:
        found = self._query(partition, start, LAST_CHARACTER)
        return {item["sk"]["S"]: items.read_counters(item) async for item in found}

    async def _call(self, operation: str, **parameters: Any) -> Item:
        return await self._clients.call("dynamodb", operation, TableName=self._name, **parameters)

    async def _get_batch(self, keys: list[Item]) -> list[Item]:
        found: list[Item] = []
        fruitless_tries = 0
        while fruitless_tries < _MOST_TRIES:
            request = {self._name: {"Keys": keys, "ConsistentRead": True}}
            reply = await self._clients.call("dynamodb", "batch_get_item", RequestItems=request)
            found += reply["Responses"].get(self._name, [])
            left = reply.get("UnprocessedKeys", {}).get(self._name, {}).get("Keys")
            if not left:
                return found
            fruitless_tries = fruitless_tries + 1 if len(left) == len(keys) else 0
            keys = left
            await _pause(fruitless_tries)
        raise AwsError("dynamodb batch_get_item", "UnprocessedKeys")

    async def _query(self, partition: str, first: str, last: str, **options: Any) -> AsyncIterator[Item]:
        """The live items whose sort keys lie from `first` to `last`, across DynamoDB's pages of 1 MB."""
        if not last or first > last:
            return
        values = {":pk": {"S": partition}, ":last": {"S": last}}
        # DynamoDB refuses an empty string as a key's bound.
        if first:
            values[":first"] = {"S": first}
        while True:
            reply = await self._call(
                "query",
                KeyConditionExpression=f"pk = :pk AND sk {'BETWEEN :first AND' if first else '<='} :last",
                ExpressionAttributeValues=values,
                ConsistentRead=True,
                **options,
            )
            for item in filter(items.is_live, reply["Items"]):
                yield item
            if "LastEvaluatedKey" not in reply:
                return
            options["ExclusiveStartKey"] = reply["LastEvaluatedKey"]

    async def _apply(self, changes: list[Put | Delete | Require]) -> None:
        """The SDK repeats neither a write that overlapped a transaction nor a throttled transaction."""
        for tries in range(1, _MOST_TRIES + 1):
            try:
                await self._send([items.action(change) for change in changes])
                return
            except AwsError as error:
                reasons = {error.reason, *(why["Code"] for why in error.reply.get("CancellationReasons", ()))}
                if reasons & _CONDITION_FAILED or (reasons & _OVERLAPPED and tries == _MOST_TRIES):
                    raise WriteConflictError from None
                if tries == _MOST_TRIES or not reasons & (_OVERLAPPED | _THROTTLED_IN_TRANSACTION):
                    raise
            await _pause(tries)

    async def _send(self, actions: list[tuple[str, Item]]) -> None:
        kind, parameters = actions[0]
        # A transaction costs twice as much.
        if len(actions) == 1 and kind in _ALONE:
            await self._call(_ALONE[kind], **parameters)
        else:
            transaction = [{kind: {"TableName": self._name, **parameters}} for kind, parameters in actions]
            await self._clients.call("dynamodb", "transact_write_items", TransactItems=transaction)

    async def _add_statistic(self, add: Add) -> None:
        try:
            await self.add(add)
        except UnavailableError:
            # The write itself is stored, so its caller must not be told that it failed.
            logger.warning("A statistic was lost", exc_info=True)


async def _pause(tries: int) -> None:
    await asyncio.sleep(random.uniform(0, _FIRST_PAUSE_SECONDS * 2**tries))
