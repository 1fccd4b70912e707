"""Dates as queries write them, and pinning `now` so that every search sees the same time."""

import calendar
import re
from datetime import UTC, datetime, timedelta
from typing import Any

from ranktune.index.schema import DATE_TYPES, Field, Schema

ISO = "strict_date_optional_time"
_DEFAULT_FORMAT = f"{ISO}||epoch_millis"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECONDS = {"ms": 1, "s": 1000, "m": 60_000, "h": 3_600_000, "d": 86_400_000}
_STEP = re.compile(r"([-+/])(\d*)([yMwdhHms])")
_NOW = re.compile(rf"now(?:{_STEP.pattern})*")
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


def iso(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def pin_now(tree: Any, now: datetime, schema: Schema) -> None:
    """Write the time in place of `now` in the ranges, decays and distances of a filled body."""
    for kind, body in tree.items() if isinstance(tree, dict) else enumerate(tree):
        if not isinstance(body, dict | list):
            continue
        if kind == "distance_feature" and isinstance(body, dict):
            _pin_origin(body, schema.field(str(body.get("field"))), now)
        elif kind in ("range", "gauss", "exp", "linear") and isinstance(body, dict):
            for name, parameters in body.items():
                if isinstance(parameters, dict):
                    pin = _pin_range if kind == "range" else _pin_origin
                    pin(parameters, schema.field(name), now)
        else:
            pin_now(body, now, schema)


def _pin_range(bounds: dict[str, Any], field: Field | None, now: datetime) -> None:
    if field and field.type not in (*DATE_TYPES, "date_range"):
        return
    for key in bounds.keys() & {"gt", "gte", "lt", "lte", "from", "to"}:
        if _NOW.fullmatch(str(bounds[key])):
            bounds[key] = f"{iso(now)}||{bounds[key][3:]}"
            formats = bounds.get("format") or _formats(field)
            if ISO not in formats:
                bounds["format"] = f"{formats}||{ISO}"


def _pin_origin(parameters: dict[str, Any], field: Field | None, now: datetime) -> None:
    origin = str(parameters.get("origin", "now"))
    # An origin has no format of its own, so the time has to be spelled as the field spells it.
    if field and field.type in DATE_TYPES and _NOW.fullmatch(origin):
        spellings = (_spell(now, pattern) for pattern in _formats(field).split("||"))
        if spelled := max(filter(None, spellings), key=len, default=None):
            parameters["origin"] = f"{spelled}||{origin[3:]}"


def _formats(field: Field | None) -> str:
    return str(field.mapping.get("format", _DEFAULT_FORMAT)) if field else _DEFAULT_FORMAT


def _spell(moment: datetime, pattern: str) -> str | None:
    if "date_optional_time" in pattern or pattern.removeprefix("strict_") == "date_time":
        return iso(moment)
    if pattern in ("epoch_millis", "epoch_second"):
        return str(_milliseconds(moment) // (1 if pattern == "epoch_millis" else 1000))
    directives = _directives(pattern)
    return moment.strftime(directives) if directives else None


def _directives(pattern: str) -> str | None:
    """A Java date pattern of the common letters, for strftime."""
    pattern = _NAMED_FORMATS.get(pattern.removeprefix("strict_"), pattern)
    words = [found[0] for found in re.finditer(r"'[^']*'|([a-zA-Z])\1*|.", pattern)]
    if any(word.isalpha() and word not in _DIRECTIVES for word in words):
        return None
    return "".join(_DIRECTIVES.get(word, word.strip("'")) for word in words)


def epoch_milliseconds(written: Any, field: Field) -> int:
    """A date with its date math. Raises ValueError for one that only the engine can read."""
    anchor, _, math = str(written).partition("||")
    moment = _parse(anchor, _formats(field))
    if _STEP.sub("", math):
        raise ValueError(math)
    for operator, count, unit in _STEP.findall(math):
        if operator == "/":
            moment = _floor(moment, unit)
        else:
            moment = _shift(moment, int(operator + (count or "1")), unit)
    return _milliseconds(moment)


def _parse(text: str, formats: str) -> datetime:
    for pattern in formats.split("||"):
        try:
            if pattern in ("epoch_millis", "epoch_second"):
                unit = 1 if pattern == "epoch_millis" else 1000
                return _EPOCH + timedelta(milliseconds=int(text) * unit)
            if directives := _directives(pattern):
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
    step = 7 * _MILLISECONDS["d"] if unit == "w" else _MILLISECONDS[unit.lower()]
    return moment + timedelta(milliseconds=count * step)


def _floor(moment: datetime, unit: str) -> datetime:
    step = _MILLISECONDS["d" if unit in "yMw" else unit.lower()]
    moment = _EPOCH + timedelta(milliseconds=_milliseconds(moment) // step * step)
    if unit == "w":
        return moment - timedelta(days=moment.weekday())
    if unit in "yM":
        return moment.replace(month=1 if unit == "y" else moment.month, day=1)
    return moment


def duration(written: Any) -> float:
    """Milliseconds, from text such as `30d`."""
    found = re.fullmatch(r"(\d+)\s*(ms|s|m|h|d)|0", str(written).strip().lower())
    if not found:
        raise ValueError(written)
    return float(int(found[1]) * _MILLISECONDS[found[2]]) if found[1] else 0.0


def _milliseconds(moment: datetime) -> int:
    return (moment - _EPOCH) // timedelta(milliseconds=1)
