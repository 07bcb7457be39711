"""Says what is wrong with a request's parameters or body, in place of pydantic's terse words."""

from fastapi.exceptions import RequestValidationError

from vouchflow.base.errors import InvalidError
from vouchflow.base.jsondata import Json

UNKNOWN_KEY = "unknown_key"


def invalid_request(*problems: dict[str, str]) -> InvalidError:
    summary = " ".join(f"{problem['path']}: {problem['message']}" for problem in problems)
    return InvalidError(f"The request is not valid. {summary}", code="invalid_request", details=problems)


def problem(path: str, code: str, message: str) -> dict[str, str]:
    return {"path": path, "code": code, "message": message}


def describe(error: RequestValidationError) -> InvalidError:
    return invalid_request(*map(_describe_fault, error.errors()))


def _describe_fault(fault: Json) -> dict[str, str]:
    path, kind = ".".join(map(str, fault["loc"])), fault["type"]
    if kind == UNKNOWN_KEY:
        key, known = fault["ctx"]["key"], fault["ctx"]["known"]
        return problem(f"{path}.{key}", UNKNOWN_KEY, f"This key is not known. Choose from {known}.")
    if kind == "missing":
        return problem(path, "missing", "This is required.")
    if kind in ("model_type", "model_attributes_type", "dict_type"):
        return problem(path, "wrong_type", "This must be a JSON object.")
    message = fault["msg"].removeprefix("Value error, ").replace("Input should", "This must", 1)
    return problem(path, "invalid_value", f"{message}.")
