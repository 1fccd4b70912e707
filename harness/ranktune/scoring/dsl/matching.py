"""The full-text clauses: `match`, `match_phrase`, `multi_match` and `combined_fields`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ranktune.index.schema import DATE_TYPES, NUMBER_TYPES, Field, is_true
from ranktune.scoring.dsl.context import CannotTakeApartError, Context, listed, only, value
from ranktune.scoring.dsl.lucene import ALL, NOTHING, Bool, DisMax, Opaque, Query, boosted
from ranktune.scoring.dsl.minimum import minimum_should_match
from ranktune.scoring.dsl.slots import Boosted, spell
from ranktune.scoring.dsl.text import (
    AcrossFields,
    AsOneField,
    InField,
    boolean_query,
    phrase_query,
    reads_as_graph,
)
from ranktune.scoring.values import Value, times

Parameters = Mapping[str, Any]
CONSTANT_TYPES = frozenset([*NUMBER_TYPES, *DATE_TYPES, "ip", "unsigned_long", "constant_keyword"])
"""A match in a field of these types scores its boost."""
_PHRASE = ("query", "analyzer", "slop", "zero_terms_query")
_FUZZY = ("fuzziness", "prefix_length", "max_expansions", "fuzzy_transpositions", "fuzzy_rewrite")
_BOOLEAN = ("query", "analyzer", "operator", "minimum_should_match", *_FUZZY)
_MATCH = (*_BOOLEAN, "lenient", "zero_terms_query", "auto_generate_synonyms_phrase_query")
_PARAMETERS = {
    "match": _MATCH,
    "match_phrase": _PHRASE,
    "match_phrase_prefix": (*_PHRASE, "max_expansions"),
    "match_bool_prefix": _BOOLEAN,
}
_PER_FIELD = {
    "best_fields": "match",
    "most_fields": "match",
    "phrase": "match_phrase",
    "phrase_prefix": "match_phrase_prefix",
    "bool_prefix": "match_bool_prefix",
}
_MULTI_MATCH = frozenset([*_MATCH, "slop", "fields", "type", "tie_breaker"])


def match(context: Context, kind: str, name: str, parameters: Parameters) -> Query:
    only(parameters, _PARAMETERS[kind])
    field = context.schema.field(name)
    if field is None:
        if name.startswith("_") or "." in name:
            raise CannotTakeApartError  # A metadata field, or a key inside a flattened one.
        return NOTHING
    return _in_field(context, kind, field, parameters)


def multi_match(context: Context, parameters: Parameters) -> Query:
    only(parameters, _MULTI_MATCH)
    kind = parameters.get("type", "best_fields")
    tie = value(parameters.get("tie_breaker", kind in ("most_fields", "bool_prefix")))
    written = parameters.get("fields") or context.schema.settings.get("query.default_field", "*")
    fields = _resolved(context, written)
    if "*" in [_split(entry)[0] for entry in listed(written)]:
        parameters = {"lenient": True, **parameters}
    if kind == "cross_fields":
        queries = [
            _across(context, analyzer, group, tie, parameters)
            for analyzer, group in _by_analyzer(fields, parameters).items()
        ]
    else:
        queries = [
            boosted(_in_field(context, _PER_FIELD[kind], field, parameters), boost)
            for field, boost in fields
        ]
    return queries[0] if len(queries) == 1 else DisMax(queries, tie)


def combined_fields(context: Context, parameters: Parameters) -> Query:
    only(parameters, (*_MATCH, "fields"))
    fields = _resolved(context, parameters["fields"])
    if not fields:
        return NOTHING
    analyzers = {field.search_analyzer for field, _ in fields}
    usable = all(
        field.type == "text" and field.norms and context.has_terms(field) for field, _ in fields
    )
    # The engine scores the combined field by the default similarity, whatever its parts use.
    scored_as = replace(fields[0][0], name="", similarity="default")
    if len(analyzers) > 1 or not usable or not context.has_terms(scored_as):
        raise CannotTakeApartError
    weights = {field.name: context.settled(boost) for field, boost in fields}
    maker = AsOneField(context, weights, scored_as, _is_and(parameters))
    return _boolean(maker, analyzers.pop(), parameters)


def search_analyzer(field: Field, quoted: bool = False) -> str:
    if field.type != "keyword":
        return field.quote_analyzer if quoted else field.search_analyzer
    normalizer = field.mapping.get("normalizer")
    if is_true(field.mapping.get("split_queries_on_whitespace")):
        if normalizer:
            raise CannotTakeApartError
        return "whitespace"
    return f"normalizer:{normalizer}" if normalizer else "keyword"


def _in_field(context: Context, kind: str, field: Field, parameters: Parameters) -> Query:
    """One field's share of a query. Only what cannot be replayed becomes a column."""
    try:
        if not context.has_terms(field) or "prefix" in kind or _is_fuzzy(parameters):
            raise CannotTakeApartError
        analyzer = parameters.get("analyzer") or search_analyzer(field, kind == "match_phrase")
        if kind == "match":
            return _boolean(InField(context, field), analyzer, parameters)
        tokens = context.vocabulary.tokens(analyzer, spell(parameters["query"]))
        if len(tokens) > 1 and int(parameters.get("slop", 0)):
            raise CannotTakeApartError
        spanning = any(token.position_length > 1 for token in tokens)
        if spanning and not reads_as_graph(context.schema, analyzer):
            raise CannotTakeApartError
        return phrase_query(InField(context, field), tokens) if tokens else _no_terms(parameters)
    except CannotTakeApartError:
        own = {key: parameters[key] for key in _PARAMETERS[kind] if key in parameters}
        clause: dict[str, Any] = {kind: {field.name: own}}
        if "lenient" in parameters and kind != "match":
            shared = {key: parameters[key] for key in parameters.keys() - {"boost", "tie_breaker"}}
            clause = {"multi_match": {**shared, "fields": [field.name]}}
        return Opaque(clause, constant=field.type in CONSTANT_TYPES)


