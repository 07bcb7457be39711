"""Structured logs that carry request, execution and step ids, and no secrets."""

import json
import logging
import traceback
from collections.abc import Mapping
from contextvars import ContextVar
from datetime import UTC, datetime

from vouchflow.base.redaction import redact, redact_json

_ids: ContextVar[Mapping[str, object]] = ContextVar("log_ids")
_STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}


class LogContext:
    """Within a `with`, every log line carries these ids."""

    __slots__ = ("_ids", "_token")

    def __init__(self, ids: Mapping[str, object]) -> None:
        self._ids = ids

    def __enter__(self) -> None:
        self._token = _ids.set({**_ids.get({}), **self._ids})

    def __exit__(self, *_: object) -> None:
        _ids.reset(self._token)


def log_context(**ids: object) -> LogContext:
    return LogContext(ids)


def _fields(record: logging.LogRecord) -> dict[str, object]:
    return {name: value for name, value in vars(record).items() if name not in _STANDARD_FIELDS}


class RedactingFilter(logging.Filter):
    """Adds the current ids to a record, and removes secrets from its message, fields and traceback."""

    def filter(self, record: logging.LogRecord) -> bool:
        fields = {**_ids.get({}), **_fields(record)}
        if record.exc_info:
            fields["traceback"] = "".join(traceback.format_exception(*record.exc_info))
        vars(record).update(redact_json(json.loads(json.dumps(fields, default=str))))
        record.msg, record.args = redact(record.getMessage()), None
        record.exc_info = record.exc_text = None
        return True


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        line = {"time": time, "level": record.levelname, "logger": record.name, "message": record.msg}
        return json.dumps(line | _fields(record))


def configure_logging(level: str) -> None:
    """Write JSON lines to standard error: ours from `level` up, and only warnings from libraries."""
    handler = logging.StreamHandler()
    handler.addFilter(RedactingFilter())
    handler.setFormatter(_JsonLines())
    # Below a warning, HTTP libraries log URLs and bodies.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("vouchflow").setLevel(level)
