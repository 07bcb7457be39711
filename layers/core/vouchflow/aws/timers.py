"""The `Timers` port on EventBridge Scheduler."""

import json
from collections.abc import Collection
from itertools import groupby

from vouchflow.aws.clients import Clients, ignoring
from vouchflow.aws.resources import Resources
from vouchflow.service.cron import Cron

SCHEDULED_TIME = "<aws.scheduler.scheduled-time>"
"""Scheduler puts the time of the tick here. It is the same in every delivery of that tick."""

# Names, because Scheduler numbers Sunday 1 where Unix numbers it 0.
_WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")


class SchedulerTimers:
    def __init__(self, clients: Clients, resources: Resources) -> None:
        self._clients = clients
        self._resources = resources

    async def set(self, schedule_id: str, cron: str, timezone: str) -> None:
        schedule = {
            "Name": schedule_id,
            "GroupName": self._resources.schedule_group,
            "ScheduleExpression": schedule_expression(Cron(cron, timezone)),
            "ScheduleExpressionTimezone": timezone,
            "FlexibleTimeWindow": {"Mode": "OFF"},
            "Target": {
                "Arn": self._resources.events_function,
                "RoleArn": self._resources.scheduler_role,
                "Input": json.dumps({"scheduleId": schedule_id, "scheduledAt": SCHEDULED_TIME}),
            },
        }
        with ignoring("ConflictException"):
            await self._clients.call("scheduler", "create_schedule", **schedule)
            return
        await self._clients.call("scheduler", "update_schedule", **schedule)

    async def clear(self, schedule_id: str) -> None:
        with ignoring("ResourceNotFoundException"):
            await self._clients.call(
                "scheduler", "delete_schedule", Name=schedule_id, GroupName=self._resources.schedule_group
            )


def schedule_expression(cron: Cron) -> str:
    """Scheduler's six fields, spelled out from the values, so that no shorthand can be read differently."""
    if cron.weekdays is None:
        days, weekdays = "*" if cron.days is None else _field(cron.days, 31), "?"
    else:
        days, weekdays = "?", ",".join(_WEEKDAYS[weekday] for weekday in sorted(cron.weekdays))
    minutes, hours, months = _field(cron.minutes, 60), _field(cron.hours, 24), _field(cron.months, 12)
    return f"cron({minutes} {hours} {days} {months} {weekdays} *)"


def _field(values: Collection[int], possible: int) -> str:
    """Neighbours become ranges, which keeps any expression within Scheduler's 256 characters."""
    if len(values) == possible:
        return "*"
    runs = groupby(enumerate(sorted(values)), key=lambda entry: entry[1] - entry[0])
    spans = [[value for _, value in run] for _, run in runs]
    return ",".join(f"{span[0]}-{span[-1]}" if len(span) > 1 else str(span[0]) for span in spans)