def _is_fuzzy(parameters: Parameters) -> bool:
    return parameters.get("fuzziness") is not None


def _is_and(parameters: Parameters) -> bool:
    return {"or": False, "and": True}[str(parameters.get("operator", "or")).lower()]


def _boolean(maker: InField, analyzer: str, parameters: Parameters) -> Query:
    context = maker.context
    tokens = context.vocabulary.tokens(analyzer, spell(parameters["query"]))
    if not tokens:
        return _no_terms(parameters)
    required = _is_and(parameters)
    phrases = is_true(parameters.get("auto_generate_synonyms_phrase_query", True))
    query = boolean_query(
        maker, tokens, required, reads_as_graph(context.schema, analyzer), phrases
    )
    if isinstance(query, Bool) and "minimum_should_match" in parameters:
        query.minimum = minimum_should_match(parameters["minimum_should_match"], len(query.should))
    return query


def _no_terms(parameters: Parameters) -> Query:
    return ALL if str(parameters.get("zero_terms_query")).lower() == "all" else NOTHING


def _by_analyzer(
    fields: Sequence[tuple[Field, Value]], parameters: Parameters
) -> dict[str, list[tuple[Field, Value]]]:
    groups: dict[str, list[tuple[Field, Value]]] = {}
    for field, boost in fields:
        name = parameters.get("analyzer") or search_analyzer(field)
        # The engine tells analysers apart by name, so `standard` is not the unnamed default.
        unnamed = field.is_text and not field.mapping.keys() & {"analyzer", "search_analyzer"}
        name = "" if unnamed and "analyzer" not in parameters else name
        groups.setdefault(name, []).append((field, boost))
    return groups


def _across(
    context: Context,
    analyzer: str,
    group: Sequence[tuple[Field, Value]],
    tie: Value,
    parameters: Parameters,
) -> Query:
    first, boost = group[0]
    if len(group) == 1:
        return boosted(_in_field(context, "match", first, parameters), boost)
    if _is_fuzzy(parameters) or not all(context.has_terms(field) for field, _ in group):
        raise CannotTakeApartError
    return _boolean(
        AcrossFields(context, group, tie), analyzer or first.search_analyzer, parameters
    )


def _resolved(context: Context, written: Any) -> list[tuple[Field, Value]]:
    """The mapped fields that entries such as `title^2` and `name.*` stand for."""
    schema = context.schema
    found: dict[str, tuple[Field, Value]] = {}
    for pattern, boost in dict(map(_split, listed(written))).items():
        for name in schema.matching(pattern) if "*" in pattern else [pattern]:
            field = schema.field(name)
            if field is None and (name.startswith("_") or schema.field(name.split(".")[0])):
                raise CannotTakeApartError
            if field is None or ("*" in pattern and not _is_searchable(field)):
                continue
            earlier = found[field.name][1] if field.name in found else 1.0
            found[field.name] = field, times(earlier, boost)
    return list(found.values())


def _is_searchable(field: Field) -> bool:
    return field.is_text or field.type in ("keyword", "boolean", "wildcard", *CONSTANT_TYPES)


def _split(entry: Any) -> tuple[str, Value]:
    if isinstance(entry, Boosted):
        return entry.field, value(entry.boost)
    name, caret, boost = entry.partition("^")
    return name, value(boost if caret else 1.0)
