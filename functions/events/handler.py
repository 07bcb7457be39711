"""Takes schedule ticks, status events, the sweep and deferred chores."""

import os
from typing import Any

from vouchflow.base import collector

with collector.starting_up():
    from vouchflow.aws import events
    from vouchflow.aws.function import Function

    function = Function(os.environ)


def handle(event: Any, context: Any) -> Any:
    return function.run(events.run, event, context)
