"""Dates as documents and queries write them: in a field's formats, and with date math."""

import calendar
import re
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any

from ranktune.index.schema import Field

ISO = "strict_date_optional_time"
MILLISECONDS = {"ms": 1, "s": 1000, "m": 60_000, "h": 3_600_000, "d": 86_400_000}
STEP = re.compile(r"([-+/])(\d*)([yMwdhHms])")
_DEFAULT_FORMAT = f"{ISO}||epoch_millis"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(milliseconds=1)
_NAMED_FORMATS = {
    "date": "yyyy-MM-dd",
    "basic_date": "yyyyMMdd",
    "year": "yyyy",
    "year_month": "yyyy-MM",
    "year_month_day": "yyyy-MM-dd",
    "date_hour_minute_second": "yyyy-MM-dd'T'HH:mm:ss",
    "date_time_no_millis": "yyyy-MM-dd'T'HH:mm:ss'Z'",
}
_DIRECTIVES = {
    "yyyy": "%Y",
    "uuuu": "%Y",
    "MM": "%m",
    "dd": "%d",
    "HH": "%H",
    "mm": "%M",
    "ss": "%S",
}


def parse_time(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def formats_of(field: Field | None) -> str:
    return str(field.mapping.get("format", _DEFAULT_FORMAT)) if field else _DEFAULT_FORMAT


@cache
def strftime_form(pattern: str) -> str | None:
    """A Java date pattern of the common letters, for strftime."""
    pattern = _NAMED_FORMATS.get(pattern.removeprefix("strict_"), pattern)
    words = [found[0] for found in re.finditer(r"'[^']*'|([a-zA-Z])\1*|.", pattern)]
    if any(word.isalpha() and word not in _DIRECTIVES for word in words):
        return None
    return "".join(_DIRECTIVES.get(word, word.strip("'")) for word in words)


def epoch_milliseconds(written: Any, field: Field, round_up: bool = False) -> int:
    """A date with its date math. Raises ValueError for one that only the engine can read.

    With `round_up`, as for `gt` and `lte`, a day or a rounded date stands for its last millisecond.
    """
    anchor, has_math, math = str(written).partition("||")
    moment = _parse(anchor, formats_of(field))
    if round_up and not has_math and re.fullmatch(r"\d{4}(\D\d\d){0,2}|\d\d\D\d\d\D\d{4}", anchor):
        math = "/d"
    if STEP.sub("", math):
        raise ValueError(math)
    for operator, count, unit in STEP.findall(math):
        if operator != "/":
            moment = _shift(moment, int(operator + (count or "1")), unit)
        elif round_up:
            moment = _shift(_floor(moment, unit), 1, unit) - _TICK
        else:
            moment = _floor(moment, unit)
    return milliseconds(moment)


def _parse(text: str, formats: str) -> datetime:
    for pattern in formats.split("||"):
        try:
            if pattern in ("epoch_millis", "epoch_second"):
                unit = 1 if pattern == "epoch_millis" else 1000
                return _EPOCH + timedelta(milliseconds=int(text) * unit)
            if directives := strftime_form(pattern):
                return datetime.strptime(text, directives).replace(tzinfo=UTC)
            if re.fullmatch(r"\d{4}(-\d\d)?", text):
                return parse_time((text + "-01-01")[:10])
            if re.match(r"\d{4}-", text):
                return parse_time(text)
        except ValueError:
            continue
    raise ValueError(text)


def _shift(moment: datetime, count: int, unit: str) -> datetime:
    if unit in "yM":
        year, month = divmod(
            moment.year * 12 + moment.month - 1 + count * (12 if unit == "y" else 1), 12
        )
        day = min(moment.day, calendar.monthrange(year, month + 1)[1])
        return moment.replace(year=year, month=month + 1, day=day)
    step = 7 * MILLISECONDS["d"] if unit == "w" else MILLISECONDS[unit.lower()]
    return moment + timedelta(milliseconds=count * step)


def _floor(moment: datetime, unit: str) -> datetime:
    step = MILLISECONDS["d" if unit in "yMw" else unit.lower()]
    moment = _EPOCH + timedelta(milliseconds=milliseconds(moment) // step * step)
    if unit == "w":
        return moment - timedelta(days=moment.weekday())
    if unit in "yM":
        return moment.replace(month=1 if unit == "y" else moment.month, day=1)
    return moment


def milliseconds(moment: datetime) -> int:
    return (moment - _EPOCH) // _TICK
