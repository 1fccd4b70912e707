"""The template that stands in for a user's own, made from the options."""

import json
import re
from collections.abc import Sequence
from typing import Any

from ranktune.errors import InputError, suggest
from ranktune.index.pagerank import FIELD as PAGERANK
from ranktune.index.schema import DATE_TYPES, NUMBER_TYPES, Schema
from ranktune.options import Options
from ranktune.scoring.dsl.envelope import Envelope
from ranktune.scoring.dsl.jsontext import Span

QUERY_TYPES = (
    *("best_fields", "most_fields", "cross_fields", "combined_fields"),
    *("phrase", "phrase_prefix", "bool_prefix"),
)
SHAPING_OPTIONS = ("query_type", "sort", "popularity", "recency", "phrase_boost")
_SORTABLE = {*NUMBER_TYPES, *DATE_TYPES, "keyword", "boolean"}


def default_template(options: Options, schema: Schema, fields: Sequence[str]) -> Envelope:
    kind = options.query_type or "best_fields"
    if kind not in QUERY_TYPES:
        raise InputError(f'There is no query type "{kind}". {suggest(kind, QUERY_TYPES)}')
    text = {"query": "{{query}}", "fields": list(fields)}
    query: dict[str, Any] = (
        {kind: text} if kind == "combined_fields" else {"multi_match": {**text, "type": kind}}
    )
    defaults: dict[str, Any] = {}

    def knob(name: str, today: float) -> str:
        defaults[name] = today
        return f"<{name}>"

    extras: list[dict[str, Any]] = []
    if options.phrase_boost is not None:
        boost = knob("phrase.boost", options.phrase_boost)
        extras.append({"multi_match": {**text, "type": "phrase", "boost": boost}})
    if options.links is not None:
        extras.append({"rank_feature": {"field": PAGERANK, "boost": knob("pagerank.boost", 1.0)}})
    if extras:
        query = {"bool": {"must": [query], "should": extras}}

    # The text score is multiplied by 1 plus each signal, so a weight of 0 switches that one off.
    functions: list[dict[str, Any]] = []
    if options.popularity:
        field = _checked(schema, "--popularity", options.popularity, NUMBER_TYPES)
        factor = {"field": field, "modifier": "log1p", "missing": 0}
        functions.append({"field_value_factor": factor, "weight": knob("popularity.weight", 0.2)})
    if options.recency:
        field = _checked(schema, "--recency", options.recency, DATE_TYPES)
        defaults["recency.scale"] = "365d"
        decay = {field: {"origin": "now", "scale": "{{recency.scale}}"}}
        weight = knob("recency.weight", 0.5)
        functions.append({"filter": {"exists": {"field": field}}, "exp": decay, "weight": weight})
    if functions:
        functions.insert(0, {"weight": 1})
        query = {"function_score": {"query": query, "functions": functions, "score_mode": "sum"}}

    body = {"query": query, **({"sort": sort_clause(options.sort, schema)} if options.sort else {})}
    source = json.dumps(body, indent=2, ensure_ascii=False) + "\n"
    source = re.sub(r'(?<="weight": |."boost": )"<([\w.]+)>"', r"{{\1}}", source)
    return Envelope("the default query", source, Span(0, len(source)), source, defaults=defaults)


def sort_clause(spelled: str, schema: Schema) -> list[Any]:
    field, colon, order = spelled.rpartition(":")
    field, order = (field, order.lower()) if colon else (spelled, "desc")
    if order not in ("asc", "desc"):
        raise InputError(f'--sort {spelled}: the order "{order}" is neither asc nor desc.')
    return [{_checked(schema, "--sort", field, _SORTABLE): order}, "_score"]


def _checked(schema: Schema, option: str, name: str, types: Any) -> str:
    field = schema.field(name)
    if field is None or field.type not in types:
        fitting = [each.name for each in schema.fields.values() if each.type in types]
        problem = f"is of type {field.type}, which will not do" if field else "is not in the index"
        raise InputError(f'{option}: the field "{name}" {problem}. {suggest(name, fitting)}')
    return name
