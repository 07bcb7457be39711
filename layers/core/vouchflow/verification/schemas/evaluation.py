"""Runs jsonschema under the work limit.

The library has no public way to limit its work or to stay in one validator class. So this module takes the
place of two of its private parts, `evolve` and `_resolver`, through which it enters every subschema.
"""

from functools import cache
from itertools import islice
from typing import Any

from jsonschema import ValidationError, validators
from jsonschema.exceptions import best_match
from msgspec import Struct, field
from referencing.exceptions import NoSuchResource, Unresolvable

from vouchflow.base.errors import InvalidError
from vouchflow.base.jsondata import Json
from vouchflow.verification.paths import format_path
from vouchflow.verification.report import Violation
from vouchflow.verification.schemas.dialects import DRAFT_7, DRAFT_2020, dialect_of
from vouchflow.verification.schemas.keywords import REPLACEMENTS, Errors, Keyword, meter_of
from vouchflow.verification.schemas.work import Meter, brief, over_limit
from vouchflow.verification.values import clip, preview

MOST_VIOLATIONS = 50
# Well short of Python's own limit, which the resolver's native code does not survive meeting.
_DEEPEST = 200
_VISIT_MEMBERS = {"items", "additionalItems", "contains", "propertyNames", "additionalProperties"}
_VISIT_MEMBERS |= {"unevaluatedItems", "unevaluatedProperties"}


class _Position(Struct):
    """How far one validation has come. It stands in for the resolver, which jsonschema hands down."""

    resolver: Any
    meter: Meter
    depth: int
    inner: dict[int, Any] = field(default_factory=dict)
    """The validators of the subschemas directly inside, by their `id`. A list's elements all use the same."""

    def in_subresource(self, resource: Any) -> Any:
        if (identifier := resource.id()) is None:
            return self.resolver
        self.meter.spend(5 + len(identifier) / 20)
        return self.resolver.in_subresource(resource)

    def lookup(self, reference: str) -> Any:
        self.meter.spend(3 + len(reference) / 5 + self.depth / 10)
        return self.resolver.lookup(reference)


class Evaluator:
    def __init__(self, schema: Json) -> None:
        dialect = dialect_of(schema)
        self._class = _validator_class(dialect is DRAFT_7)
        self._schema = brief(schema)
        self._resolver = dialect.resolver(self._schema)

    def violations(self, value: Json, meter: Meter | None = None) -> list[Violation]:
        position = _Position(self._resolver, meter or Meter.for_value(value), 0)
        errors = self._class(self._schema, _resolver=position).iter_errors(brief(value))
        try:
            return [_violation(error) for error in islice(errors, MOST_VIOLATIONS)]
        except RecursionError:
            raise over_limit() from None
        except (Unresolvable, NoSuchResource) as error:
            message = f"The reference {preview(error.ref)} leads nowhere in the schema."
            raise InvalidError(message, code="unsafe_schema") from None


def _violation(error: ValidationError) -> Violation:
    # Of an `anyOf` that failed, the branch that came nearest says most.
    error = best_match([error])
    message, printed = error.message, repr(error.instance)
    if message.startswith(printed):
        message = preview(error.instance, 80) + message.removeprefix(printed)
    if error.validator in ("minLength", "maxLength", "minItems", "maxItems"):
        message += f" ({error.validator} is {error.validator_value})"
    return Violation(path=clip(format_path(tuple(error.absolute_path)), 300), message=clip(message, 500))


@cache
def _validator_class(is_draft_7: bool) -> Any:
    dialect = DRAFT_7 if is_draft_7 else DRAFT_2020
    keywords = dialect.validator.VALIDATORS
    metered = {name: _metered(name, REPLACEMENTS.get(name, keyword)) for name, keyword in keywords.items()}
    guarded: Any = validators.extend(dialect.validator, metered)  # type: ignore[no-untyped-call]

    def evolve(validator: Any, *, schema: Json, _resolver: Any = None) -> Any:
        # The library's own would change to an unguarded class wherever a subschema has `$schema`.
        position: _Position = validator._resolver
        if position.depth >= _DEEPEST:
            raise over_limit()
        position.meter.spend(2 + (len(schema) / 16 if isinstance(schema, dict) else 0))
        resolver = _resolver or position.in_subresource(dialect.specification.create_resource(schema))
        # What a reference leads to is not kept, because references can multiply a small schema without end.
        kept = position.inner if resolver is position.resolver else {}
        if id(schema) not in kept:
            kept[id(schema)] = guarded(
                schema, _resolver=_Position(resolver, position.meter, position.depth + 1)
            )
        return kept[id(schema)]

    guarded.evolve = evolve
    return guarded


def _metered(name: str, keyword: Keyword) -> Keyword:
    visits_members = name in _VISIT_MEMBERS
    holds_lists = name in ("dependentRequired", "dependencies")

    def run(validator: Any, argument: Json, instance: Json, schema: Json) -> Errors:
        meter = meter_of(validator)
        units = 1.0
        if visits_members and isinstance(instance, dict | list):
            units += len(instance)
        if name != "enum" and isinstance(argument, dict | list):
            units += len(argument) / 16
            if holds_lists and isinstance(argument, dict):
                units += sum(len(member) for member in argument.values() if isinstance(member, list)) / 16
        meter.spend(units)
        return map(meter.pay_for_error, keyword(validator, argument, instance, schema))

    return run
