"""A batch's rows: reading them into the journal, without mixing them up with an earlier run's."""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from vouchflow.base.errors import ConflictError, InvalidError, LimitError
from vouchflow.base.jsondata import JsonObject
from vouchflow.base.model import Failure
from vouchflow.cli import terminal
from vouchflow.cli.batch.journal import Entry, Journal, Result
from vouchflow.cli.inputs.fields import Fields
from vouchflow.cli.inputs.json_rows import JsonRows
from vouchflow.cli.inputs.lines import JSON_LINES
from vouchflow.cli.inputs.sheets import Sheet
from vouchflow.cli.inputs.uploads import content_digest, with_paths

START_OVER = "Choose another --out, or add --restart to discard the earlier results and run every row."

_MENDABLE = ("pending", "invalid", "failed", "cancelled", "interrupted")
_ENTRIES_PER_WRITE = 64


class Rows:
    def __init__(self, path: Path, fields: Fields, shared: JsonObject) -> None:
        self.path = path
        self._fields = fields
        is_json = path.suffix.lower() in (*JSON_LINES, ".json")
        self._sheet = None if is_json else Sheet(path, fields, shared)
        self._rows = self._sheet or JsonRows(path, fields)
        # Someone whose spreadsheet writes semicolons needs them in the results too.
        self.separator = ";" if self._sheet and self._sheet.separator == ";" else ","

    def note_layout(self) -> None:
        if self._sheet and self._sheet.header_line > 1:
            terminal.note((f"The header is on line {self._sheet.header_line}; the rows follow it.", "dim"))
        if columns := ", ".join(self._rows.carried):
            terminal.note((f"No input of the workflow, so only copied to the results: {columns}.", "yellow"))

    def with_paths(self, values: JsonObject) -> JsonObject:
        # A sheet may come from a stranger, who must not get to send any file on this machine to a model.
        return with_paths(values, self._fields, self.path.parent, confined=True)

    async def check_against(self, journal: Journal) -> None:
        """Rows may be added at the end, and mended if they did not succeed. Other changes are refused."""
        read = self._entries()
        async for earlier in journal.entries():
            now = next(read, None)
            if earlier.result.status not in _MENDABLE and (now is None or now.digest != earlier.digest):
                raise ConflictError(
                    f"{self.path} has changed: the row that was on line {earlier.result.line} has run, "
                    f"and is now different, moved or gone. {START_OVER}",
                    code="batch_changed",
                )

    async def load_into(self, journal: Journal) -> None:
        """From here on the batch reads only the journal, so an edit of the file cannot disturb it."""
        changed: list[Entry] = []
        total = 0
        for total, entry in enumerate(self._entries(), 1):
            earlier = await journal.entry(total - 1)
            if earlier and earlier.digest == entry.digest and earlier.result.status != "invalid":
                place = entry.result.model_dump(include={"line", "input", "other_columns"}, by_alias=False)
                entry = replace(earlier, result=earlier.result.model_copy(update=place))
            if entry != earlier:
                changed.append(entry)
            if len(changed) == _ENTRIES_PER_WRITE:
                await journal.save(changed)
                changed = []
        if not total:
            raise InvalidError(f"{self.path} has no rows.")
        await journal.save(changed)
        await journal.drop_from(total)

    def _entries(self) -> Iterator[Entry]:
        for position, row in enumerate(self._rows):
            result = Result(line=row.line, input=row.values, other_columns=row.carried)
            digest, fault = "", row.fault
            if fault is None:
                try:
                    digest = content_digest(self.with_paths(row.values))
                except (InvalidError, LimitError) as error:
                    fault = error.message
            if fault:
                result.status, result.error = "invalid", Failure(code="invalid_row", message=fault)
            yield Entry(position=position, digest=digest, result=result)
