"""PageRank over the links between documents, as one more field of each."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ranktune.collection.types import Corpus, Document

FIELD = "pagerank"
_DAMPING = 0.85
_STEPS = 150
"""Each step leaves at most 0.85 of the error, so these leave less than 1e-10."""


def pagerank(links: NDArray[np.int64], count: int) -> NDArray[np.float64]:
    """From rows of (from, to). The mean is 1. A repeated link counts once, and one to itself not.

    A document with no links shares its rank among all.
    """
    sources, targets = np.divmod(np.unique(links[:, 0] * count + links[:, 1]), count)
    sources, targets = sources[sources != targets], targets[sources != targets]
    shares = _DAMPING / np.bincount(sources)[sources]
    ranks = np.ones(count)
    for _ in range(_STEPS):
        received = np.bincount(targets, ranks[sources] * shares, minlength=count)
        ranks = received + (1 - received.mean())
    return ranks


@dataclass(eq=False)
class LinkedCorpus:
    corpus: Corpus
    ranks: NDArray[np.float64]

    def __iter__(self) -> Iterator[Document]:
        for document, rank in zip(self.corpus, self.ranks.tolist(), strict=True):
            yield Document(document.id, {**document.fields, FIELD: rank})

    def digest(self) -> str:
        ranks = self.ranks.astype(np.float32).tobytes()
        return hashlib.sha256(self.corpus.digest().encode() + ranks).hexdigest()
