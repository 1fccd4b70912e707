"""A sweep of one document, which makes numba load or compile all that an ordinary sweep needs."""

from collections.abc import Collection, Iterator
from typing import cast

import numpy as np

from ranktune.evaluation.weights import Weights
from ranktune.index.keys import StoredKey, Term
from ranktune.index.postings import Postings, TermStatistics
from ranktune.index.source import Source
from ranktune.scoring.bm25 import BM25
from ranktune.scoring.combiners import DIS_MAX, SUM
from ranktune.scoring.evidence import Evidence
from ranktune.scoring.settings import Settings
from ranktune.scoring.tree import Branch, Leaf, Plan
from ranktune.tuning.kernel.batch import Batch


class _OneDocument:
    shard_starts = np.array([0, 1], dtype=np.int32)

    def postings(self, keys: Collection[StoredKey]) -> dict[StoredKey, Postings]:
        return {key: Postings.of([0], statistics=((TermStatistics(1, 1, 1, 1),),)) for key in keys}


def rehearse() -> Iterator[object]:
    """It yields between steps, so that a command that has failed need not wait for them all."""
    root = Branch(DIS_MAX, (Branch(SUM, (Leaf(Term("", ""), BM25(), (1.0, 1.0)),)),))
    yield root
    batch = Batch([Plan(root)], Evidence(cast(Source, _OneDocument())))
    yield batch
    weights = Weights(np.ones(1), np.ones(1))
    contests = batch.contests(batch.box({}), 1, [np.zeros(1, np.int32)], lambda *_: weights)
    yield contests
    yield batch.pages({}, 1, [0])
    yield from batch.chunks(contests, Settings({}, 1))
