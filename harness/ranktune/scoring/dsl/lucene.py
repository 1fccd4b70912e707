"""The query that Lucene runs, before its boosts are pushed down. Its shape decides the rounding.

Boosts and tie breakers may be open parameters. So each query has a `shape`, which leaves them out,
and two queries of one shape are equal only for the settings in which their numbers agree.
"""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ranktune.index.keys import Everything, Key
from ranktune.index.schema import Field
from ranktune.scoring.values import Value


class Query:
    shape: Hashable
    parts: Sequence["Query"] = ()
    """The queries directly inside it."""
    settled = False
    """Rewriting would leave it as it is."""


class Atom(Query):
    """A term, a phrase or a column. With a field, it is scored by that field's similarity."""

    settled = True

    def __init__(self, key: Key, field: Field | None = None, identity: Key | None = None) -> None:
        self.key, self.field = key, field
        self.shape = _Hashed(identity or key)


class _Hashed:
    """A key that works out its hash once, since rewriting looks each term up several times."""

    __slots__ = ("_hash", "_key")

    def __init__(self, key: Hashable) -> None:
        self._key, self._hash = key, hash(key)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Hashed) and self._key == other._key


class Opaque(Query):
    """A clause that only the engine can score. `constant`: all its matches score alike."""

    settled = True

    def __init__(self, clause: dict[str, Any], constant: bool = False) -> None:
        self.clause, self.constant = clause, constant
        self.shape = repr(clause)


class Nothing(Query):
    shape = "nothing"
    settled = True


NOTHING = Nothing()
ALL = Atom(Everything())


class Boost(Query):
    def __init__(self, query: Query, boost: Value) -> None:
        self.query, self.boost, self.shape = query, boost, query.shape
        self.parts = (query,)


class ConstantScore(Query):
    def __init__(self, query: Query) -> None:
        self.query, self.shape = query, ("constant", query.shape)
        self.parts = (query,)


@dataclass(eq=False)
class Bool(Query):
    should: Sequence[Query] = ()
    must: Sequence[Query] = ()
    filter: Sequence[Query] = ()
    must_not: Sequence[Query] = ()
    minimum: int = 0

    def __post_init__(self) -> None:
        self.parts = (*self.should, *self.must, *self.filter, *self.must_not)

    @property
    def groups(self) -> tuple[Sequence[Query], ...]:
        return self.should, self.must, self.filter, self.must_not

    @property
    def is_disjunction(self) -> bool:
        return not (self.must or self.filter or self.must_not) and self.minimum <= 1

    @property
    def is_conjunction(self) -> bool:
        return not self.should and self.minimum == 0

    @cached_property
    def shape(self) -> Hashable:  # type: ignore[override]
        return (self.minimum, *map(_shapes, self.groups))


@dataclass(eq=False)
class DisMax(Query):
    queries: Sequence[Query]
    tie: Value

    def __post_init__(self) -> None:
        self.parts = self.queries

    @cached_property
    def shape(self) -> Hashable:  # type: ignore[override]
        return "dis_max", _shapes(self.queries)


@dataclass(frozen=True, eq=False)
class Function:
    """Part of a `function_score`: a column, or just its weight, where its filter matches."""

    column: Atom | Opaque | None
    weight: Value
    filter: Query | None


@dataclass(eq=False)
class FunctionScore(Query):
    query: Query
    functions: Sequence[Function]
    score_mode: str
    boost_mode: str
    max_boost: float

    def __post_init__(self) -> None:
        self.parts = (self.query,)

    @property
    def shape(self) -> Hashable:  # type: ignore[override]
        functions = (
            tuple(part and part.shape for part in (each.column, each.filter))
            for each in self.functions
        )
        return self.score_mode, self.boost_mode, self.max_boost, self.query.shape, *functions


@dataclass(eq=False)
class Boosting(Query):
    query: Query
    negative: Query
    demotion: Value

    def __post_init__(self) -> None:
        self.parts = (self.query,)

    @property
    def shape(self) -> Hashable:  # type: ignore[override]
        return "boosting", self.query.shape, self.negative.shape


def boosted(query: Query, boost: Value) -> Query:
    return query if boost == 1 or query is NOTHING else Boost(query, boost)


def _shapes(queries: Sequence[Query]) -> Hashable:
    return frozenset(Counter(query.shape for query in queries).items())
