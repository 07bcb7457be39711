"""How a provider says that a request failed."""

import math
import time
from datetime import UTC
from typing import Literal, Self, TypeAlias, get_args

from vouchflow.base.errors import VouchflowError
from vouchflow.base.jsondata import JsonObject

ErrorCode: TypeAlias = Literal[
    "timeout",
    "rate_limited",
    "quota_exceeded",
    "auth_failed",
    "bad_request",
    "not_found",
    "provider_unavailable",
    "network_error",
    "malformed_response",
    "truncated",
    "refused",
    "blocked_url",
    "invalid_input",
    "provider_error",
]
ERROR_CODES: frozenset[str] = frozenset(get_args(ErrorCode))

_PASSING = frozenset({"timeout", "rate_limited", "provider_unavailable", "network_error"})
_MAYBE_BILLED = frozenset(
    {"timeout", "network_error", "malformed_response", "truncated", "refused", "provider_error"}
)
_BY_STATUS: dict[int, ErrorCode] = {
    401: "auth_failed",
    402: "quota_exceeded",
    403: "auth_failed",
    404: "not_found",
    408: "timeout",
    429: "rate_limited",
}


class ProviderError(VouchflowError):
    """A failed request. Its message reaches callers, unlike that of any other exception.

    `retryable` and `maybe_billed` follow from the code unless given. `retry_after` is in seconds.
    `output` is an answer that failed but can still be read. With it, a `malformed_response` can be repaired.
    """

    status = 502

    def __init__(
        self,
        code: ErrorCode,
        message: str,
        *,
        retry_after: float | None = None,
        retryable: bool | None = None,
        maybe_billed: bool | None = None,
        output: JsonObject | None = None,
    ) -> None:
        if code not in ERROR_CODES:
            raise ValueError(f"{code!r} is not one of the codes {', '.join(sorted(ERROR_CODES))}.")
        super().__init__(message, code=code)
        self.retry_after = retry_after
        self.retryable = code in _PASSING if retryable is None else retryable
        self.maybe_billed = code in _MAYBE_BILLED if maybe_billed is None else maybe_billed
        self.output = output

    @classmethod
    def from_status(cls, status: int, message: str, *, retry_after: str | None = None) -> Self:
        """The error that an HTTP status usually means. `retry_after` is the header of that name."""
        other: ErrorCode = "provider_unavailable" if status >= 500 else "bad_request"
        return cls(_BY_STATUS.get(status, other), message, retry_after=parse_retry_after(retry_after))


def parse_retry_after(header: str | None, now: float | None = None) -> float | None:
    """The seconds that a `Retry-After` header asks for, or None if it is neither a number nor a date."""
    if header is None:
        return None
    try:
        seconds = float(header)
    except ValueError:
        from email.utils import parsedate_to_datetime

        try:
            date = parsedate_to_datetime(header)
        except (ValueError, OverflowError):
            return None
        seconds = date.replace(tzinfo=date.tzinfo or UTC).timestamp() - (time.time() if now is None else now)
    return max(seconds, 0.0) if math.isfinite(seconds) else None
