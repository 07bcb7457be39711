"""The stated limits. They are the same locally and on AWS, and sizes count bytes of UTF-8."""

from vouchflow.base.errors import LimitError

KIB = 1024
MIB = 1024 * KIB

DOCUMENT_BYTES = 1 * MIB
DOCUMENT_DEPTH = 64
RENDERED_DEPTH = 128
SCHEMA_BYTES = 64 * KIB
CALL_BYTES = 4 * MIB
ALL_ELEMENTS_BYTES = 32 * MIB
EXECUTION_OUTPUT_BYTES = 32 * MIB
SOURCE_FILES_BYTES = 32 * MIB
REPLY_BYTES = 4 * MIB
FILE_BYTES = 20 * MIB

STEPS = 50
PARALLELISM = 40
ELEMENTS_PER_STEP = 200
ELEMENTS_PER_EXECUTION = 500
REPAIRS = 3
STEP_TIMEOUT_MS = 14 * 60 * 1000


def describe_size(size: int) -> str:
    return f"{size / MIB:g} MiB" if size >= MIB else f"{size / KIB:g} KiB"


def check_size(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise LimitError(f"{what} is over the limit of {describe_size(limit)}.")
