"""A document's values for a field, read as the engine reads them."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from ranktune.analysis.filters import unsupported
from ranktune.index.dates import epoch_milliseconds
from ranktune.index.schema import DATE_TYPES, NUMBER_TYPES, Field, Schema, is_true

COLUMN_TYPES = NUMBER_TYPES | DATE_TYPES | {"boolean", "rank_feature"}


def sources_of(field: Field, schema: Schema) -> tuple[str, ...]:
    """The paths in a document whose values are indexed in this field."""
    if field.nested:
        raise unsupported(f'nested fields, such as "{field.name}"')
    if field.mapping.get("null_value") is not None:
        raise unsupported(f'"null_value", which the field "{field.name}" has')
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
    texts: list[str] = []
    for path in paths:
        value = document.get(path)
        texts += [value] if type(value) is str else map(as_text, values_at(document, path))
    return texts


def as_text(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def as_number(field: Field, value: Any, round_up: bool = False) -> float:
    """A value as the field's type holds it, but for truncation. Raises `ValueError`."""
    if field.type in DATE_TYPES:
        return epoch_milliseconds(value, field, round_up)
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
