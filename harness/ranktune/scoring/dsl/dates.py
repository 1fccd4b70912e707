"""Pinning `now`, so that every search sees the same time."""

import re
from datetime import datetime
from functools import partial
from typing import Any

from ranktune.index.dates import ISO, MILLISECONDS, STEP, formats_of, milliseconds, strftime_form
from ranktune.index.schema import DATE_TYPES, Field, Schema

_NOW = re.compile(rf"now(?:{STEP.pattern})*")
_FIELDED = re.compile(r"(?<![\w.@-])-?([\w.@-]+):\s*([\[{][^\]}]*|\([^)]*|[^\s()]+)")
"""A field of a `query_string`, with its range, group or term."""


def iso(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def pin_now(tree: Any, now: datetime, schema: Schema) -> None:
    """Write the time in place of `now` in the ranges, decays, distances and query strings."""
    for kind, body in tree.items() if isinstance(tree, dict) else enumerate(tree):
        if not isinstance(body, dict | list):
            continue
        if kind == "distance_feature" and isinstance(body, dict):
            _pin_origin(body, schema.field(str(body.get("field"))), now)
        elif kind == "query_string" and isinstance(body, dict):
            if isinstance(body.get("query"), str):
                body["query"] = _FIELDED.sub(partial(_pin_fielded, schema, now), body["query"])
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
    if _NOW.fullmatch(origin) and (anchor := _anchor(field, now)):
        parameters["origin"] = anchor + origin[3:]


def _pin_fielded(schema: Schema, now: datetime, found: re.Match[str]) -> str:
    anchor = _anchor(schema.field(found[1]), now)
    if anchor is None:
        return found[0]
    escaped = re.sub(r"[:/ ]", r"\\\g<0>", anchor)
    pinned = re.sub(r"\bnow\b", lambda _: escaped, found[2])
    return found[0].removesuffix(found[2]) + pinned


def _anchor(field: Field | None, now: datetime) -> str | None:
    """`now` as the field spells it, for the places that take no format of their own."""
    if field is None or field.type not in DATE_TYPES:
        return None
    spellings = (_spell(now, pattern) for pattern in formats_of(field).split("||"))
    spelled = max(filter(None, spellings), key=len, default=None)
    return spelled and f"{spelled}||"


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
