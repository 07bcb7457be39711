from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel


class Model(BaseModel):
    """A shape that is snake_case in Python and camelCase in JSON."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        serialize_by_alias=True,
        validate_by_name=True,
        json_schema_serialization_defaults_required=True,
        # Most processes use few of the models, so building them all would only slow the start.
        defer_build=True,
    )


class Copied(Model):
    """A shape that stored records and replies both hold. A reply gets a copy, as its caller may change it."""

    model_config = ConfigDict(revalidate_instances="always")


class Failure(Copied):
    """Why a call, a step or an execution failed."""

    code: str
    message: str
