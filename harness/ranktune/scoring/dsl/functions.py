"""The clauses that score by stored numbers: `function_score` and `rank_feature`."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from ranktune.index.dates import epoch_milliseconds
from ranktune.index.schema import DATE_TYPES, NUMBER_TYPES, Field, is_true
from ranktune.scoring.arithmetic import BOOST_MODES
from ranktune.scoring.dsl.context import CannotTakeApartError, Context, only, single, value
from ranktune.scoring.dsl.dates import duration
from ranktune.scoring.dsl.discovery import FORMULAS
from ranktune.scoring.dsl.lucene import ALL, NOTHING, Atom, Function, FunctionScore, Opaque, Query
from ranktune.scoring.signals import (
    DECAYS,
    FEATURE_FUNCTIONS,
    MODIFIERS,
    Decay,
    Feature,
    FieldValue,
)

Parameters = Mapping[str, Any]
_SCORE_MODES = ("multiply", "sum", "avg", "first", "max", "min")


def function_score(context: Context, body: Parameters, parse: Callable[[Any], Query]) -> Query:
    only(body, ("query", "functions", "score_mode", "boost_mode", "max_boost", "weight", *FORMULAS))
    inline = {key: body[key] for key in ("weight", *FORMULAS) if key in body}
    written = body.get("functions", [inline] if inline else [])
    functions = [_function(context, each, parse) for each in written]
    score_mode = body.get("score_mode", "multiply").lower()
    boost_mode = body.get("boost_mode", "multiply").lower()
    if score_mode not in _SCORE_MODES or boost_mode not in BOOST_MODES:
        raise CannotTakeApartError
    if len(functions) == 1 and functions[0].filter is None:
        score_mode = "first"
    query = parse(body["query"]) if "query" in body else ALL
    max_boost = single(body.get("max_boost", math.inf))
    return FunctionScore(query, functions, score_mode, boost_mode, max_boost)


def _function(context: Context, written: Parameters, parse: Callable[[Any], Query]) -> Function:
    only(written, ("filter", "weight", *FORMULAS))
    filtered = "filter" in written and "match_all" not in written["filter"]
    column: Atom | Opaque | None = None
    for kind in written.keys() & set(FORMULAS):
        try:
            column = _column(context, kind, written[kind])
        except (CannotTakeApartError, ValueError, OverflowError):
            if "_score" in repr(written[kind]):
                raise CannotTakeApartError from None
            where = {"query": {"bool": {"filter": written["filter"]}}} if filtered else {}
            column = Opaque(
                {"function_score": {**where, kind: written[kind], "boost_mode": "replace"}}
            )
    weight = value(written.get("weight", 1))
    return Function(column, weight, parse(written["filter"]) if filtered else None)


def _column(context: Context, kind: str, parameters: Parameters) -> Atom:
    if kind == "field_value_factor":
        only(parameters, ("field", "factor", "modifier", "missing"))
        modifier, missing = parameters.get("modifier", "none").lower(), parameters.get("missing")
        if modifier not in MODIFIERS:
            raise CannotTakeApartError
        name, factor = _numeric(context, parameters["field"]).name, parameters.get("factor", 1)
        missing = None if missing is None else float(missing)
        return Atom(FieldValue(name, single(factor), modifier, missing))
    if kind not in DECAYS or str(parameters.get("multi_value_mode", "min")).lower() != "min":
        raise CannotTakeApartError
    (name,) = parameters.keys() - {"multi_value_mode"}
    field, curve = _numeric(context, name), parameters[name]
    only(curve, ("origin", "scale", "offset", "decay"))
    dated = field.type in DATE_TYPES
    origin = float(epoch_milliseconds(curve.get("origin"), field) if dated else curve["origin"])
    distance = duration if dated else float
    scale, decay = distance(curve["scale"]), float(curve.get("decay", 0.5))
    if not (scale > 0 and 0 < decay < 1):
        raise CannotTakeApartError
    return Atom(Decay(field.name, kind, origin, scale, distance(curve.get("offset", 0)), decay))


def _numeric(context: Context, name: str) -> Field:
    field = context.schema.field(name)
    if field is None or field.nested or field.type not in (*NUMBER_TYPES, "date"):
        raise CannotTakeApartError
    return field


def rank_feature(context: Context, body: Parameters) -> Query:
    only(body, ("field", *FEATURE_FUNCTIONS))
    name = body["field"]
    field = context.schema.field(name) or context.schema.field(name.rpartition(".")[0])
    if field is None:
        return NOTHING
    if field.type != "rank_feature":
        raise CannotTakeApartError
    function = next((key for key in FEATURE_FUNCTIONS if key in body), "saturation")
    parameters = body.get(function, {})
    if function == "log" and not is_true(field.mapping.get("positive_score_impact", True)):
        raise CannotTakeApartError
    parameter = parameters.get("scaling_factor" if function == "log" else "pivot")
    if function == "saturation" and parameter is None and not context.ours:
        raise CannotTakeApartError  # The default pivot counts deleted documents.
    parameter = None if parameter is None else single(parameter)
    return Atom(Feature(field.name, function, parameter, single(parameters.get("exponent", 1))))
