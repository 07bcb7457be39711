"""A stack's secret: one JSON object that holds its provider keys and any other setting."""

import json
from collections.abc import Mapping

from vouchflow.aws.clients import AwsError, Clients
from vouchflow.base import jsondata
from vouchflow.base.errors import ConfigurationError, NotFoundError, UnavailableError, VouchflowError


def read_settings(secret: str) -> dict[str, str]:
    """People edit the secret by hand too, so `true` and `5` count as `"true"` and `"5"`."""
    try:
        values = jsondata.parse(secret, "The stack's secret")
    except VouchflowError as error:
        raise ConfigurationError(error.message) from None
    if not isinstance(values, dict):
        raise ConfigurationError("The stack's secret must be a JSON object of names and values.")
    given = {name.strip(): value for name, value in values.items() if value is not None}
    return {name: value if isinstance(value, str) else json.dumps(value) for name, value in given.items()}


def save_stack_settings(stack_name: str, values: Mapping[str, str], clients: Clients | None = None) -> None:
    """Add these settings to the stack's secret, and keep its others. An empty value removes one."""
    clients = clients or Clients()
    try:
        secret = _find_secret(clients, stack_name)
        stored = clients.call_now("secretsmanager", "get_secret_value", SecretId=secret)["SecretString"]
        settings = {**read_settings(stored), **values}
        merged = {name: value for name, value in settings.items() if values.get(name) != ""}
        clients.call_now(
            "secretsmanager", "put_secret_value", SecretId=secret, SecretString=json.dumps(merged)
        )
    except AwsError as error:
        raise UnavailableError(
            f"The settings of the stack {stack_name} could not be saved: {error.__cause__} "
            "Check AWS_PROFILE and AWS_DEFAULT_REGION."
        ) from error


def _find_secret(clients: Clients, stack_name: str) -> str:
    stack = clients.call_now("cloudformation", "describe_stacks", StackName=stack_name)["Stacks"][0]
    for output in stack.get("Outputs", []):
        if output["OutputKey"] == "SettingsSecret":
            return str(output["OutputValue"])
    raise NotFoundError(f"The stack {stack_name} is not a finished Vouchflow deployment: it has no secret.")
