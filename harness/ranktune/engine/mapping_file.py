"""`--mapping`: a create-index body, in the forms in which people keep one."""

import copy
from collections.abc import Mapping
from typing import Any

from ranktune.collection.detection import CONSOLE_LINE
from ranktune.collection.text import parse_json, read_text
from ranktune.engine.bodies import Json, portable
from ranktune.errors import InputError

_PARTS = {"settings", "mappings", "aliases"}
_INSIDE_MAPPINGS = {"properties", "dynamic_templates"}


def read_mapping(data: Any) -> Json:
    """The body itself, its mappings alone, an index template, or the answer to `GET index`."""
    given = isinstance(data, Mapping)
    place = "The mapping" if given else str(data)
    body = copy.deepcopy(dict(data)) if given else _read(data)
    if isinstance(body, dict):
        if "index_patterns" in body:
            body = body.get("template") or {part: body[part] for part in _PARTS & body.keys()}
        if body.keys() & _INSIDE_MAPPINGS:
            body = {"mappings": body}
        elif not body.keys() & _PARTS:
            body = _only_value(body, _PARTS)
            body.pop("aliases", None)  # They belong to the index that this was read from.
    if not isinstance(body, dict) or not body or body.keys() - _PARTS:
        raise InputError(f'{place} is no create-index body. It takes "settings" and "mappings".')
    for part, value in body.items():
        if not isinstance(value, dict):
            raise InputError(f'{place}: "{part}" must be an object.')
    mappings = body.get("mappings", {})
    if not mappings.keys() & _INSIDE_MAPPINGS:
        mappings = _only_value(mappings, _INSIDE_MAPPINGS)  # Before 7.0 a type's name came first.
    _check_fields(mappings, place, "mappings")
    templates = mappings.get("dynamic_templates", [])
    if not isinstance(templates, list) or not all(map(_is_named_template, templates)):
        raise InputError(f'{place}: "dynamic_templates" must be a list of {{"name": {{...}}}}.')
    return body | portable({**body, "mappings": mappings})


def _read(path: Any) -> Any:
    text = read_text(path)
    start = console.end() if (console := CONSOLE_LINE.match(text)) else 0
    return parse_json(text[start:], path, text.count("\n", 0, start) + 1)


def _only_value(table: Json, keys: set[str]) -> Json:
    inner = next(iter(table.values()), None)
    return inner if len(table) == 1 and isinstance(inner, dict) and inner.keys() & keys else table


def _is_named_template(named: Any) -> bool:
    return isinstance(named, dict) and all(
        isinstance(each, dict) and isinstance(each.get("mapping", {}), dict)
        for each in named.values()
    )


def _check_fields(mapping: Any, place: str, name: str) -> None:
    if not isinstance(mapping, dict) or not all(
        isinstance(mapping.get(key, {}), dict) for key in ("properties", "fields")
    ):
        raise InputError(f'{place}: "{name}" must be an object, such as {{"type": "text"}}.')
    if mapping.get("type") == "alias" and "path" not in mapping:
        raise InputError(f'{place}: the alias "{name}" needs a "path".')
    for key in ("properties", "fields"):
        for child, inner in mapping.get(key, {}).items():
            _check_fields(inner, place, child)
