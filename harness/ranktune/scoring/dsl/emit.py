"""From a rewritten query to the scoring tree, with the boosts pushed down into its leaves."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from ranktune.errors import NotReplayableError
from ranktune.index.keys import Everything, Ids, Phrase, Term
from ranktune.index.schema import Field
from ranktune.scoring.arithmetic import BOOST_MODES, CONSTANT, SCALE, SUM_BY_SEGMENT, Weighted
from ranktune.scoring.bm25 import BM25
from ranktune.scoring.columns import Column, Constant
from ranktune.scoring.combiners import DIS_MAX, FIRST, MINIMUM, PRODUCT, QUOTIENT, SUM
from ranktune.scoring.derived import PhraseTerm
from ranktune.scoring.dsl import lucene, opaque
from ranktune.scoring.dsl.context import Context
from ranktune.scoring.dsl.lucene import Atom, Bool, Boost, Function, FunctionScore, Opaque, Query
from ranktune.scoring.dsl.rewrite import (
    INLINES_SINCE,
    Rewriter,
    is_conjunction,
    is_disjunction,
    opens,
)
from ranktune.scoring.dsl.slots import fill
from ranktune.scoring.similarity import Similarity
from ranktune.scoring.tree import Branch, Leaf, Node
from ranktune.scoring.values import Value, times

_CONSTANT, _COLUMN, _WEIGHTED = Constant(), Column(), Weighted()
_SCORE_MODES = {"multiply": PRODUCT, "sum": SUM, "max": DIS_MAX, "min": MINIMUM, "first": FIRST}
_UNROUNDED = 1.0


class Emitter:
    def __init__(self, context: Context, hold: Callable[[str, str], None]) -> None:
        """`hold` is told each knob that a column depends on, and that column's description."""
        self._context, self._models, self._hold = context, context.models, hold
        self._dependencies: dict[tuple[str, ...], list[str]] = {}
        self._dialect = context.vocabulary.dialect
        self._rewrite = Rewriter(context.case, self._dialect.lucene).rewrite
        self._scorers: dict[str, tuple[Similarity, tuple[Value, ...]]] = {}

    def tree(self, query: Query) -> Node:
        return self._scored(self._rewrite(query), 1.0)

    def filter(self, query: Query) -> Node:
        return self._matching(self._rewrite(lucene.ConstantScore(query)))

    def _scored(self, query: Query, boost: Value) -> Node:
        if isinstance(query, Atom):
            return self._leaf(query, boost)
        if isinstance(query, Boost):
            return self._scored(query.query, times(query.boost, boost))
        if isinstance(query, Bool):
            return self._sum(query, boost)
        if isinstance(query, lucene.DisMax):
            matching = [each for each in query.queries if each is not lucene.NOTHING]
            children = tuple(self._scored(each, boost) for each in matching)
            return Branch(DIS_MAX, children, parameter=query.tie)
        if isinstance(query, FunctionScore):
            return self._function_score(query, boost)
        if isinstance(query, lucene.Boosting):
            demotion = _constant(self.filter(query.negative), query.demotion)
            kept = (self._scored(query.query, 1.0),)
            demoted = Branch(PRODUCT, (demotion,), kept, exact_when=_UNROUNDED)
            return Branch(SCALE, must=(demoted,), parameter=boost)
        if isinstance(query, Opaque) and not query.constant:
            return self._column(query, _WEIGHTED, boost)
        return _constant(self._matching(query), boost)

    def _leaf(self, atom: Atom, boost: Value) -> Node:
        if atom.field is None:
            matches_only = isinstance(atom.key, Everything | Ids)
            return Leaf(atom.key, _CONSTANT if matches_only else _WEIGHTED, (), boost)
        similarity, parameters = self._scorers.get(atom.field.name) or self._scorer(atom.field)
        if isinstance(atom.key, Phrase) and not similarity.pools_phrases:
            terms = (PhraseTerm(atom.key, index) for index in range(len(atom.key.terms)))
            if not isinstance(similarity, Constant):
                return Branch(SUM, tuple(Leaf(key, similarity, parameters, boost) for key in terms))
        return Leaf(atom.key, similarity, parameters, boost)

    def _scorer(self, field: Field) -> tuple[Similarity, tuple[Value, ...]]:
        scorer = self._models.scorer(field, self._context.case.pin)
        if scorer is None:
            raise NotReplayableError(f'there is no formula for the similarity of "{field.name}"')
        similarity, parameters = scorer
        if type(similarity) is BM25 and self._dialect.legacy_bm25:
            similarity = replace(similarity, legacy=True)
        self._scorers[field.name] = similarity, parameters
        return similarity, parameters

    def _sum(self, query: Bool, boost: Value) -> Node:
        should = self._addends(query.should, boost, is_disjunction if query.minimum <= 1 else None)
        inlines = self._dialect.lucene >= INLINES_SINCE
        must = self._addends(query.must, boost, is_conjunction if inlines else None)
        filters = tuple(map(self._matching, query.filter))
        must_not = tuple(map(self._matching, query.must_not))
        if not (must and should):
            return Branch(SUM, should, must, filters, must_not, query.minimum)
        if query.minimum == len(should):
            return Branch(SUM, (), must + should, filters, must_not)
        # Required and optional clauses are each summed and rounded before they meet.
        required = must[0] if len(must) == 1 else Branch(SUM, must=must)
        alone = len(should) == 1 and query.minimum <= 1
        optional = should[0] if alone else Branch(SUM, should, minimum_should_match=query.minimum)
        several = len(must) > 1 or (inlines and opens(query.must[0], is_conjunction))
        combiner = SUM_BY_SEGMENT if query.minimum > (0 if several else 1) else SUM
        return Branch(combiner, (optional,), (required,), filters, must_not, min(query.minimum, 1))

    def _addends(
        self, queries: Sequence[Query], boost: Value, fits: Callable[[Bool], bool] | None
    ) -> tuple[Node, ...]:
        nodes = []
        for query in queries:
            node = self._scored(query, boost)
            if isinstance(query, Boost) and isinstance(node, Branch):
                flattens = fits is not None and len(queries) > 1 and opens(query, fits)
                node = replace(node, exact_when=query.boost) if flattens else node
            nodes.append(node)
        return tuple(nodes)

    def _matching(self, query: Query) -> Node:
        """A tree that matches the same documents, and whose score does not matter."""
        if isinstance(query, Atom):
            if isinstance(query.key, Term) and query.field and query.field.type == "boolean":
                return self._matching(Opaque({"term": {query.key.field: query.key.text == "T"}}))
            return Leaf(query.key, _CONSTANT)
        if isinstance(query, Opaque):
            clause = fill(query.clause, self._context.case.pin)
            return Leaf(opaque.clause_key(clause, scored=False), _CONSTANT)
        if isinstance(query, Bool):
            should, must, filters, must_not = (
                tuple(map(self._matching, group)) for group in query.groups
            )
            return Branch(SUM, should, (), must + filters, must_not, query.minimum)
        if isinstance(query, lucene.DisMax):
            return Branch(SUM, tuple(map(self._matching, query.queries)))
        if isinstance(query, Boost | lucene.ConstantScore | FunctionScore | lucene.Boosting):
            return self._matching(query.query)
        return Branch(SUM)

    def _column(self, query: Opaque, similarity: Similarity, weight: Value) -> Node:
        names = (
            ("*",) if opaque.reaches_any_field(query.clause) else opaque.scored_names(query.clause)
        )
        description = opaque.describe(query.clause)
        if names not in self._dependencies:
            fields = opaque.fields_named(names, self._context.schema)
            if not self._context.ours and any(map(self._models.is_replaced, fields)):
                raise NotReplayableError(f"{description} has scores only under today's similarity")
            knobs = (name for field in fields for name in self._models.knobs_of(field))
            self._dependencies[names] = list(dict.fromkeys(knobs))
        for name in (*self._dependencies[names], *opaque.open_numbers(query.clause)):
            self._hold(name, description)
        clause = fill(query.clause, self._context.case.pin)
        return Leaf(opaque.clause_key(clause, scored=True), similarity, (), weight)

    def _function_score(self, query: FunctionScore, boost: Value) -> Node:
        case, inner = self._context.case, self._scored(query.query, boost)
        if not query.functions:
            return inner
        if query.boost_mode != "multiply" and case.equals(boost, 0):
            return _constant(self._matching(query.query), 0.0)
        factor = self._factor(query.functions, query.score_mode)
        if query.boost_mode == "multiply" and math.isinf(query.max_boost):
            return Branch(PRODUCT, (factor,), (inner,))
        return Branch(BOOST_MODES[query.boost_mode], (factor,), (inner,), parameter=query.max_boost)

    def _factor(self, functions: Sequence[Function], mode: str) -> Node:
        """Matches where a function does; elsewhere the factor is 1."""
        if mode in ("sum", "avg") and not (mode == "sum" and any(map(_always_counts, functions))):
            # Where the weights of the matching functions add up to 0, it is as if none matched.
            functions = [
                each for each in functions if not self._context.case.equals(each.weight, 0)
            ]
        values = tuple(map(self._function, functions))
        if mode != "avg":
            joined = Branch(_SCORE_MODES[mode], values, exact_when=_UNROUNDED)
            return values[0] if len(values) == 1 else joined
        weights = tuple(self._function(replace(each, column=None)) for each in functions)
        sums = tuple(Branch(SUM, each, exact_when=_UNROUNDED) for each in (values, weights))
        return Branch(QUOTIENT, must=sums, exact_when=_UNROUNDED)

    def _function(self, function: Function) -> Node:
        where = None if function.filter is None else self.filter(function.filter)
        if function.column is None:
            return _constant(where or Leaf(Everything(), _CONSTANT), function.weight)
        if isinstance(function.column, Opaque):
            return self._column(function.column, _COLUMN, function.weight)
        leaf = Leaf(function.column.key, _COLUMN, (), function.weight)
        return Branch(SUM, must=(leaf,), filter=(where,), exact_when=_UNROUNDED) if where else leaf


def _always_counts(function: Function) -> bool:
    return function.filter is None and isinstance(function.weight, float) and function.weight > 0


def _constant(matching: Node, score: Value) -> Node:
    if isinstance(matching, Leaf):
        return replace(matching, boost=score)
    return Branch(CONSTANT, filter=(matching,), parameter=score)
