"""Declaring in advance the fields that the engine would map as it met them.

Each field met during a load costs a cluster-state update, and thousands of those take minutes and
time out. A field whose mapping is not certain is left to the engine.
"""

import re
from collections.abc import Mapping
from typing import Any

import orjson

from ranktune.collection.fields import FieldProfile
from ranktune.engine.bodies import Json
from ranktune.engine.mentions import stands_for
from ranktune.index.schema import Schema, is_true

KEYWORD = {"type": "keyword", "ignore_above": 256}
_JSON_TYPES = {
    "prose": "string",
    "keyword": "string",
    "date": "date",
    "integer": "long",
    "number": "double",
    "bool": "boolean",
}
_DEFAULTS: dict[str, Json] = {
    "string": {"type": "text", "fields": {"keyword": KEYWORD}},
    "double": {"type": "float"},
    "long": {"type": "long"},
    "boolean": {"type": "boolean"},
    "date": {"type": "date"},
}


def declare_dynamic_fields(mappings: Json, fields: Mapping[str, FieldProfile]) -> None:
    schema = Schema.from_body({"mappings": mappings})
    templates = [each for named in mappings.get("dynamic_templates", ()) for each in named.values()]
    for name, field in fields.items():
        found = _json_type(field, mappings)
        if not found or schema.field(name) or name in mappings.get("runtime", ()):
            continue
        template = next((each for each in templates if _applies(each, name, found)), None)
        if template and "mapping" not in template:
            continue
        parent = _dynamic_parent(mappings, name, templates)
        if parent is not None:
            leaf = name.rpartition(".")[2]
            mapping = _filled(template["mapping"], leaf, found) if template else _DEFAULTS[found]
            parent.setdefault("properties", {}).setdefault(
                leaf, orjson.loads(orjson.dumps(mapping))
            )


def _json_type(field: FieldProfile, mappings: Json) -> str | None:
    if field.kind == "date" and not is_true(mappings.get("date_detection", True)):
        return "string"
    detects = "dynamic_date_formats" in mappings or is_true(mappings.get("numeric_detection"))
    if detects and field.kind in ("date", "keyword"):
        return None
    return _JSON_TYPES.get(field.kind)


def _dynamic_parent(mappings: Json, name: str, templates: list[Json]) -> Json | None:
    """The object that would take this field as a new one, made if need be."""
    level: Any = mappings
    dynamic = mappings.get("dynamic", True)
    parts = name.split(".")
    for depth, part in enumerate(parts[:-1], start=1):
        properties = level.get("properties", {})
        if part not in properties:
            path = ".".join(parts[:depth])
            if not is_true(dynamic) or any(_applies(each, path, "object") for each in templates):
                return None
        level = level.setdefault("properties", properties).setdefault(part, {})
        dynamic = level.get("dynamic", dynamic)
        if level.get("type", "object") not in ("object", "nested"):
            return None
        if not is_true(level.get("enabled", True)):
            return None
    return level if is_true(dynamic) and is_true(mappings.get("enabled", True)) else None


def _applies(template: Json, path: str, found: str) -> bool:
    def fits(key: str, value: str) -> bool:
        patterns = template[key] if isinstance(template[key], list) else [template[key]]
        if template.get("match_pattern") == "regex" and not key.endswith("type"):
            return any(re.fullmatch(pattern, value) for pattern in patterns)
        return any(stands_for(pattern, value) for pattern in patterns)

    subjects = {"{}": path.rpartition(".")[2], "path_{}": path, "{}_mapping_type": found}
    verdicts = [
        fits(key.format(verb), value) == (verb == "match")
        for key, value in subjects.items()
        for verb in ("match", "unmatch")
        if key.format(verb) in template
    ]
    return bool(verdicts) and all(verdicts)


def _filled(mapping: Any, leaf: str, found: str) -> Json:
    default_type = _DEFAULTS[found]["type"]
    text = orjson.dumps({"type": default_type, **mapping}).decode()
    text = text.replace("{dynamic_type}", default_type)
    filled: Json = orjson.loads(text.replace("{name}", orjson.dumps(leaf).decode()[1:-1]))
    return filled
