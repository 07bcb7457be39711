"""The failures that a caller can expect. Each has a stable code and a message meant for people."""

from typing import Any, ClassVar


class VouchflowError(Exception):
    """The base of every expected failure. `status` is its HTTP status."""

    status: ClassVar[int] = 500
    default_code: ClassVar[str] = "internal_error"

    def __init__(self, message: str, *, code: str | None = None, details: Any = None) -> None:
        super().__init__(message)
        self.message = message
        self.code = code or self.default_code
        self.details = details


class UnauthenticatedError(VouchflowError):
    status = 401
    default_code = "unauthenticated"


class ForbiddenError(VouchflowError):
    status = 403
    default_code = "forbidden"


class NotFoundError(VouchflowError):
    status = 404
    default_code = "not_found"


class ConflictError(VouchflowError):
    """The request is well formed, but the record or the deployment is in no state to take it."""

    status = 409
    default_code = "conflict"


class StaleVersionError(VouchflowError):
    status = 412
    default_code = "version_mismatch"


class LimitError(VouchflowError):
    status = 413
    default_code = "limit_exceeded"


class InvalidError(VouchflowError):
    """Bad input. Where there are several faults, `details` lists each as `{path, code, message}`."""

    status = 422
    default_code = "invalid_input"


class RateLimitedError(VouchflowError):
    """`details` is `{retryAfterSeconds}`."""

    status = 429
    default_code = "rate_limited"


class UnavailableError(VouchflowError):
    """The store, or a service that the deployment runs on, cannot be used now."""

    status = 503
    default_code = "unavailable"


class ConfigurationError(VouchflowError):
    """A setting is missing or wrong."""

    default_code = "bad_configuration"
