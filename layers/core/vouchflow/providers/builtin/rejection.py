"""Turning a vendor's error reply into a `ProviderError`."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from vouchflow.sdk import ErrorCode, ProviderError, parse_retry_after

_LONGEST_DETAIL = 400

# What a vendor says about these names the account or quotes the key, so callers get our words alone.
_ABOUT_THE_ACCOUNT = {
    "auth_failed": "The key is wrong, or is not allowed to do this.",
    "quota_exceeded": "The account is out of credit, or past a cap on its use.",
    "rate_limited": "The rate limit is reached.",
}


class Rejection:
    """An error reply, whatever the shape of its body."""

    def __init__(self, vendor: str, status: int, headers: Mapping[str, str], body: bytes) -> None:
        self.vendor = vendor
        self.status = status
        self.headers = headers
        self._body: Any = None
        with suppress(ValueError):
            self._body = from_json(body)
        self.message = shorten(_find_message(self._body))

    def field(self, *keys: str) -> Any:
        """The value at this path in the body, or None."""
        value = self._body
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    @property
    def retry_after(self) -> float | None:
        if milliseconds := parse_retry_after(self.headers.get("retry-after-ms")):
            return milliseconds / 1000
        return parse_retry_after(self.headers.get("retry-after"))

    def error(
        self, code: ErrorCode | None = None, detail: str | None = None, *, retry_after: float | None = None
    ) -> ProviderError:
        """The error to raise. What is not given follows from the status, the headers and the body."""
        meaning: Any = code or ProviderError.from_status(self.status, "").code
        if self.status < 400:
            detail = "That is a redirect, which is not followed. Check the base URL."
        detail = detail or _ABOUT_THE_ACCOUNT.get(meaning, self.message)
        return ProviderError(
            meaning,
            f"{self.vendor} answered {self.status}. {detail}".strip(),
            retry_after=self.retry_after if retry_after is None else retry_after,
        )


def shorten(text: str) -> str:
    """A vendor's words on one line. They are cut between words, as the host could not redact half a key."""
    line = " ".join(text.split())
    return line if len(line) <= _LONGEST_DETAIL else line[:_LONGEST_DETAIL].rpartition(" ")[0] + " …"


def _find_message(body: Any) -> str:
    # Only these keys are read: others, such as a validation error's `input`, repeat the request.
    if isinstance(body, dict):
        keys = ("error", "detail", "message", "msg", "error_type")
        return next(filter(None, (_find_message(body.get(key)) for key in keys)), "")
    if isinstance(body, list):
        return "; ".join(filter(None, map(_find_message, body)))
    return body if isinstance(body, str) else ""
