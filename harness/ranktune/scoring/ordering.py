"""From scores to a page of hits: `min_score`, `rescore`, `sort` and `collapse`, for one setting."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ranktune.collection.types import Hit, Hits, Query
from ranktune.index.keys import Key
from ranktune.index.postings import Ordinals
from ranktune.scoring.evidence import Evidence
from ranktune.scoring.reference import Scored, score
from ranktune.scoring.tree import BY_SCORE, Plan, SortKey
from ranktune.scoring.values import Setting, resolve


def rank(plan: Plan, evidence: Evidence, setting: Setting, depth: int) -> Scored:
    """The first `depth` hits, best first."""
    trees = [score(tree, evidence, setting) for tree in plan.trees]
    return arrange(plan, evidence, setting, trees, depth)


def arrange(
    plan: Plan, evidence: Evidence, setting: Setting, trees: Sequence[Scored], depth: int
) -> Scored:
    """The same, given the scores of `plan.trees`."""
    docs = trees[0].docs
    scores, *rescored = (tree.scores.astype(np.float32) for tree in trees)
    if plan.min_score is not None:
        kept = scores >= resolve(plan.min_score, setting)
        docs, scores, rescored = docs[kept], scores[kept], [new[kept] for new in rescored]
    if plan.rescore:
        places = _places_in_shard(docs, scores, evidence)
        kept = places < max(plan.rescore.window, depth)
        docs, scores = docs[kept], np.where(places < plan.rescore.window, *rescored)[kept]
    if plan.sort == (BY_SCORE,) and plan.collapse is None and len(docs) > depth > 0:
        kept = scores >= np.partition(scores, -depth)[-depth]
        docs, scores = docs[kept], scores[kept]

    order = np.lexsort([sort_column(by, docs, scores, evidence) for by in reversed(plan.sort)])
    if plan.collapse is not None:
        groups = values_of(plan.collapse, docs[order], evidence, missing=np.inf)
        order = order[np.sort(np.unique(groups, return_index=True)[1])]
    return Scored(docs[order[:depth]], scores[order[:depth]].astype(np.float64))


def name_hits(queries: Sequence[Query], pages: Sequence[Scored], evidence: Evidence) -> Hits:
    """Pages with ids in place of ordinals."""
    ordinals = list({doc for page in pages for doc in page.docs.tolist()})
    ids = dict(zip(ordinals, evidence.source.ids(ordinals), strict=True))
    return {
        query.id: list(map(Hit, map(ids.__getitem__, page.docs.tolist()), page.scores.tolist()))
        for query, page in zip(queries, pages, strict=True)
    }


def sort_column(
    by: SortKey, docs: Ordinals, scores: NDArray[np.float32], evidence: Evidence
) -> NDArray[np.float64]:
    """Numbers whose ascending order is the order asked for."""
    sign = -1.0 if by.descending else 1.0
    if by.key is None:
        return sign * scores.astype(np.float64)
    return sign * values_of(
        by.key, docs, evidence, sign * (-np.inf if by.missing_first else np.inf)
    )


def values_of(key: Key, docs: Ordinals, evidence: Evidence, missing: float) -> NDArray[np.float64]:
    postings = evidence[key]
    values = np.full(len(docs), missing)
    if len(postings):
        at = np.minimum(postings.docs.searchsorted(docs), len(postings) - 1)
        found = postings.docs[at] == docs
        values[found] = postings.freq[postings.kinds[at[found]]]
    return values


def _places_in_shard(
    docs: Ordinals, scores: NDArray[np.float32], evidence: Evidence
) -> NDArray[np.intp]:
    places = np.empty(len(docs), dtype=np.intp)
    edges = docs.searchsorted(evidence.source.shard_starts)
    for start, stop in zip(edges, edges[1:], strict=False):
        places[start + np.argsort(-scores[start:stop], kind="stable")] = np.arange(stop - start)
    return places
