"""The reference scorer: the tree's meaning, written plainly, for one setting."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ranktune.index.postings import Ordinals
from ranktune.scoring.evidence import Evidence
from ranktune.scoring.tree import Branch, Leaf, Node
from ranktune.scoring.values import Setting, resolve


class Scored(NamedTuple):
    docs: Ordinals
    scores: NDArray[np.float64]


def score(node: Node, evidence: Evidence, setting: Setting) -> Scored:
    """Every document that the node matches, in ascending order, with its score."""
    # At k1 = 0 the engine, too, divides by zero and carries on with infinity.
    with np.errstate(all="ignore"):
        if isinstance(node, Leaf):
            return _score_leaf(node, evidence, setting)
        return _score_branch(node, evidence, setting)


def _score_leaf(leaf: Leaf, evidence: Evidence, setting: Setting) -> Scored:
    postings = evidence[leaf.key]
    parameters = tuple(resolve(value, setting) for value in leaf.parameters)
    boost = resolve(leaf.boost, setting)
    scores = np.empty(len(postings))
    edges = postings.docs.searchsorted(evidence.source.shard_starts).tolist()
    for shard, (start, stop) in enumerate(zip(edges, edges[1:], strict=False)):
        if start < stop:
            prepared = tuple(map(np.float64, leaf.similarity.prepare(postings.of_shard(shard))))
            by_kind = np.empty(len(postings.freq))
            by_kind[:] = leaf.similarity.score(
                prepared, parameters, boost, postings.freq, postings.length
            )
            scores[start:stop] = by_kind[postings.kinds[start:stop]]
    return Scored(postings.docs, scores)


def _score_branch(branch: Branch, evidence: Evidence, setting: Setting) -> Scored:
    must, should, filters, must_not = (
        [score(child, evidence, setting) for child in children]
        for children in (branch.must, branch.should, branch.filter, branch.must_not)
    )
    docs, places = _union([child.docs for child in must + should + filters + must_not])
    parameter = np.float64(resolve(branch.parameter, setting))
    main, rest = np.full(len(docs), branch.combiner.start), np.zeros(len(docs))
    for child, at in zip(must + should, places, strict=False):
        main[at], rest[at] = branch.combiner.fold(main[at], rest[at], child.scores, parameter)

    unread = iter(places)
    counts = np.zeros((4, len(docs)))
    for count, children in zip(counts, (must, should, filters, must_not), strict=True):
        for _ in children:
            count[next(unread)] += 1
    required, optional, filtered, forbidden = counts
    matches = (required + filtered == len(must + filters)) & (forbidden == 0)
    matches &= optional >= branch.needed

    arity = len(must + should)
    scores = branch.combiner.finish(main, rest, arity - required - optional, arity, parameter)
    if resolve(branch.exact_when, setting) != 1:
        scores = scores.astype(np.float32).astype(np.float64)
    return Scored(docs[matches], scores[matches])


def _union(lists: list[Ordinals]) -> tuple[Ordinals, list[NDArray[np.intp]]]:
    """The documents of all the lists, and where each list's own stand among them."""
    size = max((docs[-1] + 1 for docs in lists if len(docs)), default=0)
    present = np.zeros(size, dtype=bool)
    for docs in lists:
        present[docs] = True
    union = np.flatnonzero(present)
    place = np.empty(size, dtype=np.intp)
    place[union] = np.arange(len(union))
    return union.astype(np.int32), [place[docs] for docs in lists]
