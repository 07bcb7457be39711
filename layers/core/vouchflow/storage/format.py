"""The version of the stored format, and the migrations from each version to the next."""

from collections.abc import Awaitable, Callable, Sequence

from vouchflow.base.errors import UnavailableError
from vouchflow.storage.ports import Key, Put, Table
from vouchflow.storage.records import Record, retry_on_conflict, version_of

MIGRATIONS: Sequence[Callable[[Table], Awaitable[None]]] = ()
"""The first takes format 1 to format 2. Each must be safe to repeat, as a crash may cut it short."""

FORMAT = 1 + len(MIGRATIONS)

_KEY = Key("store", "format")


class _Stamp(Record):
    format: int


async def migrate(table: Table) -> int:
    """Stamp a new store, or bring an older one up to date. Gives the format that it now has."""

    async def attempt() -> int:
        row = await table.get(_KEY)
        found = _Stamp.decode(row).format if row else None
        if found == FORMAT:
            return FORMAT
        if found is not None:
            _refuse_newer(found)
            for migration in MIGRATIONS[found - 1 :]:
                await migration(table)
        await table.write([Put(_KEY, _Stamp(format=FORMAT).encode(), expect=version_of(row))])
        return FORMAT

    return await retry_on_conflict(attempt)


async def check_format(table: Table) -> None:
    row = await table.get(_KEY)
    found = _Stamp.decode(row).format if row else 0
    _refuse_newer(found)
    if found < FORMAT:
        raise UnavailableError(
            "The store is not migrated. Run `vouchflow migrate`.", code="store_not_migrated"
        )


def _refuse_newer(found: int) -> None:
    if found > FORMAT:
        raise UnavailableError(
            f"The store has format {found}, from a newer release of Vouchflow; this one reads up to {FORMAT}. "
            "Upgrade to open it.",
            code="store_too_new",
        )
