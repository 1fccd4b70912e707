"""The create-index body for a corpus: ranktune's own, or the user's with its gaps filled."""

from collections.abc import Iterable
from functools import reduce
from operator import getitem
from typing import Any

import orjson

from ranktune.analysis.settings import analysis_settings, field_analyzers
from ranktune.collection.fields import FieldProfile
from ranktune.collection.profile import Profile
from ranktune.collection.signals import check_signals
from ranktune.collection.text import read_text
from ranktune.engine.bodies import METADATA_FIELDS, Json, flat_settings, nested_settings
from ranktune.engine.dynamic import KEYWORD, declare_dynamic_fields
from ranktune.engine.mapping_file import read_mapping
from ranktune.engine.mentions import Mentions, stands_for, without_boost
from ranktune.errors import InputError, suggest
from ranktune.index.schema import Schema
from ranktune.options import Options

_SPARE_FIELDS = 30
"""How many of the commonest fields are mapped although nothing names them, for later filters."""
_DEFAULT_FIELD_LIMIT = 1000
_LONGEST_KEYWORD = 32766 // 4
_TYPES = {"integer": "long", "number": "double", "date": "date", "bool": "boolean"}
_PAGERANK = "pagerank"


def index_body(options: Options, profile: Profile) -> tuple[Json, tuple[str, ...]]:
    """The body, and the fields that the default query searches."""
    analyzer, analysis = analysis_settings(options)
    text = field_analyzers(analyzer, analysis)
    if options.mapping is None:
        fields = search_fields(options, list(profile.fields), list(profile.prose_fields), "corpus")
        body = _own_body(options, profile, fields, text)
    else:
        body = read_mapping(options.mapping)
        declare_dynamic_fields(body["mappings"], _storable(profile))
        schema = Schema.from_body(body)
        prose = searchable(profile.prose_fields, schema)
        fields = search_fields(options, [*schema.fields, *schema.aliases], prose, "mapping")
        if options.analyzer or analysis:
            _reanalyse(body, schema, fields, text)
    if options.links is not None:
        body["mappings"].setdefault("properties", {})[_PAGERANK] = {"type": "rank_feature"}
    settings = flat_settings(body["settings"]) | flat_settings({"analysis": analysis})
    return body | {"settings": nested_settings(settings)}, fields


def searchable(names: Iterable[str], schema: Schema) -> list[str]:
    """Those that a plain text query can match. A nested field needs a query of its own."""
    found = filter(None, map(schema.field, names))
    return [field.name for field in found if field.is_text and not field.nested]


def search_fields(
    options: Options, known: list[str], prose: list[str], where: str
) -> tuple[str, ...]:
    """`--fields` with its patterns spelled out and its names checked, or else the prose."""
    if not (options.fields or prose or options.template is not None or options.template_id):
        raise InputError(
            f"No field of the {where} looks like prose. Name those to search with --fields. "
            + suggest("", known)
        )
    chosen: list[str] = []
    for given in options.fields:
        pattern = without_boost(given)
        names = [name for name in known if stands_for(pattern, name)]
        if not names:
            raise InputError(f'The {where} has no field "{pattern}". {suggest(pattern, known)}')
        chosen += [name + given.removeprefix(pattern) for name in names]
    return tuple(dict.fromkeys(chosen or prose))


def _own_body(options: Options, profile: Profile, fields: tuple[str, ...], text: Json) -> Json:
    """Other fields stay in `_source` unmapped, so a catalogue's thousands of them cost nothing."""
    check_signals(options, profile)
    storable = _storable(profile)
    searched = {without_boost(field) for field in fields}
    if unfit := sorted(searched - storable.keys()):
        raise InputError(
            f'The field "{unfit[0]}" cannot be searched: it is an object in some documents, '
            "or the engine does not allow its name. Leave it out of --fields."
        )
    mentions = _mentions(options)
    signals = {(options.sort or "").partition(":")[0], options.popularity, options.recency}
    plain = [name for name, field in storable.items() if field.kind != "prose"]
    spare = set(sorted(plain, key=lambda name: -storable[name].documents)[:_SPARE_FIELDS])
    properties: Json = {}
    for name, field in storable.items():
        exact = f"{name}.keyword" in mentions.names or f"{name}.keyword" in signals
        named = exact or name in mentions.names or name in signals
        prose = field.kind == "prose" and (name in mentions.names or options.template_id)
        mapping: Json
        if name in mentions.features:
            mapping = {"type": "rank_feature"}
        elif name in searched or prose or (field.kind not in _TYPES and mentions.searches(name)):
            mapping = {"type": "text", **text}
        elif named or name in spare or mentions.searches(name):
            mapping = _value_mapping(field, needed=named)
        else:
            continue
        properties[name] = mapping | ({"fields": {"keyword": dict(KEYWORD)}} if exact else {})
    settings: Json = {"number_of_shards": 1}
    if (count := sum(name.count(".") + 2 for name in properties)) > _DEFAULT_FIELD_LIMIT:
        settings["mapping.total_fields.limit"] = count
    return {"settings": settings, "mappings": {"dynamic": False, "properties": _tree(properties)}}


def _value_mapping(field: FieldProfile, needed: bool) -> Json:
    if field.kind not in _TYPES:
        return {**KEYWORD, "ignore_above": _LONGEST_KEYWORD} if needed else dict(KEYWORD)
    # The engine refuses a blank date, and an integer that nothing uses may overflow a long.
    lenient = field.kind == "date" or (field.kind == "integer" and not needed)
    return {"type": _TYPES[field.kind], **({"ignore_malformed": True} if lenient else {})}


def _storable(profile: Profile) -> dict[str, FieldProfile]:
    """The fields that can have a mapping: not the engine's own, and never also an object."""
    parents = {name[:at] for name in profile.fields for at, c in enumerate(name) if c == "."}
    return {
        name: field
        for name, field in profile.fields.items()
        if field.kind != "mixed"
        and name not in parents
        and name not in METADATA_FIELDS
        and all(part.strip() for part in name.split("."))
    }


def _mentions(options: Options) -> Mentions:
    if options.template is None:
        return Mentions()
    if isinstance(options.template, dict):
        return Mentions.of(orjson.dumps(options.template, default=str).decode())
    # A stored template's source may be JSON inside a JSON string.
    return Mentions.of(read_text(options.template).replace('\\"', '"'))


def _tree(flat: Json) -> Json:
    tree: Json = {}
    for name, mapping in flat.items():
        *objects, leaf = name.split(".")
        level = tree
        for part in objects:
            level = level.setdefault(part, {"properties": {}})["properties"]
        level[leaf] = mapping
    return tree


def _reanalyse(body: Json, schema: Schema, fields: tuple[str, ...], text: Json) -> None:
    for name in fields:
        if (field := schema.field(without_boost(name))) and field.type == "text":
            mapping: Any = reduce(getitem, field.path, body["mappings"])
            for key in ("search_analyzer", "search_quote_analyzer"):
                mapping.pop(key, None)
            mapping.update(text)
