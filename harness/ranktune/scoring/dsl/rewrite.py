"""The rewrites of Lucene that change how a score rounds, one step at a time and in its order."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

from ranktune.scoring.dsl.equality import among, merged, repeated_terms, terms_in, zeros_apart
from ranktune.scoring.dsl.lucene import (
    ALL,
    NOTHING,
    Bool,
    Boost,
    Boosting,
    ConstantScore,
    DisMax,
    FunctionScore,
    Query,
)
from ranktune.scoring.settings import Case
from ranktune.scoring.values import times

REQUIRES_ALL_SINCE = (9, 3)
"""From this Lucene, optional clauses that all have to match become required ones."""
INLINES_SINCE = (10, 1)
"""From this Lucene, a conjunction inside a conjunction is flattened."""


def opens(query: Query, fits: Callable[[Bool], bool]) -> bool:
    """Whether this is a sum that would be flattened into its parent if its open boost were 1."""
    return (
        isinstance(query, Boost)
        and not isinstance(query.boost, float)
        and isinstance(query.query, Bool)
        and fits(query.query)
    )


def is_disjunction(query: Bool) -> bool:
    return query.is_disjunction


def is_conjunction(query: Bool) -> bool:
    return query.is_conjunction


class Rewriter:
    def __init__(self, case: Case, lucene: tuple[int, ...]) -> None:
        self._case = case
        self._whole: Query = NOTHING
        self._repeated: set[Hashable] | None = None
        self._rules = [self._drop_filters, self._require_filtered, self._merge, self._flatten]
        if lucene >= INLINES_SINCE:
            self._rules.append(self._inline_required)
        if lucene >= REQUIRES_ALL_SINCE:
            self._rules.append(self._require_all)
        if lucene >= INLINES_SINCE:
            self._rules.append(self._inline_only_must)

    def rewrite(self, query: Query) -> Query:
        self._whole, self._repeated = query, None
        while not query.settled:
            query = self._step(query)
        return query

    def _step(self, query: Query) -> Query:
        if query.settled:
            return query
        if isinstance(query, Bool):
            changed = self._step_bool(query)
        elif isinstance(query, DisMax):
            changed = self._step_dis_max(query)
        elif isinstance(query, Boost):
            changed = self._step_boost(query)
        else:
            changed = self._step_wrapper(query)
        query.settled = changed is query
        return changed

    def _step_boost(self, query: Boost) -> Query:
        inner = self._step(query.query)
        if inner is NOTHING or query.boost == 1:
            return inner
        if isinstance(inner, Boost):
            return Boost(inner.query, times(query.boost, inner.boost))
        return query if inner is query.query else Boost(inner, query.boost)

    def _step_wrapper(self, query: Query) -> Query:
        if isinstance(query, ConstantScore):
            inner = self._step_filter(query.query)
            if inner is query.query:
                return query
            return NOTHING if inner is NOTHING else ConstantScore(inner)
        if isinstance(query, FunctionScore | Boosting):
            inner = self._step(query.query)
            return query if inner is query.query else replace(query, query=inner)
        return query

    def _step_filter(self, query: Query) -> Query:
        return _unscored(self._step(query))

    def _step_dis_max(self, query: DisMax) -> Query:
        if len(query.queries) <= 1:
            return query.queries[0] if query.queries else NOTHING
        if self._case.equals(query.tie, 1):
            return Bool(query.queries)
        stepped = _each(self._step, query.queries)
        return query if stepped is query.queries else DisMax(stepped, query.tie)

    def _step_bool(self, query: Bool) -> Query:
        should, must, filters, must_not = query.groups
        if not (should or must or filters):
            return NOTHING
        if len(query.parts) == 1 and query.minimum <= len(should):
            return Boost(ConstantScore(filters[0]), 0.0) if filters else (should or must)[0]
        stepped = [_each(self._step, should), _each(self._step, must)]
        stepped += [_each(self._step_filter, filters), _each(self._step_filter, must_not)]
        if any(
            new is not old or NOTHING in new for new, old in zip(stepped, query.groups, strict=True)
        ):
            if NOTHING in stepped[1] or NOTHING in stepped[2]:
                return NOTHING
            should, must, filters, must_not = (
                [each for each in group if each is not NOTHING] for group in stepped
            )
            return Bool(should, must, filters, must_not, query.minimum)
        for rule in self._rules:
            if (changed := rule(query)) is not None:
                return changed
        return query

    def _drop_filters(self, query: Bool) -> Query | None:
        """Filters that say nothing new."""
        kept: list[Query] = []
        for clause in query.filter:
            needless = clause is ALL and (query.must or (len(query.filter) > 1 and kept))
            if not needless and not among(clause, [*query.must, *kept], self._case):
                kept.append(clause)
        return replace(query, filter=kept) if len(kept) < len(query.filter) else None

    def _require_filtered(self, query: Bool) -> Query | None:
        """An optional clause that is also a filter is a required clause."""
        if not query.filter:
            return None
        both = [each for each in query.should if among(each, query.filter, self._case)]
        if not both:
            return None
        should = [each for each in query.should if each not in both]
        filters = [each for each in query.filter if not among(each, both, self._case)]
        minimum = max(0, query.minimum - len(both))
        return Bool(should, [*query.must, *both], filters, query.must_not, minimum)

    def _merge(self, query: Bool) -> Query | None:
        if query.minimum == 1 and (apart := zeros_apart(query.should, self._case)):
            return replace(query, should=apart)
        if query.minimum <= 1 and (should := merged(query.should, self._case)) is not query.should:
            return replace(query, should=should)
        must = merged(query.must, self._case)
        return None if must is query.must else replace(query, must=must)

    def _flatten(self, query: Bool) -> Query | None:
        if query.minimum > 1:
            return None
        lone = query.minimum == 1 == len(query.should)
        should = self._unwrap(query.should, is_disjunction, lone)
        inner = [each for each in should if isinstance(each, Bool) and each.is_disjunction]
        if not inner:
            return None
        flat = [part for each in should for part in (each.parts if each in inner else [each])]
        return replace(query, should=flat)

    def _inline_required(self, query: Bool) -> Query | None:
        must = self._unwrap(query.must, is_conjunction)
        inner = [
            each
            for each in [*must, *query.filter]
            if isinstance(each, Bool) and each.is_conjunction
        ]
        if not inner:
            return None
        new_must = [each for each in must if each not in inner]
        filters = [each for each in query.filter if each not in inner]
        must_not = list(query.must_not)
        for each in inner:
            (new_must if each in must else filters).extend(each.must)
            filters += each.filter
            must_not += each.must_not
        return Bool(query.should, new_must, filters, must_not, query.minimum)

    def _require_all(self, query: Bool) -> Query | None:
        if len(query.should) < query.minimum:
            return NOTHING
        if len(query.should) == query.minimum > 0:
            return Bool((), [*query.must, *query.should], query.filter, query.must_not)
        return None

    def _inline_only_must(self, query: Bool) -> Query | None:
        inner = query.must[0] if len(query.must) == 1 and not query.should else None
        if isinstance(inner, Bool) and not (inner.must or inner.filter or inner.must_not):
            return Bool(inner.should, (), query.filter, query.must_not, max(1, inner.minimum))
        return None

    def _unwrap(
        self, clauses: Sequence[Query], fits: Callable[[Bool], bool], must_ask: bool = False
    ) -> Sequence[Query]:
        """Take off the open boosts that are 1 in this case, if flattening could do more than add.

        It could where a term of the sum stands elsewhere too, and might be merged. Otherwise the
        boost stays on, and the tree keeps that sum unrounded wherever the boost is 1. That spares a
        query over n fields 2^n cases.
        """
        unwrapped = list(clauses)
        for index, clause in enumerate(clauses):
            if isinstance(clause, Boost) and opens(clause, fits):
                if self._repeated is None:
                    self._repeated = repeated_terms(self._whole, self._case)
                matters = must_ask or (self._repeated and self._repeated & terms_in(clause))
                if matters and self._case.equals(clause.boost, 1):
                    unwrapped[index] = clause.query
        return unwrapped


def _each(step: Callable[[Query], Query], queries: Sequence[Query]) -> Sequence[Query]:
    """The same list if no query changes."""
    stepped = [step(query) for query in queries]
    return queries if stepped == list(queries) else stepped


def _unscored(query: Query) -> Query:
    """A clause without what only matters to scores, as Lucene compares filters."""
    while isinstance(query, Boost | ConstantScore):
        query = query.query
    if not isinstance(query, Bool):
        return query
    optional = query.minimum == 0 and bool(query.must or query.filter)
    groups = [_each(_unscored, group) for group in query.groups]
    unchanged = all(new is old for new, old in zip(groups, query.groups, strict=True))
    if unchanged and not query.must and not (optional and query.should):
        return query
    should, must, filters, must_not = groups
    return Bool(() if optional else should, (), [*must, *filters], must_not, query.minimum)
