"""The places in a search body where a number or a word could be tuned."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from ranktune.scoring.dsl.jsontext import Array, Object, Span
from ranktune.scoring.dsl.roles import (
    BOOST,
    CLAUSE_BOOST,
    DEMOTION,
    FIELD_WEIGHT,
    FIELD_WEIGHT_OF_MANY,
    OPERATOR,
    TIE,
    WEIGHT,
    Role,
)
from ranktune.scoring.dsl.roles import MINIMUM_SHOULD_MATCH as MSM
from ranktune.scoring.signals import DECAYS

FIELD_CLAUSES = {
    **dict.fromkeys(["match", "match_phrase", "match_phrase_prefix", "match_bool_prefix"], "query"),
    **dict.fromkeys(["term", "prefix", "wildcard", "regexp", "fuzzy"], "value"),
    "range": "",
}
"""Clauses of the form {field: {...}}, and the key that their short form leaves out."""
FORMULAS = ("field_value_factor", *DECAYS, "script_score", "random_score")
MANY_FIELDS = ("multi_match", "combined_fields", "query_string", "simple_query_string")
_RULES = ("term", "terms", "ids", "range", "exists", "constant_score", "rank_feature")
_CHILDREN = {
    "bool": ("must", "should"),
    "dis_max": ("queries",),
    "boosting": ("positive",),
    "hybrid": ("queries",),
    **dict.fromkeys(["function_score", "script_score", "nested", "has_child"], ("query",)),
}


class Shorthand(Object):
    """The long form of `{"title": "text"}`, whose one span is that of the text."""


@dataclass(frozen=True)
class Site:
    holder: Object | Array
    key: str | int
    """The holder may lack it; an index is an entry of `fields`."""
    role: Role
    names: tuple[str, ...]
    """From the shortest to the most exact."""
    implied: float | str = 1.0
    listed: bool = True
    """False where a value that the template leaves out is a knob only if the user names it."""
    swept: bool = True
    business_rule: bool = False
    neutral: float | None = 0.0


def find_sites(body: Object) -> Iterator[Site]:
    finder = _Finder()
    yield from finder.clause(body.get("query"), rivals=False)
    for rescorer in _objects(body.get("rescore")):
        for rescore in _objects(rescorer.get("query")):
            names = ("rescore.weight",)
            yield Site(rescore, "rescore_query_weight", CLAUSE_BOOST, names)
            yield Site(rescore, "query_weight", BOOST, ("rescore.query_weight",), 1.0, False, False)
            yield from finder.clause(rescore.get("rescore_query"), rivals=False)


class _Finder:
    def __init__(self) -> None:
        self._labels: Counter[str] = Counter()

    def clause(self, clause: Any, rivals: bool, anchor: bool = False) -> Iterator[Site]:
        """`rivals`: other clauses add to the score. The `anchor` is what they are tuned against."""
        if not isinstance(clause, Object) or len(clause) != 1:
            return
        ((kind, body),) = clause.items()
        if not isinstance(body, Object) or not isinstance(kind, str):
            return
        field = _subject(kind, body)
        if kind in FIELD_CLAUSES:
            if len(body) != 1:
                return
            body = _long_form(body, FIELD_CLAUSES[kind])
        word = _word(kind, body)
        label = self._label(body.get("_name") or ".".join(filter(None, [field, word])))
        names: tuple[str, ...] = (f"{label}.boost",)
        if kind == "match" and "_name" not in body:
            names = (f"{field}.boost", *names)
        if kind != "hybrid":
            rule = kind in _RULES
            yield Site(body, "boost", CLAUSE_BOOST, names, 1.0, rivals, rivals and not anchor, rule)
        yield from self._own_sites(kind, body, label, word)
        children = [child for key in _CHILDREN.get(kind, ()) for child in _objects(body.get(key))]
        first = next((child for child in children if not child.keys() & set(_RULES)), None)
        for child in children:
            yield from self.clause(child, len(children) > 1, child is first)

    def _own_sites(self, kind: str, body: Object, label: str, word: str) -> Iterator[Site]:
        # The main text query has the short names, and what it leaves unsaid is worth tuning too.
        main = ("phrase" not in word or self._labels.total() == 1) and label.endswith(word)

        def names(name: str) -> tuple[str, ...]:
            short = main and "_name" not in body
            return (name, f"{label}.{name}") if short else (f"{label}.{name}",)

        main_or_named = main or "_name" in body
        fields = body.get("fields") if kind in MANY_FIELDS else None
        several = isinstance(fields, Array) and (len(fields) > 1 or "*" in str(fields))
        if isinstance(fields, Array):
            weight = FIELD_WEIGHT if len(fields) <= 3 else FIELD_WEIGHT_OF_MANY
            role = weight if kind == "combined_fields" else BOOST
            for index, entry in enumerate(fields):
                # Only the ratios of boosts matter, so the last field is the others' measure.
                name = f"{_written(entry).partition('^')[0]}.boost"
                yield Site(
                    fields, index, role, names(name), 1.0, main_or_named, index < len(fields) - 1
                )
        if kind in ("multi_match", "query_string", "dis_max"):
            adds = word in ("most_fields", "bool_prefix")
            listed = (several and main_or_named and not adds) or kind == "dis_max"
            yield Site(body, "tie_breaker", TIE, names("tie_breaker"), float(adds), listed)
        if kind in ("match", "bool", *MANY_FIELDS) and "phrase" not in word:
            own = names("minimum_should_match")
            own = own[-1:] if kind == "bool" and "minimum_should_match" not in body else own
            yield Site(body, "minimum_should_match", MSM, own, "0", listed=False)
        if kind in ("match", "multi_match", "combined_fields") and "phrase" not in word:
            yield Site(body, "operator", OPERATOR, names("operator"), "or", listed=False)
        if kind == "boosting":
            own = names("negative_boost")
            yield Site(body, "negative_boost", DEMOTION, own, business_rule=True, neutral=1.0)
        if kind == "function_score":
            yield from _weights(body)

    def _label(self, wanted: Any) -> str:
        label = _written(wanted)
        self._labels[label] += 1
        return label if self._labels[label] == 1 else f"{label}_{self._labels[label]}"


def _weights(body: Object) -> Iterator[Site]:
    functions = _objects(body.get("functions")) if "functions" in body else [body]
    adds = body.get("score_mode") == "sum" and len(functions) > 1
    for function in functions:
        formulas = [key for key in function if key in FORMULAS]
        if not formulas and "filter" not in function:
            continue
        about = (formulas[0], function[formulas[0]]) if formulas else ("filter", function)
        name = function.get("_name") or _subject(*about) or "".join(formulas) or "function"
        site = Site(function, "weight", WEIGHT, (f"{_written(name)}.weight",), business_rule=True)
        if adds or (body.get("boost_mode") == "sum" and len(functions) == 1):
            yield site
        else:
            multiplies = body.get("score_mode", "multiply") == "multiply" and not formulas
            yield replace(site, neutral=1.0 if multiplies else None, listed=not formulas)


def _subject(kind: str, body: Any) -> str:
    """The field that a clause or a function is about, if there is just one."""
    if not isinstance(body, dict):
        return ""
    if kind in ("constant_score", "filter"):
        inner = body.get("filter")
        return _subject(*next(iter(inner.items()))) if isinstance(inner, dict) and inner else ""
    if kind in (*FIELD_CLAUSES, "terms", *DECAYS, "knn", "neural"):
        named = [key for key in body if key not in ("boost", "_name", "multi_value_mode")]
        return _written(body.get("field") or (named[0] if named else ""))
    return _written(body.get("field") or body.get("path") or "")


def _word(kind: str, body: Object) -> str:
    if kind == "multi_match":
        return _written(body.get("type", "best_fields"))
    return kind.removeprefix("match_") if kind.startswith("match_phrase") else kind


def _long_form(body: Object, key: str) -> Object:
    ((field, value),) = body.items()
    if not isinstance(value, Object):
        long = Shorthand({key: value})
        span: Span = body.spans[field]
        long.start, long.spans = span.start, {key: span}
        body[field] = long
    parameters: Object = body[field]
    return parameters


def _objects(value: Any) -> list[Object]:
    return [
        each for each in (value if isinstance(value, list) else [value]) if type(each) is Object
    ]


def _written(value: Any) -> str:
    """Text for a name, with each placeholder's name in its place."""
    parts = getattr(value, "parts", [value])
    return "".join(str(getattr(part, "name", part)) for part in parts)
