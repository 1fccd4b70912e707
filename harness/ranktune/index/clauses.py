"""The documents that a filter clause matches in the embedded index."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ranktune.analysis.filters import unsupported
from ranktune.errors import InputError
from ranktune.index.schema import Field
from ranktune.index.values import COLUMN_TYPES, as_number, as_text

if TYPE_CHECKING:
    from ranktune.index.embedded import EmbeddedIndex

Mask = NDArray[np.bool_]
_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "gt": operator.gt,
    "gte": operator.ge,
    "lt": operator.lt,
    "lte": operator.le,
}
_SETTINGS = {
    **dict.fromkeys(("term", "terms", "prefix", "wildcard", "regexp"), frozenset(["value"])),
    "range": frozenset([*_COMPARISONS, "format"]),
    "match": frozenset(["query", "operator"]),
    "match_phrase": frozenset(["query"]),
}
_WITHOUT_EFFECT = ("boost", "_name")


def matching(index: "EmbeddedIndex", clause: Mapping[str, Any]) -> Mask:
    [(kind, body)] = clause.items()
    body = {name: value for name, value in body.items() if name not in _WITHOUT_EFFECT}
    match kind:
        case "match_all" | "match_none":
            return np.full(len(index), kind == "match_all")
        case "ids":
            return _mask(index, list(index.ordinals(list(map(str, body["values"]))).values()))
        case "constant_score":
            return matching(index, body["filter"])
        case "bool":
            return _bool(index, body)
        case "exists":
            names = index.schema.matching(body["field"])
            names += index.schema.matching(body["field"] + ".*")
            return _mask(index, [doc for name in names for doc in index.having(name)])
    if kind not in _SETTINGS:
        raise unsupported(f'the "{kind}" query')
    if len(body) != 1:
        raise InputError(f'A "{kind}" query names one field, but this one names {len(body)}.')
    [(name, value)] = body.items()
    given = value if isinstance(value, dict) else {"query" if "match" in kind else "value": value}
    if unknown := given.keys() - {*_SETTINGS[kind], *_WITHOUT_EFFECT}:
        raise unsupported(f'"{min(unknown)}" in a "{kind}" query')
    value = given.get("value", given.get("query"))
    if name == "_id" and kind in ("term", "terms"):
        return matching(index, {"ids": {"values": _as_list(value)}})
    field = index.schema.field(name)
    if field is None:
        return _mask(index, [])
    if field.type in COLUMN_TYPES:
        field = replace(field, mapping={**field.mapping, **given})  # A range may have a format.
        return _by_number(index, field, given if kind == "range" else _as_list(value))
    if "match" in kind and field.is_text:
        return _by_text(index, field, kind, as_text(value), given.get("operator", "or").lower())
    inverted = index.inverted(field.name)
    chosen = _chosen_terms(index, field, kind, given if kind == "range" else value)
    return _mask(index, inverted.matrix.docs[chosen[inverted.matrix.terms]])


def _bool(index: "EmbeddedIndex", body: Mapping[str, Any]) -> Mask:
    must, filters, should, must_not = (
        [matching(index, child) for child in _as_list(body.get(occurrence, []))]
        for occurrence in ("must", "filter", "should", "must_not")
    )
    asked = str(body.get("minimum_should_match", 0))
    if not asked.isdigit():
        raise unsupported(f'"minimum_should_match": "{asked}" in a filter')
    enough = sum(should) >= max(int(asked), bool(should) and not must + filters)
    required = [np.full(len(index), enough), *must, *filters, *(~each for each in must_not)]
    return np.asarray(np.all(required, axis=0))


def _by_number(index: "EmbeddedIndex", field: Field, wanted: list[Any] | dict[str, Any]) -> Mask:
    def number(value: Any, round_up: bool) -> float:
        try:
            return as_number(field, value, round_up)
        except (TypeError, ValueError) as error:
            raise InputError(
                f'"{value}" cannot be read as a {field.type}, the type of "{field.name}".'
            ) from error

    docs, values = index.column(field.name)
    inside = np.zeros(len(docs), dtype=bool)
    for limits in [wanted] if isinstance(wanted, dict) else [{"gte": v, "lte": v} for v in wanted]:
        tests = [
            compare(values, number(limits[name], round_up=name in ("gt", "lte")))
            for name, compare in _COMPARISONS.items()
            if limits.get(name) is not None
        ]
        inside |= np.all(tests, axis=0)
    return _mask(index, docs[inside])


def _by_text(index: "EmbeddedIndex", field: Field, kind: str, text: str, joined: str) -> Mask:
    inverted = index.inverted(field.name)
    analyzer = field.search_analyzer if kind == "match" else field.quote_analyzer
    [tokens] = index.analyze(analyzer, [text])
    terms, positions = [token.text for token in tokens], [token.position for token in tokens]
    if len(set(positions)) < len(positions):
        raise unsupported(f'synonyms in a "{kind}" filter')
    if not terms:
        return _mask(index, [])
    if kind == "match_phrase":
        return _mask(index, inverted.occurrences(terms, positions)[0])
    found = [_mask(index, inverted.occurrences([term])[0]) for term in terms]
    return np.asarray(np.all(found, axis=0) if joined == "and" else np.any(found, axis=0))


def _chosen_terms(index: "EmbeddedIndex", field: Field, kind: str, value: Any) -> Mask:
    inverted = index.inverted(field.name)

    def spelled(given: Any) -> str:
        """A keyword field's normaliser applies to what is sought too."""
        text = as_text(given)
        return (
            text
            if field.is_text
            else index.analyzer(index.text_of(field.name).analyzer)(text)[0][0]
        )

    if kind in ("wildcard", "regexp"):
        from ranktune.index.patterns import expression_of, matching_terms

        return matching_terms(inverted, expression_of(kind, spelled(value)))
    terms = np.array(inverted.terms, dtype=np.dtypes.StringDType())
    if kind == "prefix":
        return np.strings.startswith(terms, spelled(value))
    if kind == "range":
        limits = [name for name in _COMPARISONS if value.get(name) is not None]
        tests = [_COMPARISONS[name](terms, spelled(value[name])) for name in limits]
        return np.full(len(terms), np.all(tests, axis=0))
    wanted = set(map(spelled, _as_list(value)))
    return np.array([term in wanted for term in inverted.terms], dtype=bool)


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _mask(index: "EmbeddedIndex", docs: Any) -> Mask:
    mask = np.zeros(len(index), dtype=bool)
    mask[docs] = True
    return mask
