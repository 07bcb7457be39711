"""Begins and finishes an execution, fans out and gathers, asks for approvals and records crashes."""

import os
from typing import Any

from vouchflow.base import collector

with collector.starting_up():
    from vouchflow.aws import control
    from vouchflow.aws.function import Function

    function = Function(os.environ)


def handle(event: Any, context: Any) -> Any:
    return function.run(control.run, event, context)
