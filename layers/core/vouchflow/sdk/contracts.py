"""The bases of every capability's input and output."""

from typing import Annotated, TypeAlias

from pydantic import ConfigDict, Field

from vouchflow.base.model import Model

Text: TypeAlias = Annotated[str, Field(min_length=1)]


class Input(Model):
    """What a workflow's author writes. An unknown key is an error, since it is usually a misspelling."""

    model_config = ConfigDict(extra="forbid")


class Output(Model):
    model_config = ConfigDict(allow_inf_nan=False, json_schema_serialization_defaults_required=True)
