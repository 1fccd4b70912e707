"""A document's values for a field, read as the engine reads them."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np

from ranktune.analysis.filters import unsupported
from ranktune.index.schema import DATE_TYPES, NUMBER_TYPES, Field, Schema, is_true

COLUMN_TYPES = NUMBER_TYPES | DATE_TYPES | {"boolean", "rank_feature"}
_ISO_FORMATS = re.compile(r"(strict_)?date(_optional_time|_time)?(_nanos|_no_millis)?|yyyy-MM-dd")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DAY = 86_400_000


def sources_of(field: Field, schema: Schema) -> tuple[str, ...]:
    """The paths in a document whose values are indexed in this field."""
    if field.nested:
        raise unsupported(f'nested fields, such as "{field.name}"')
    return (field.source, *schema.fields[field.source].copied_from)


def values_at(value: Any, path: str) -> list[Any]:
    """All that lies at a dotted path, through objects, lists and names with dots in them."""
    if isinstance(value, list):
        return [found for item in value for found in values_at(item, path)]
    if not isinstance(value, Mapping):
        return [] if path or value is None else [value]
    found = values_at(value.get(path), "")
    for dot in re.finditer(r"\.", path) if "." in path else ():
        found += values_at(value.get(path[: dot.start()]), path[dot.end() :])
    return found


def texts_at(document: Mapping[str, Any], paths: tuple[str, ...]) -> list[str]:
    texts = []
    for path in paths:
        value = document.get(path)
        texts += [value] if type(value) is str else map(as_text, values_at(document, path))
    return texts


def as_text(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def as_number(field: Field, value: Any, round_up: bool = False) -> float:
    """A value as the field's type holds it, but for truncation. Raises `ValueError`."""
    if field.type in DATE_TYPES:
        return _milliseconds(field, str(value), round_up)
    if field.type == "boolean":
        return float(is_true(value))
    number = float(value)
    match field.type:
        case "float":
            return float(np.float32(number))
        case "half_float":
            return float(np.float16(number))
        case "rank_feature":
            rising = is_true(field.mapping.get("positive_score_impact", True))
            stored = np.float32(number) if rising else np.float32(1) / np.float32(number)
            return float((stored.view(np.uint32) >> 15 << 15).view(np.float32))
    return number


def as_stored(field: Field, value: Any) -> float:
    number = as_number(field, value)
    if field.type == "scaled_float":
        factor = float(field.mapping["scaling_factor"])
        return float(np.floor(number * factor + 0.5) * (1 / factor))
    return float(int(number)) if field.type in ("long", "integer", "short", "byte") else number


def _milliseconds(field: Field, text: str, round_up: bool) -> float:
    """With `round_up`, a date with no time of day stands for its last millisecond."""
    for name in field.mapping.get("format", "date_optional_time||epoch_millis").split("||"):
        if name.startswith("epoch_"):
            if re.fullmatch(r"-?\d+(\.\d+)?", text):
                return float(text) * (1000 if name == "epoch_second" else 1)
        elif not _ISO_FORMATS.fullmatch(name):
            raise unsupported(f'the date format "{name}" of the field "{field.name}"')
        elif re.fullmatch(r"\d{4}(-\d\d(-\d\d(T.+)?)?)?", text):
            moment = datetime.fromisoformat(text + "0000-01-01"[len(text) :])
            elapsed = moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH
            return elapsed // timedelta(milliseconds=1) + (_DAY - 1) * (
                round_up and "T" not in text
            )
    raise ValueError(text)
