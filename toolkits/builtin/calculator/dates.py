"""Dates and times."""

import calendar
import re
from datetime import date, datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from engine.errors import ToolError

_OFFSET = re.compile(r"(?:utc|gmt)?_?([+-])(\d\d?)(?::?(\d\d))?")
_RELATIVE_DAYS = {"today": 0, "now": 0, "tomorrow": 1, "yesterday": -1}
# People say EST all year round, and mean the time in New York.
_ABBREVIATIONS = {
    **dict.fromkeys(("et", "est", "edt"), "America/New_York"),
    **dict.fromkeys(("ct", "cdt"), "America/Chicago"),
    **dict.fromkeys(("mt", "mdt"), "America/Denver"),
    **dict.fromkeys(("pt", "pst", "pdt"), "America/Los_Angeles"),
    "cest": "Europe/Paris",
    "bst": "Europe/London",
    "jst": "Asia/Tokyo",
}


def current_time(timezone: str = "local") -> str:
    """Get the current time and today's date.

    :param timezone: A time zone or its city, such as Asia/Tokyo.
    :effect: reads
    """
    return _moment_text(datetime.now().astimezone(_zone(timezone)))


def add_to_date(date: str, days: int = 0, weeks: int = 0, months: int = 0, years: int = 0) -> str:
    """Find the date and weekday some days, weeks, months or years after a date. Negative numbers go back.

    :param date: YYYY-MM-DD or today.
    :effect: reads
    """
    start = _date(date)
    year, month = divmod((start.year + years) * 12 + start.month - 1 + months, 12)
    try:
        moved = start.replace(year, month + 1, min(start.day, calendar.monthrange(year, month + 1)[1]))
        moved += timedelta(days=days, weeks=weeks)
    except (ValueError, OverflowError):
        raise ToolError("The result is outside the years 1 to 9999.") from None
    return f"{moved.isoformat()} ({moved:%A})"


def days_between(start: str, end: str) -> int:
    """Count the days from one date to another.

    :param start: YYYY-MM-DD or today.
    :param end: YYYY-MM-DD or today.
    :effect: reads
    """
    return (_date(end) - _date(start)).days


def convert_time(time: str, from_zone: str, to_zone: str) -> str:
    """Convert a time from one time zone to another.

    :param time: HH:MM, or YYYY-MM-DD HH:MM.
    :effect: reads
    """
    origin = _zone(from_zone)
    today = datetime.now().astimezone(origin).replace(hour=0, minute=0, second=0, microsecond=0, tzinfo=None)
    if not re.search(r"\d:\d|\d ?[ap]\.?m", time, re.IGNORECASE):
        raise ToolError(f"{time!r} has no time of day. Write it as HH:MM.")
    moment = _parse(time, today)
    return _moment_text(moment.replace(tzinfo=moment.tzinfo or origin).astimezone(_zone(to_zone)))


def _moment_text(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M} ({moment:%A}, {moment.tzname()})"


def _date(text: str) -> date:
    now = datetime.now().astimezone()
    if (offset := _RELATIVE_DAYS.get(text.strip().lower())) is not None:
        return now.date() + timedelta(offset)
    # The parser fills what is missing from a default, so two defaults show whether anything was.
    first, second = (_parse(text, now.replace(month=month, day=day)).date() for month, day in ((1, 1), (3, 20)))
    if first != second:
        raise ToolError(f"{text!r} is not a whole date. Write it as YYYY-MM-DD.")
    return first


def _parse(text: str, default: datetime) -> datetime:
    from dateutil import parser

    leading = re.match(r"\s*(\d\d?)[./-](\d\d?)\b", text)
    if leading and int(leading[1]) != int(leading[2]) and max(map(int, leading.groups())) <= 12:
        raise ToolError(f"In {text!r} either number could be the month. Write it as YYYY-MM-DD.")
    try:
        return parser.parse(text[:100], default=default, tzinfos=_written_zone)
    except (ValueError, OverflowError):
        raise ToolError(f"{text!r} is not a real date or time. Write it as YYYY-MM-DD or HH:MM.") from None


def _written_zone(name: str | None, offset: int | None) -> tzinfo | None:
    return timezone(timedelta(seconds=offset)) if offset is not None else _zone(name or "local")


def _zone(name: str) -> tzinfo | None:
    """None is this computer's zone."""
    key = name.strip().lower().partition(",")[0].replace(" ", "_")
    if key in ("", "local", "here"):
        return None
    if (offset := _OFFSET.fullmatch(key)) and int(offset[2]) <= 14:
        return timezone(timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0)) * int(f"{offset[1]}1"))
    if found := _zones().get(key) or _zones().get(key.rpartition("/")[2]):
        return ZoneInfo(found)
    raise ToolError(f"{name!r} is not a known time zone. Give its IANA name, such as Europe/Paris.")


@cache
def _zones() -> dict[str, str]:
    names = sorted(available_timezones(), reverse=True)
    cities = {name.rpartition("/")[2].lower(): name for name in names if not name.startswith("Etc/")}
    return cities | {name.lower(): name for name in names} | _ABBREVIATIONS
