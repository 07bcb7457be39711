"""Runs a step. It is deployed once for each capability."""

import os
from typing import Any

from vouchflow.base import collector

with collector.starting_up():
    from vouchflow.aws import steps
    from vouchflow.aws.function import Function

    function = Function(os.environ)


def handle(event: Any, context: Any) -> Any:
    return function.run(steps.run, event, context)
