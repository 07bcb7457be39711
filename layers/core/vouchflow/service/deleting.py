from collections.abc import Iterable

from vouchflow.storage.ports import Delete, Row, Write


def while_unchanged(row: Row, deletions: Iterable[Write]) -> list[Write]:
    """Delete a record only as it was read, so that of two requests just one succeeds and is audited."""
    return [Delete(row.key, expect=row.version), *(each for each in deletions if each.key != row.key)]
