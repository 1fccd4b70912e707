"""Clauses whose scores are read from the engine once, and the knobs that this ties down."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from ranktune.index.keys import Clause
from ranktune.index.schema import Field, Schema
from ranktune.scoring.arithmetic import SUM_BY_SEGMENT
from ranktune.scoring.dsl.context import listed
from ranktune.scoring.dsl.discovery import MANY_FIELDS
from ranktune.scoring.dsl.slots import Boosted, Slot
from ranktune.scoring.tree import Leaf, Node, Plan

_ANY_FIELD = frozenset(["query_string", "more_like_this", "wrapper", "sltr", "percolate"])
"""Clauses whose text, or whose definition elsewhere, can name any field."""
_BY_FIELD = frozenset(
    [
        *("match", "match_phrase", "match_phrase_prefix", "match_bool_prefix", "term", "fuzzy"),
        *("span_term", "terms_set", "common"),
    ]
)
_SCORED_TYPES = ("text", "keyword", "boolean", "search_as_you_type", "flattened")


def is_approximate(plan: Plan) -> bool:
    """Whether the plan's scores may differ from the engine's in their last bits."""
    return has_columns(plan) or any(map(_rounds_by_segment, plan.trees))


def has_columns(plan: Plan) -> bool:
    return any(isinstance(key, Clause) and key.scored for key in plan.keys())  # noqa: SIM118


def _rounds_by_segment(node: Node) -> bool:
    if isinstance(node, Leaf):
        return False
    return node.combiner is SUM_BY_SEGMENT or any(map(_rounds_by_segment, node.must + node.should))


def clause_key(clause: Any, scored: bool) -> Clause:
    return Clause(json.dumps(clause, separators=(",", ":"), ensure_ascii=False), scored)


def describe(clause: Any) -> str:
    """Such as `the match clause with fuzziness`."""
    kind = next(iter(clause), "empty") if isinstance(clause, dict) else "malformed"
    details = [key for key, _ in _entries(clause) if key in ("fuzziness", "slop")]
    return f"the {kind} clause" + (f" with {details[0]}" if details else "")


def open_numbers(clause: Any) -> list[str]:
    numbers = (each.boost if isinstance(each, Boosted) else each for _, each in _entries(clause))
    return [each.name for each in numbers if isinstance(each, Slot)]


def reaches_any_field(clause: Any) -> bool:
    return any(key in _ANY_FIELD for key, _ in _entries(clause))


def scored_names(tree: Any) -> tuple[str, ...]:
    """The names and patterns of the fields whose similarity a clause scores by."""
    names: list[Any] = []
    for kind, body in _entries(tree):
        if kind in _BY_FIELD and isinstance(body, dict):
            names += body
        elif kind in MANY_FIELDS and isinstance(body, dict):
            names += listed(body.get("fields") or body.get("default_field") or "*")
    names = [name.field if isinstance(name, Boosted) else name for name in names]
    # A placeholder may stand for any field.
    return tuple(name.partition("^")[0] if isinstance(name, str) else "*" for name in names)


def fields_named(names: Iterable[str], schema: Schema) -> list[Field]:
    found = (each for name in names for each in (schema.matching(name) if "*" in name else [name]))
    fields = {field.name: field for field in map(schema.field, found) if field}
    return [field for field in fields.values() if field.type in _SCORED_TYPES]


def _entries(tree: Any) -> Iterator[tuple[Any, Any]]:
    """Every key or index with its value, outside the filters."""
    if isinstance(tree, dict | list):
        for key, child in tree.items() if isinstance(tree, dict) else enumerate(tree):
            if key not in ("filter", "must_not", "negative"):
                yield key, child
                yield from _entries(child)
