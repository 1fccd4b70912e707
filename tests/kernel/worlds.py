"""Random indices, trees and settings, drawn toward ties and edge values."""

import numpy as np
from ranktune.collection.types import Judgments, Query
from ranktune.index.keys import Numbers, Order, Term
from ranktune.index.postings import Postings, TermStatistics
from ranktune.scoring import combiners
from ranktune.scoring.bm25 import BM25
from ranktune.scoring.columns import Column, Constant
from ranktune.scoring.settings import Settings
from ranktune.scoring.tree import BY_SCORE, Branch, Leaf, Plan, Rescore, SortKey
from ranktune.scoring.values import Parameter, times

VALUES = {
    "k1": [0.0, 0.1, 0.5, 0.9, 1.2, 1.3, 2.0, 3.0, 50.0],
    "b": [0.0, 0.2, 0.4, 0.5, 0.75, 0.8, 1.0],
    "x": [0.0, 0.5, 1.0, 1.1, 2.0, 5.0],
    "y": [0.5, 1.0, 3.0],
    "tie": [0.0, 0.1, 0.3, 1.0],
}


class RandomIndex:
    def __init__(self, random, size=None):
        self.random = random
        self.size = size or int(random.choice([5, 60, 700]))
        inner = np.sort(random.integers(self.size, size=random.choice([0, 2])))
        self.shard_starts = np.array([0, *inner, self.size], dtype=np.int32)

    def postings(self, keys):
        return {key: self._postings(key) for key in keys}

    def _postings(self, key):
        random = self.random
        share = random.choice([0, 0.05, 0.3, 0.9]) if isinstance(key, Term) else 0.9
        docs = np.flatnonzero(random.random(self.size) < share)
        if not isinstance(key, Term):
            return Postings.of(docs, random.integers(1, random.choice([4, 40]), len(docs)) / 3)
        statistics = tuple(
            (TermStatistics(900, 9000, int(random.integers(1, 900)), 950),)
            for _ in self.shard_starts[1:]
        )
        lengths = random.integers(1, random.choice([3, 40]), len(docs))
        return Postings.of(docs, random.geometric(0.6, len(docs)), lengths, statistics)

    def ordinals(self, ids):
        return {doc: int(doc) for doc in ids if int(doc) < self.size}

    def ids(self, ordinals):
        return [str(doc) for doc in ordinals]


class RandomRanking:
    def __init__(self, random, count):
        self.random = random
        self.made = [self._plan() for _ in range(count)]

    def plans(self, queries, source, case):
        return [self.made[int(query.id)] for query in queries]

    def _pick(self, *options):
        return options[self.random.integers(len(options))]

    def _plan(self):
        self.plain = self.random.random() < 0.4  # A tree of plain BM25 alone has its own bounds.
        root = self._node(int(self.random.integers(4)))
        by_field = SortKey(Order("a"), self._pick(True, False), self._pick(True, False))
        sorts = [(BY_SCORE,)] * 5 + [(by_field,), (by_field, BY_SCORE), (BY_SCORE, by_field)]
        min_score = self._pick(None, None, None, None, 1.5, Parameter("y"))
        if self.random.random() < 0.15:
            joiner = self._pick(combiners.SUM, combiners.PRODUCT)
            inside = Branch(joiner, must=(root,), should=(self._node(1),))
            rescore = Rescore(self._pick(1, 4, 30), inside, root)
            return Plan(root, min_score, rescore=rescore)
        return Plan(root, min_score, self._pick(*sorts), self._pick(*[None] * 5, Order("b")))

    def _node(self, depth):
        boost = self._pick(1.0, 2.0, Parameter("x"), times(Parameter("y"), 3.0))
        term = Term("f", str(self.random.integers(12)))
        if depth == 0:
            bm25 = Leaf(
                term,
                BM25(not self.plain and self._pick(True, False)),
                (Parameter("k1"), Parameter("b")),
                boost,
            )
            others = Leaf(term, Constant(), (), boost), Leaf(Numbers("n"), Column(), (), boost)
            return bm25 if self.plain else self._pick(*[bm25] * 6, *others)

        def some(*counts):
            return tuple(
                self._node(self.random.integers(depth)) for _ in range(self._pick(*counts))
            )

        if self.random.random() < 0.05:
            return Branch(combiners.QUOTIENT, must=(*some(1), Leaf(Numbers("n"), Column())))
        rare = (combiners.PRODUCT, combiners.MINIMUM, combiners.FIRST)
        combiner = self._pick(*[combiners.SUM, combiners.DIS_MAX] * 4, *rare)
        return Branch(
            combiner,
            should=some(0, 1, 2, 2, 3, 5),
            must=some(1) if combiner is combiners.MINIMUM else some(0, 0, 0, 0, 1),
            filter=some(0, 0, 0, 0, 0, 1),
            must_not=some(0, 0, 0, 0, 0, 1),
            minimum_should_match=self._pick(0, 0, 0, 1, 2),
            parameter=self._pick(0.0, Parameter("tie")),
            exact_when=self._pick(0.0, 0.0, 1.0, Parameter("x")),
        )


def judged_queries(random, index, count):
    queries = [Query(str(number), "") for number in range(count)]
    grades = {}
    for query in queries:
        docs = random.integers(index.size + 1, size=random.choice([1, 5, index.size]))
        grades[query.id] = {str(doc): float(random.integers(4)) for doc in docs}
    return queries, Judgments(grades)


def some_settings(random):
    """A grid, or a sample of one."""
    axes = [random.permutation(values)[: random.choice([1, 3, 9, 9])] for values in VALUES.values()]
    columns = [grid.ravel() for grid in np.meshgrid(*axes)]
    settings = Settings(dict(zip(VALUES, columns, strict=True)), len(columns[0]))
    sample = random.integers(len(settings), size=900)
    return settings.take(sample) if random.random() < 0.3 else settings
