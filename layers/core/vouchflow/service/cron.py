"""Five-field Unix cron, with one meaning on a laptop and on EventBridge Scheduler."""

import re
from datetime import UTC, datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError

from vouchflow.base.errors import InvalidError

_NAMES = "JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC|SUN|MON|TUE|WED|THU|FRI|SAT"
_FIELD = re.compile(rf"(?:[0-9*,/-]|{_NAMES}){{1,180}}", re.IGNORECASE)
_LONGEST_EXPRESSION = 1000
_RANGES = "Minutes are 0-59, hours 0-23, days 1-31, months 1-12 and weekdays 0-7; a range runs upwards"
_ZONE = re.compile(r"UTC|[A-Z][\w+-]{0,30}(?:/[\w+-]{1,30}){1,2}", re.ASCII)


class Cron:
    """The values of each field. Weekday 0 is Sunday; `days` and `weekdays` are None where unrestricted."""

    def __init__(self, expression: str, timezone: str) -> None:
        fields = expression.split()
        if (
            len(expression) > _LONGEST_EXPRESSION
            or len(fields) != 5
            or not all(map(_FIELD.fullmatch, fields))
        ):
            raise _bad_cron(
                "it takes five fields (minute, hour, day, month, weekday), such as `0 9 * * MON-FRI`"
            )
        if "*" not in (fields[2], fields[4]):
            raise _bad_cron("it restricts both the day of the month and the weekday. Use two schedules")
        self._expression = " ".join(fields)
        self.zone = _zone(timezone)
        try:
            parsed = CronSim(self._expression, datetime.now(UTC))
        except CronSimError as error:
            raise _bad_cron(f"{str(error).lower()}. {_RANGES}") from None
        self.minutes, self.hours, self.months = parsed.minutes, parsed.hours, parsed.months
        self.days = None if fields[2] == "*" else parsed.days
        self.weekdays = (
            None if fields[4] == "*" else {day % 7 for day in parsed.weekdays if isinstance(day, int)}
        )

    def next_after(self, moment: datetime) -> datetime | None:
        """As on Scheduler, a local time that is lost in spring is skipped, and one repeated in autumn fires once."""
        for wall_time in CronSim(self._expression, moment.astimezone(self.zone).replace(tzinfo=None)):
            candidate = wall_time.replace(tzinfo=self.zone, fold=0).astimezone(UTC)
            exists = candidate.astimezone(self.zone).replace(tzinfo=None) == wall_time
            if exists and candidate > moment:
                return candidate
        return None


def _zone(name: str) -> ZoneInfo:
    try:
        if _ZONE.fullmatch(name):
            return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        pass
    raise InvalidError(
        "timezone must be UTC or an IANA name, such as Europe/Berlin.", code="invalid_timezone"
    )


def _bad_cron(why: str) -> InvalidError:
    return InvalidError(f"The cron expression is not valid: {why}.", code="invalid_cron")
