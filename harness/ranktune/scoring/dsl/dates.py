"""Pinning `now`, so that every search sees the same time."""

import re
from datetime import datetime
from typing import Any

from ranktune.index.dates import ISO, MILLISECONDS, STEP, formats_of, milliseconds, strftime_form
from ranktune.index.schema import DATE_TYPES, Field, Schema

_NOW = re.compile(rf"now(?:{STEP.pattern})*")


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
            formats = bounds.get("format") or formats_of(field)
            if ISO not in formats:
                bounds["format"] = f"{formats}||{ISO}"


def _pin_origin(parameters: dict[str, Any], field: Field | None, now: datetime) -> None:
    origin = str(parameters.get("origin", "now"))
    # An origin has no format of its own, so the time has to be spelled as the field spells it.
    if field and field.type in DATE_TYPES and _NOW.fullmatch(origin):
        spellings = (_spell(now, pattern) for pattern in formats_of(field).split("||"))
        if spelled := max(filter(None, spellings), key=len, default=None):
            parameters["origin"] = f"{spelled}||{origin[3:]}"


def _spell(moment: datetime, pattern: str) -> str | None:
    if "date_optional_time" in pattern or pattern.removeprefix("strict_") == "date_time":
        return iso(moment)
    if pattern in ("epoch_millis", "epoch_second"):
        return str(milliseconds(moment) // (1 if pattern == "epoch_millis" else 1000))
    directives = strftime_form(pattern)
    return moment.strftime(directives) if directives else None


def duration(written: Any) -> float:
    """Milliseconds, from text such as `30d`."""
    found = re.fullmatch(r"(\d+)\s*(ms|s|m|h|d)|0", str(written).strip().lower())
    if not found:
        raise ValueError(written)
    return float(int(found[1]) * MILLISECONDS[found[2]]) if found[1] else 0.0
