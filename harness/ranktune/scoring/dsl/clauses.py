"""From a clause of the query DSL to the query that Lucene would be given."""

from collections.abc import Mapping
from typing import Any

from ranktune.errors import NotReplayableError
from ranktune.index.keys import Ids, Numbers
from ranktune.index.schema import DATE_TYPES, NUMBER_TYPES, is_true
from ranktune.scoring.dsl import functions, matching
from ranktune.scoring.dsl.context import CannotTakeApartError, Context, listed, only, value
from ranktune.scoring.dsl.discovery import FIELD_CLAUSES
from ranktune.scoring.dsl.lucene import (
    ALL,
    NOTHING,
    Atom,
    Bool,
    Boosting,
    ConstantScore,
    DisMax,
    Opaque,
    Query,
    boosted,
)
from ranktune.scoring.dsl.minimum import minimum_should_match
from ranktune.scoring.dsl.slots import spell

Parameters = Mapping[str, Any]
_CONSTANT = frozenset(
    [
        *("terms", "range", "exists", "prefix", "wildcard", "regexp", "script", "ids"),
        *("geo_distance", "geo_bounding_box", "geo_polygon", "geo_shape"),
    ]
)
_OCCURRENCES = ("should", "must", "filter", "must_not")
_MALFORMED = (AttributeError, LookupError, TypeError, ValueError)


def parse_clause(context: Context, clause: Any) -> Query:
    """What we cannot take apart, or make no sense of, is left for the engine to score or refuse."""
    try:
        ((kind, body),) = clause.items()
        field = None
        if kind in FIELD_CLAUSES:
            ((field, body),) = body.items()
            body = body if isinstance(body, dict) else {FIELD_CLAUSES[kind]: body}
        boost = value(body.get("boost", 1))
    except _MALFORMED:
        return Opaque(clause)
    try:
        return boosted(_parse(context, kind, field, body), boost)
    except (CannotTakeApartError, *_MALFORMED):
        if kind == "function_score" and body.get("boost_mode", "multiply") != "multiply":
            return Opaque(clause)  # Its boost goes into its query, and does not scale its score.
        bare = {key: each for key, each in body.items() if key not in ("boost", "_name")}
        mapped = context.schema.field(field) if kind == "term" and field else None
        constant = kind in _CONSTANT and "rewrite" not in body
        constant |= mapped is not None and mapped.type in matching.CONSTANT_TYPES
        return boosted(Opaque({kind: bare if field is None else {field: bare}}, constant), boost)


def _parse(context: Context, kind: str, field: str | None, body: Parameters) -> Query:
    match kind:
        case "multi_match":
            return matching.multi_match(context, body)
        case "match" | "match_phrase" | "match_phrase_prefix" | "match_bool_prefix" if field:
            return matching.match(context, kind, field, body)
        case "combined_fields":
            return matching.combined_fields(context, body)
        case "bool":
            return _bool(context, body)
        case "dis_max":
            only(body, ("queries", "tie_breaker"))
            return DisMax(_all(context, body["queries"]), value(body.get("tie_breaker", 0)))
        case "constant_score":
            only(body, ("filter",))
            return ConstantScore(parse_clause(context, body["filter"]))
        case "boosting":
            only(body, ("positive", "negative", "negative_boost"))
            positive, negative = _all(context, [body["positive"], body["negative"]])
            return Boosting(positive, negative, value(body["negative_boost"]))
        case "function_score":
            return functions.function_score(context, body, lambda each: parse_clause(context, each))
        case "rank_feature":
            return functions.rank_feature(context, body)
        case "term" if field:
            return _term(context, field, body)
        case "exists":
            return _exists(context, body)
        case "ids":
            only(body, ("values",))
            return Atom(Ids(tuple(map(spell, listed(body["values"])))))
        case "match_all" | "match_none":
            only(body, ())
            return ALL if kind == "match_all" else NOTHING
        case "hybrid":
            raise NotReplayableError("a hybrid query is normalised by a search pipeline")
    raise CannotTakeApartError


def _bool(context: Context, body: Parameters) -> Query:
    only(body, (*_OCCURRENCES, "minimum_should_match", "adjust_pure_negative"))
    should, must, filters, must_not = (_all(context, body.get(key, [])) for key in _OCCURRENCES)
    if not (should or must or filters):
        if not must_not:
            return ALL
        filters = [ALL] if is_true(body.get("adjust_pure_negative", True)) else []
    minimum = minimum_should_match(body.get("minimum_should_match", 0), len(should))
    return Bool(should, must, filters, must_not, minimum)


def _term(context: Context, name: str, body: Parameters) -> Query:
    only(body, ("value",))
    if isinstance(body["value"], list | dict):
        raise CannotTakeApartError
    text, field = spell(body["value"]), context.schema.field(name)
    if name == "_id":
        return Atom(Ids((text,)))
    if field is None and not name.startswith("_") and "." not in name:
        return NOTHING
    if field and field.type == "boolean" and context.can_score(field) and text in ("true", "false"):
        return context.vocabulary.term(field, text[0].upper())
    if field is None or not context.has_terms(field):
        raise CannotTakeApartError
    if normalizer := field.mapping.get("normalizer"):
        text = context.vocabulary.tokens(f"normalizer:{normalizer}", text)[0].text
    return context.vocabulary.term(field, text)


def _exists(context: Context, body: Parameters) -> Query:
    only(body, ("field",))
    field = context.schema.field(body["field"])
    if field is None or field.nested or field.type not in (*NUMBER_TYPES, *DATE_TYPES):
        raise CannotTakeApartError
    if not is_true(field.mapping.get("doc_values", True)):
        raise CannotTakeApartError
    return ConstantScore(Atom(Numbers(field.name)))


def _all(context: Context, clauses: Any) -> list[Query]:
    return [parse_clause(context, clause) for clause in listed(clauses)]
