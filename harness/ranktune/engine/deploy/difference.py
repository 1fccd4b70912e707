"""What it takes for a live index to score as a result's index does."""

import copy
from collections.abc import Mapping
from functools import reduce
from operator import getitem
from typing import Any

from ranktune.engine.bodies import Json, flat_settings, similarity_update, spelled, updated
from ranktune.errors import InputError
from ranktune.index.schema import Field, Schema, is_true

_BUILT_IN = ("BM25", "boolean")
_BM25_DEFAULTS = {"k1": 1.2, "b": 0.75}
# The parts of a field's mapping that are fixed once it holds documents.
_FIXED = ("type", "analyzer", "search_analyzer", "quote_analyzer", "norms", "index_options")
_SCORING_KEYS = (*_FIXED, "search_quote_analyzer", "similarity")


def redefinitions(name: str, live: Schema, wanted: Schema) -> dict[str, Json] | str:
    """New definitions for the live index's own similarities, or why no such thing will do."""
    definitions: dict[str, Json] = {}
    users: dict[str, str] = {}
    for field in _scored(wanted):
        own = live.field(field.name)
        if own is None and live.field(field.source) is None:
            raise InputError(
                f'{name} has no field "{field.name}", so this result was tuned on other documents. '
                "Name the right index with --index."
            )
        if own is None:
            return f"{field.name} is a new field"
        if changed := [part for part in _FIXED if getattr(own, part) != getattr(field, part)]:
            return f"the {changed[0]} of {field.name} changes"
        if live.discounts_overlaps(own) != wanted.discounts_overlaps(field):
            return f"discount_overlaps of {field.name} changes"
        definition = dict(wanted.similarity(field.similarity))
        if own.similarity in _BUILT_IN and not _same(definition, live.similarity(own.similarity)):
            return f"{field.name} is mapped to the built-in {own.similarity}, which cannot change"
        if not _same(definitions.setdefault(own.similarity, definition), definition):
            return f"{users[own.similarity]} and {field.name} need a similarity each, but share one"
        users[own.similarity] = field.name
    if not spelled(_analysis(wanted)).items() <= spelled(_analysis(live)).items():
        return "the analysis settings change"
    # Other fields, such as keywords, may follow a similarity of the same name.
    shared = {
        key: dict(each) for key, each in wanted.similarities.items() if key in live.similarities
    }
    return {
        key: each
        for key, each in (shared | definitions).items()
        if not _same(each, live.similarity(key))
    }


def rebuilt_body(live: Schema, wanted: Schema) -> Json:
    """The live body with the result's analysis and similarities. All else stays the user's."""
    body = copy.deepcopy(dict(live.body))
    for field in _scored(wanted):
        own, parent = live.field(field.name), live.field(field.source)
        path = own.path if own else (*(parent or field).path, "fields", field.path[-1])
        holder = reduce(getitem, path[:-2], body["mappings"]).setdefault(path[-2], {})
        old = holder.get(path[-1], {}) if own and own.is_text else {}
        kept = {key: value for key, value in old.items() if key not in _SCORING_KEYS}
        if own and "fields" in own.mapping:
            kept["fields"] = holder[path[-1]]["fields"]
        holder[path[-1]] = kept | {k: v for k, v in field.mapping.items() if k in _SCORING_KEYS}
    settings = flat_settings(body["settings"])
    definitions = {"default": {}, **wanted.similarities}
    return updated(
        body, similarity_update(settings, definitions) | flat_settings(_analysis(wanted))
    )


def _scored(schema: Schema) -> list[Field]:
    return [field for field in schema.fields.values() if field.is_text and field.indexed]


def _analysis(schema: Schema) -> Json:
    return {name: value for name, value in schema.settings.items() if name.startswith("analysis.")}


def _same(one: Mapping[str, Any], other: Mapping[str, Any]) -> bool:
    return _completed(one) == _completed(other)


def _completed(definition: Mapping[str, Any]) -> dict[str, float | str]:
    defaults = _BM25_DEFAULTS if str(definition.get("type")).endswith("BM25") else {}
    overlaps = is_true(definition.get("discount_overlaps", True))
    return spelled({**defaults, **definition, "discount_overlaps": overlaps})
