"""Clauses whose scores are read from the engine once, and the knobs that this ties down."""

import json
from collections.abc import Iterator
from typing import Any

from ranktune.index.keys import Clause
from ranktune.index.schema import Field, Schema
from ranktune.scoring.dsl.slots import Boosted, Slot
from ranktune.scoring.tree import Plan

_ANY_FIELD = frozenset(["query_string", "simple_query_string", "more_like_this", "wrapper"])


def is_approximate(plan: Plan) -> bool:
    """Whether the plan weighs a finished score, and so may be off in its last bits."""
    return any(isinstance(key, Clause) and key.scored for key in plan.keys())  # noqa: SIM118


def clause_key(clause: Any, scored: bool) -> Clause:
    return Clause(json.dumps(clause, separators=(",", ":"), ensure_ascii=False), scored)


def describe(clause: Any) -> str:
    """Such as `the match clause with fuzziness`."""
    kind = next(iter(clause), "empty") if isinstance(clause, dict) else "malformed"
    details = [word for word in ("fuzziness", "slop") if word in _parts(clause)]
    return f"the {kind} clause" + (f" with {details[0]}" if details else "")


def open_numbers(clause: Any) -> list[str]:
    return [part.name for part in _parts(clause) if isinstance(part, Slot)]


def scored_fields(tree: Any, schema: Schema) -> list[Field]:
    """The fields with a similarity that a clause names, or that it may reach without naming."""
    names: list[str] = []
    for part in _parts(tree):
        if isinstance(part, str):
            name = "*" if part in _ANY_FIELD else part.partition("^")[0]
            names += schema.matching(name) if "*" in name else [name]
    fields = {field.name: field for field in map(schema.field, names) if field}
    return [each for each in fields.values() if each.type in ("text", "keyword", "boolean")]


def _parts(tree: Any) -> Iterator[Any]:
    if isinstance(tree, dict):
        for key, child in tree.items():
            yield key if isinstance(key, str) else "*"  # A placeholder may name any field.
            if key == "multi_match" and isinstance(child, dict) and not child.get("fields"):
                yield "*"
            # Filters score nothing, and a query's text may happen to be a field's name.
            if key not in ("filter", "must_not") and (key != "query" or isinstance(child, dict)):
                yield from _parts(child)
    elif isinstance(tree, list):
        for item in tree:
            yield from _parts(item)
    elif isinstance(tree, Boosted):
        yield from (tree.field if isinstance(tree.field, str) else "*", tree.boost)
    else:
        yield tree
