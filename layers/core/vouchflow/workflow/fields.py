"""Checks data against a model, and says what is wrong in plain words."""

from collections.abc import Callable
from functools import reduce
from itertools import islice

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from vouchflow.base.jsondata import Json
from vouchflow.workflow.locations import Location
from vouchflow.workflow.notes import Notes
from vouchflow.workflow.problems import MOST_PROBLEMS
from vouchflow.workflow.schema_shapes import model_shape
from vouchflow.workflow.shapes import Shape
from vouchflow.workflow.wording import describe, join, nearest, quote, suggest

# Pydantic hands over all of its errors or none, at a kilobyte each.
_MOST_READ = 50_000

_TYPES = {
    "string_type": "text",
    "int_type": "a whole number",
    "float_type": "a number",
    "bool_type": "true or false",
    "list_type": "a list",
    "tuple_type": "a list",
    "dict_type": "an object",
    "model_type": "an object",
}
_BOUNDS = {
    "greater_than": "must be more than {gt:,.15g}",
    "greater_than_equal": "must be at least {ge:,.15g}",
    "less_than": "must be less than {lt:,.15g}",
    "less_than_equal": "must be at most {le:,.15g}",
    "string_too_long": "is over the limit of {max_length:,} characters",
    "string_too_short": "must not be empty",
    "too_short": "must not be empty",
    "too_long": "is over the limit of {max_length:,} entries",
}
_FORMS = {
    "id": "must be a letter, then letters, digits, _ or -",
    "name": "must be one line of text that is not blank",
    "repo": "must be written as owner/name",
}


def check_fields(
    model: type[BaseModel],
    data: Json,
    at: Location,
    notes: Notes,
    is_checked_elsewhere: Callable[[ErrorDetails], bool] = lambda _: False,
) -> None:
    """`at` is where the data stands."""
    try:
        model.model_validate(data, strict=True, by_name=False)
        return
    except ValidationError as failure:
        if failure.error_count() > _MOST_READ:
            message = f"Over {_MOST_READ:,} values here are not of the type that is needed: too many to list."
            notes.error(at, "too_many_errors", message)
            return
        errors = failure.errors(include_url=False)
    ours = (error for error in errors if not is_checked_elsewhere(error))
    found: dict[Location, list[ErrorDetails]] = {}
    for error in islice(ours, 10 * MOST_PROBLEMS):
        found.setdefault(_locate(error, data), []).append(error)
    holders = {location[:length] for location in found for length in range(len(location))}
    explained: set[Location] = set()
    for location, group in sorted(found.items(), key=lambda entry: entry[1][0]["type"] == "missing"):
        other = next((error for error in group if error["type"] not in _TYPES), None)
        whole = (*at, *location)
        if other is None:
            # Each side of a union complains. One that got further says more than the rest.
            if location not in holders:
                notes.error(whole, "wrong_type", _wrong_type(whole, group))
        elif other["type"] == "extra_forbidden":
            key, known = str(location[-1]), _shape_at(model, location[:-1]).members
            explained.add((*location[:-1], nearest(key, known) or key))
            notes.error(whole, "unknown_key", f"The key {quote(key)} is unknown.{suggest(key, known)}")
        elif other["type"] == "missing":
            if location not in explained:
                notes.error(whole, "missing_key", f"The key {quote(location[-1])} is required.")
        else:
            notes.error(whole, "invalid_value", _invalid_value(whole, other, _shape_at(model, location)))


def _locate(error: ErrorDetails, data: Json) -> Location:
    """Pydantic's locations also name the sides of unions, which are no places in the data."""
    location = []
    for key in error["loc"]:
        is_index: bool = isinstance(data, list) and isinstance(key, int)
        if is_index or (isinstance(data, dict) and key in data):
            location.append(key)
            data = data[key]
    return (*location, error["loc"][-1]) if error["type"] == "missing" else tuple(location)


def _shape_at(model: type[BaseModel], location: Location) -> Shape:
    return reduce(Shape.at, location, model_shape(model))


def _name(location: Location) -> str:
    if not location:
        return "A workflow"
    if isinstance(location[-1], int):
        return f"Each element of {_name(location[:-1])}"
    return quote(location[-1])


def _wrong_type(location: Location, errors: list[ErrorDetails]) -> str:
    value = errors[0]["input"]
    wanted = list(dict.fromkeys(_TYPES[error["type"]] for error in errors))
    if "a number" in wanted and "a whole number" in wanted:
        wanted.remove("a whole number")
    message = f"{_name(location)} must be {join(wanted, 'or')}"
    if value is None:
        return f"{message}, but it is empty."
    advice = ""
    if location[-1:] == ("when",):
        advice = " Write criteria, such as [{type: number_range, path: input.pages, min: 5}]."
    elif location[-1:] == ("verification",) and isinstance(value, list):
        advice = " Put the list under criteria."
    elif isinstance(value, str) and "{{" in value:
        advice = " Templates work only in input, forEach and output."
    elif isinstance(value, str) and "a list" in wanted:
        advice = f" Write [{quote(value)}]."
    elif isinstance(value, float) and value.is_integer() and "a whole number" in wanted:
        advice = " Write it without a point or an exponent."
    elif isinstance(value, int | float) and wanted == ["text"]:
        advice = " Put it in quotes."
    return f"{message}, not {describe(value)}.{advice}"


def _invalid_value(location: Location, error: ErrorDetails, wanted: Shape) -> str:
    name, kind, value = _name(location), error["type"], error["input"]
    if error["loc"][-1:] == ("[key]",):
        name = "A key"
    if kind in _BOUNDS:
        return f"{name} {_BOUNDS[kind].format(**error['ctx'])}."
    if kind == "string_pattern_mismatch":
        form = _FORMS.get(str(location[-1]), f"must match {error['ctx']['pattern']}")
        return f"{name} {form}, and {quote(value)} is not."
    if kind == "literal_error":
        return f"{name} cannot be {describe(value)}.{suggest(str(value), wanted.choices or ())}"
    # The models' own validators already speak plainly.
    message = error["msg"].removeprefix("Value error, ")
    return message if message.endswith(".") else f"{message[0].upper()}{message[1:]}."
