"""Dropping documents that a full page of others beats under every setting, whatever the bounds.

One document is never below another that matches the same leaves with no greater frequency and no
smaller length in any. Of a million documents that leaves a few thousand.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ranktune.tuning.kernel.candidates import Candidates
from ranktune.tuning.kernel.native import doubles, entry, inner, ints
from ranktune.tuning.kernel.nodes import kind_at, seek
from ranktune.tuning.kernel.program import Tables

BUCKETS = 1 << 12
PATIENCE = 12
"""A document is kept after this many pages' worth of comparisons."""
NONE = -1


class _Space(NamedTuple):
    leaves: NDArray[np.intp]
    classes: NDArray[np.float64]
    """Documents of different shards, or that a sort sets apart, are not compared."""
    kinds: NDArray[np.int32]
    """By document and leaf."""
    heads: NDArray[np.int32]
    nexts: NDArray[np.int32]
    """Lists of the documents kept so far, by the leaves that they match."""
    dropped: NDArray[np.int32]
    """The latest document dropped, by the hash of its kinds."""


def undominated(
    tables: Tables, candidates: Candidates, tie: NDArray[np.int32], depth: int
) -> NDArray[np.bool_]:
    """Documents go in tie order, so that each is compared only with those that win a tie."""
    docs, leaves = candidates.docs, np.flatnonzero(tables.nodes["is_leaf"])
    shards = tables.shard_starts.searchsorted(docs, side="right")
    tiers = np.rint(candidates.offset / (2 * candidates.cap))
    space = _Space(
        leaves=leaves,
        classes=tiers * len(tables.shard_starts) + shards,
        kinds=np.empty((len(docs), len(leaves)), dtype=np.int32),
        heads=np.full(BUCKETS, NONE, dtype=np.int32),
        nexts=np.empty(len(docs), dtype=np.int32),
        dropped=np.full(BUCKETS, NONE, dtype=np.int32),
    )
    order, kept = np.empty_like(tie), np.zeros(len(docs), dtype=bool)
    order[tie] = np.arange(len(docs))
    _sift(tables, docs, order, depth, space, kept)
    return kept


@entry
def _sift(
    tables: Tables,
    docs: NDArray[np.int32],
    order: NDArray[np.int32],
    depth: int,
    space: _Space,
    kept: NDArray[np.bool_],
) -> None:
    for column in range(len(space.leaves)):
        leaf, at = tables.nodes[space.leaves[column]], 0
        for doc in range(len(docs)):
            at = seek(leaf.docs, at, leaf.size, docs[doc])
            found = at < leaf.size and ints(leaf.docs)[at] == docs[doc]
            space.kinds[doc, column] = kind_at(leaf, at) if found else NONE

    for doc in order:
        bucket = exact = int(space.classes[doc])
        for kind in space.kinds[doc]:
            bucket, exact = bucket * 3 + (kind != NONE), exact * 1_000_003 + kind
        bucket, exact = bucket % (BUCKETS - 3), exact % (BUCKETS - 3)
        like = space.dropped[exact]
        if like != NONE and _beats(tables, space, like, doc):
            continue
        if _is_beaten(tables, space, bucket, doc, depth):
            space.dropped[exact] = doc
        else:
            kept[doc] = True
            space.nexts[doc], space.heads[bucket] = space.heads[bucket], doc


@inner
def _is_beaten(tables: Tables, space: _Space, bucket: int, doc: int, depth: int) -> bool:
    """Each winner moves to the front of its list, where the next document meets it first."""
    wins, before, rival = 0, NONE, int(space.heads[bucket])
    for _ in range(PATIENCE * depth):
        if rival == NONE:
            break
        after = space.nexts[rival]
        beats = _beats(tables, space, rival, doc)
        if beats and before != NONE:
            space.nexts[before], space.nexts[rival] = after, space.heads[bucket]
            space.heads[bucket] = rival
        else:
            before = rival
        wins += beats
        if wins == depth:
            return True
        rival = after
    return False


@inner
def _beats(tables: Tables, space: _Space, rival: int, doc: int) -> bool:
    for column in range(len(space.leaves)):
        theirs, mine = space.kinds[rival, column], space.kinds[doc, column]
        if theirs != mine:
            leaf = tables.nodes[space.leaves[column]]
            if theirs == NONE or mine == NONE or not leaf.orderly:
                return False
            freq, length = doubles(leaf.freq), doubles(leaf.length)
            if freq[theirs] < freq[mine] or length[theirs] > length[mine]:
                return False
    return bool(space.classes[rival] == space.classes[doc])
