"""How rows, counters and conditional writes are spelled in DynamoDB."""

import time
from typing import Any, TypeAlias

from vouchflow.storage.ports import ABSENT, Add, Delete, Key, Put, Require, Row, new_version

Item: TypeAlias = dict[str, Any]

# Keeps a counter's name apart from the item's own attributes.
_COUNTER = "+"

_LIVE = "(attribute_not_exists(expiresAt) OR expiresAt > :now)"


def number(value: float) -> Item:
    return {"N": str(value)}


def key_item(key: Key) -> Item:
    return {"pk": {"S": key.partition}, "sk": {"S": key.sort}}


def is_live(item: Item) -> bool:
    """DynamoDB removes an expired item only days later, and serves it until then."""
    return "expiresAt" not in item or int(item["expiresAt"]["N"]) > time.time()


def read_row(item: Item) -> Row:
    return Row(Key(item["pk"]["S"], item["sk"]["S"]), item["body"]["B"], int(item["version"]["N"]))


def read_counters(item: Item) -> dict[str, int]:
    return {name[1:]: int(value["N"]) for name, value in item.items() if name.startswith(_COUNTER)}


def action(write: Put | Delete | Require) -> tuple[str, Item]:
    """A write's name in a transaction, and its parameters there or alone."""
    if isinstance(write, Require):
        return "ConditionCheck", {"Key": key_item(write.key), **_where(f"attribute_exists(pk) AND {_LIVE}")}
    if isinstance(write, Delete):
        return "Delete", {"Key": key_item(write.key), **_expecting(write.expect)}
    version = new_version()
    item = {**key_item(write.key), "body": {"B": write.body}, "version": number(version)}
    if write.expires_at is not None:
        item["expiresAt"] = number(write.expires_at)
    return "Put", {"Item": item, **_expecting(write.expect, own=version)}


def addition(add: Add) -> Item:
    """The update that adds to counters, unless they have expired."""
    update = _where(_LIVE, **{f"n{index}": amount for index, amount in enumerate(add.amounts.values())})
    expression = "ADD " + ",".join(f"#n{index} :n{index}" for index in range(len(add.amounts)))
    if add.expires_at is not None:
        expression += " SET expiresAt = if_not_exists(expiresAt, :expiresAt)"
        update["ExpressionAttributeValues"][":expiresAt"] = number(add.expires_at)
    names = {f"#n{index}": _COUNTER + name for index, name in enumerate(add.amounts)}
    return {
        "Key": key_item(add.key),
        "UpdateExpression": expression,
        "ExpressionAttributeNames": names,
        **update,
    }


def removal_if_expired(key: Key) -> Item:
    return {"Key": key_item(key), **_where("expiresAt <= :now")}


def _expecting(expect: int | None, own: int | None = None) -> Item:
    if expect is None:
        return {}
    if expect == ABSENT:
        condition, values = "attribute_not_exists(pk) OR expiresAt <= :now", {}
    else:
        condition, values = f"(version = :expect AND {_LIVE})", {"expect": expect}
    if own is None:
        return _where(condition, **values)
    # The SDK repeats a request whose answer was lost. Meeting its own version, the repeat must succeed.
    return _where(f"{condition} OR version = :own", own=own, **values)


def _where(condition: str, **numbers: float) -> Item:
    values = {f":{name}": number(value) for name, value in {"now": int(time.time()), **numbers}.items()}
    return {"ConditionExpression": condition, "ExpressionAttributeValues": values}
