from datetime import datetime

import pytest

from vouchflow.base.errors import InvalidError
from vouchflow.service.cron import Cron


def firings(expression, timezone, after, count):
    cron, moment, found = Cron(expression, timezone), datetime.fromisoformat(f"{after}Z"), []
    for _ in range(count):
        moment = cron.next_after(moment)
        found.append(f"{moment:%Y-%m-%dT%H:%M}")
    return found


def test_a_local_time_follows_daylight_saving():
    assert firings("0 9 * * *", "Europe/Berlin", "2027-03-27T00:00", 2) == [
        "2027-03-27T08:00",
        "2027-03-28T07:00",
    ]


def test_a_time_lost_in_spring_is_skipped():
    assert firings("30 2 * * *", "Europe/Berlin", "2027-03-27T00:00", 2) == [
        "2027-03-27T01:30",
        "2027-03-29T00:30",
    ]


@pytest.mark.parametrize("after", ["2027-10-31T00:40", "2027-10-31T01:10"])
def test_a_time_repeated_in_autumn_fires_once(after):
    assert firings("30 * * * *", "Europe/Berlin", after, 1) == ["2027-10-31T02:30"]


@pytest.mark.parametrize(("weekday", "day"), [("0", 3), ("1", 4), ("6", 9), ("7", 3), ("mon", 4), ("SUN", 3)])
def test_weekdays_count_from_sunday(weekday, day):
    assert firings(f"15 6 * * {weekday}", "UTC", "2027-01-02T12:00", 1) == [f"2027-01-{day:02}T06:15"]


def test_the_29th_of_february_comes_in_a_leap_year():
    assert firings("0 0 29 2 *", "UTC", "2027-01-02T00:00", 1) == ["2028-02-29T00:00"]


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("0 9 1 * 1", "both"),
        ("0 9 */2 * 1", "both"),
        ("0 9 * *", "five fields"),
        ("0 0 9 * * *", "five fields"),
        ("@daily", "five fields"),
        ("0 9 L * *", "five fields"),
        ("0 9 * * 1#2", "five fields"),
        ("60 9 * * *", "minute"),
        ("*/0 9 * * *", "minute"),
        ("0 9 30 2 *", "day-of-month"),
    ],
)
def test_what_the_two_deployments_could_read_differently_is_refused(expression, cause):
    with pytest.raises(InvalidError, match=cause):
        Cron(expression, "UTC")


@pytest.mark.parametrize(
    "timezone", ["Mars/Olympus", "../etc/passwd", "localtime", "", "America/Argentina", "+01:00"]
)
def test_a_time_zone_must_be_an_iana_name(timezone):
    with pytest.raises(InvalidError, match="IANA"):
        Cron("0 9 * * *", timezone)
