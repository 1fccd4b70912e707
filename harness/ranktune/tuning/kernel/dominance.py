"""Dropping documents that a full page of others beats under every setting, whatever the bounds.

One document is never below another that matches the same leaves with no greater frequency and no
smaller length in any. Bounds cannot part such documents where they tie, as many do at b = 0.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ranktune.index.postings import Ordinals
from ranktune.tuning.kernel.candidates import Candidates
from ranktune.tuning.kernel.native import address_of, doubles, entry, inner, ints
from ranktune.tuning.kernel.nodes import kind_at, seek
from ranktune.tuning.kernel.program import Tables

BUCKETS = 1 << 12
PATIENCE = 8
"""A document is kept after this many pages' worth of comparisons."""
MOST_LEAVES = 62
"""The leaves that a document matches are the bits of one number."""
NONE = -1
NEXT, LEAVES, CLASS, MERITS = range(4)
"""What is known of a document that was kept."""


class _Space(NamedTuple):
    leaves: NDArray[np.intp]
    docs: Ordinals
    kinds: NDArray[np.int32]
    classes: NDArray[np.int64]
    """Documents of different shards, or that a sort sets apart, are not compared."""
    heads: NDArray[np.int64]
    rivals: NDArray[np.int64]
    """Lists of the documents kept so far, by the leaves that they match."""
    merits: NDArray[np.float64]
    """Two numbers for each leaf that a document matches. Greater is never worse."""
    dropped: NDArray[np.int64]
    """The latest document dropped, by the hash of its kinds."""


def undominated(
    tables: Tables, candidates: Candidates, tie: NDArray[np.int32]
) -> NDArray[np.bool_]:
    """Documents go in tie order, so that each is compared only with those that win a tie."""
    docs, leaves = candidates.docs, np.flatnonzero(tables.nodes["is_leaf"])
    count = len(docs)
    if len(leaves) > MOST_LEAVES:
        return np.ones(count, dtype=bool)
    shards = len(tables.shard_starts) - 1
    shard = np.repeat(np.arange(shards), np.diff(docs.searchsorted(tables.shard_starts)))
    space = _Space(
        leaves=leaves,
        docs=docs,
        kinds=np.full((count + 1, len(leaves)), NONE, dtype=np.int32),
        classes=np.rint(candidates.offset / (2 * candidates.cap)).astype(np.int64) * shards + shard,
        heads=np.full(BUCKETS, NONE),
        rivals=np.empty((count, 4), dtype=np.int64),
        merits=np.empty(2 * count * len(leaves)),
        dropped=np.full(BUCKETS, count),
    )
    order, kept = np.empty_like(tie), np.zeros(count, dtype=bool)
    order[tie] = np.arange(count, dtype=np.int32)
    _sift(tables, order, candidates.quota, space, kept)
    return kept


@entry
def _sift(
    tables: Tables, order: NDArray[np.int32], depth: int, space: _Space, kept: NDArray[np.bool_]
) -> None:
    kinds, columns = space.kinds, len(space.leaves)
    for column in range(columns):
        leaf = tables.nodes[space.leaves[column]]
        at = 0
        for doc in range(len(space.docs)):
            at = seek(leaf.docs, at, leaf.size, space.docs[doc])
            if at < leaf.size and ints(leaf.docs)[at] == space.docs[doc]:
                kinds[doc, column] = kind_at(leaf, at)

    count = used = 0
    for doc in order:
        matched, hashed = 0, space.classes[doc]
        for column in range(columns):
            matched += (kinds[doc, column] != NONE) << column
            hashed = hashed * 1_000_003 + kinds[doc, column]
        like = space.dropped[_bucket(hashed)]
        same = like < len(order) and space.classes[like] == space.classes[doc]
        for column in range(columns):
            same &= kinds[like, column] == kinds[doc, column]
        if same:
            continue
        own, end = space.rivals[count], _write_merits(tables, space, doc, used)
        own[LEAVES], own[CLASS], own[MERITS] = matched, space.classes[doc], used
        bucket = _bucket(matched * 1_000_003 + own[CLASS])
        if _is_beaten(space, bucket, count, end - used, depth):
            space.dropped[_bucket(hashed)] = doc
        else:
            own[NEXT], space.heads[bucket] = space.heads[bucket], count
            kept[doc], count, used = True, count + 1, end


@inner
def _bucket(key: int) -> int:
    return (key * 0x2545F4914F6CDD1D >> 40) & (BUCKETS - 1)


@inner
def _write_merits(tables: Tables, space: _Space, doc: int, at: int) -> int:
    for column in range(len(space.leaves)):
        leaf, kind = tables.nodes[space.leaves[column]], space.kinds[doc, column]
        if kind != NONE:
            # Where a formula has no order, only an equal kind is as good.
            space.merits[at] = doubles(leaf.freq)[kind] if leaf.orderly else kind
            space.merits[at + 1] = -doubles(leaf.length)[kind] if leaf.orderly else -kind
            at += 2
    return at


@inner
def _is_beaten(space: _Space, bucket: int, new: int, size: int, depth: int) -> bool:
    """Each winner moves to the front of its list, where the next document meets it first."""
    rivals, merits = space.rivals, address_of(space.merits)
    matched, kin, mine = rivals[new, LEAVES], rivals[new, CLASS], rivals[new, MERITS]
    wins, before, rival = 0, NONE, space.heads[bucket]
    for _ in range(PATIENCE * depth):
        if rival == NONE:
            break
        after, theirs = rivals[rival, NEXT], rivals[rival, MERITS]
        beats = (rivals[rival, LEAVES] == matched) & (rivals[rival, CLASS] == kin)
        for i in range(0, size, 2):
            beats &= doubles(merits)[theirs + i] >= doubles(merits)[mine + i]
            beats &= doubles(merits)[theirs + i + 1] >= doubles(merits)[mine + i + 1]
        if beats and before != NONE:
            rivals[before, NEXT], rivals[rival, NEXT] = after, space.heads[bucket]
            space.heads[bucket] = rival
        else:
            before = rival
        wins += beats
        if wins == depth:
            return True
        rival = after
    return False
