"""When two queries are equal to Lucene, which merges equal clauses and so rounds them once."""

from collections import Counter
from collections.abc import Hashable, Sequence

from ranktune.scoring.dsl.lucene import (
    Bool,
    Boost,
    Boosting,
    ConstantScore,
    DisMax,
    Function,
    FunctionScore,
    Query,
)
from ranktune.scoring.settings import Case
from ranktune.scoring.values import Total, Value, names_in, resolve, times


def unboosted(query: Query) -> tuple[Query, Value]:
    return (query.query, query.boost) if isinstance(query, Boost) else (query, 1.0)


def equal(left: Query, right: Query, case: Case) -> bool:
    """Asks the case only about queries that differ in nothing but their numbers."""
    if left is right:
        return True
    if left.shape != right.shape:
        return False
    (left, left_boost), (right, right_boost) = unboosted(left), unboosted(right)
    if not _same(left_boost, right_boost, case):
        return False
    if isinstance(left, ConstantScore) and isinstance(right, ConstantScore):
        return equal(left.query, right.query, case)
    if isinstance(left, DisMax) and isinstance(right, DisMax):
        return _same(left.tie, right.tie, case) and _paired(left.queries, right.queries, case)
    if isinstance(left, Bool) and isinstance(right, Bool):
        return all(_paired(*pair, case) for pair in zip(left.groups, right.groups, strict=True))
    if isinstance(left, Boosting) and isinstance(right, Boosting):
        parts = (left.query, right.query), (left.negative, right.negative)
        return _same(left.demotion, right.demotion, case) and all(equal(*p, case) for p in parts)
    if isinstance(left, FunctionScore) and isinstance(right, FunctionScore):
        pairs = zip(left.functions, right.functions, strict=True)
        return equal(left.query, right.query, case) and all(_alike(*p, case) for p in pairs)
    return True


def _alike(left: Function, right: Function, case: Case) -> bool:
    if left.filter and right.filter and not equal(left.filter, right.filter, case):
        return False
    return _same(left.weight, right.weight, case)


def among(query: Query, others: Sequence[Query], case: Case) -> bool:
    return any(equal(query, other, case) for other in others)


def merged(queries: Sequence[Query], case: Case) -> Sequence[Query]:
    """Equal clauses as one, with the sum of their boosts; the same list if none are equal."""
    if len({query.shape for query in queries}) == len(queries):
        return queries
    groups: list[tuple[Query, list[Value]]] = []
    by_shape: dict[object, list[tuple[Query, list[Value]]]] = {}
    for query, boost in map(unboosted, queries):
        alike = by_shape.setdefault(query.shape, [])
        group = next((group for group in alike if equal(group[0], query, case)), None)
        if group is None:
            alike.append(group := (query, []))
            groups.append(group)
        group[1].append(boost)
    if len(groups) == len(queries):
        return queries
    totals = [(query, _total(boosts)) for query, boosts in groups]
    return [query if total == 1 else Boost(query, total) for query, total in totals]


def zeros_apart(queries: Sequence[Query], case: Case) -> list[Query] | None:
    """At a boost of 0 a clause turns constant, and so merges no longer with its like.

    That changes no sum, only how many clauses there are. None if it changes nothing.
    """
    shapes = Counter(query.shape for query in queries)
    apart = list(queries)
    for index, (query, boost) in enumerate(map(unboosted, queries)):
        scored_twice = shapes[query.shape] > 1 and not isinstance(query, ConstantScore)
        if scored_twice and case.equals(boost, 0):
            apart[index] = Boost(ConstantScore(query), 0.0)
    return None if apart == list(queries) else apart


def terms_in(query: Query) -> set[Hashable]:
    own = {query.shape} if isinstance(query, DisMax) or not query.parts else set()
    return own.union(*map(terms_in, query.parts))


def repeated_terms(query: Query, case: Case) -> set[Hashable]:
    """The terms that stand in several lists of clauses, which flattening could bring together."""
    seen: set[Hashable] = set()
    repeated: set[Hashable] = set()
    unvisited = [query]
    for each in unvisited:
        if isinstance(each, DisMax) and len(each.parts) > 1 and not case.equals(each.tie, 1):
            repeated.update(*(repeated_terms(part, case) for part in each.parts if part.parts))
            own = {each.shape}
        else:
            own = {part.shape for part in each.parts if not part.parts}
            unvisited += [part for part in each.parts if part.parts]
        repeated |= seen & own
        seen |= own
    return repeated


def _total(boosts: list[Value]) -> Value:
    total = boosts[0] if len(boosts) == 1 else Total(tuple(boosts))
    return total if names_in(total) else float(resolve(total, {}))


def _same(left: Value, right: Value, case: Case) -> bool:
    return left == right or case.equals(Total((left, times(right, -1.0))), 0)


def _paired(left: Sequence[Query], right: Sequence[Query], case: Case) -> bool:
    unpaired = list(right)
    for query in left:
        partner = next((other for other in unpaired if equal(query, other, case)), None)
        if partner is None:
            return False
        unpaired.remove(partner)
    return True
