"""One pass over a query's postings: which documents match, and between what scores.

Here a lane is one end of one document's range, for a block of documents at a time.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ranktune.index.postings import Ordinals
from ranktune.tuning.kernel.lanes import OWN, Lanes
from ranktune.tuning.kernel.native import (
    VECTOR,
    address_of,
    call,
    entry,
    inner,
    ints,
    singles,
)
from ranktune.tuning.kernel.nodes import kind_at, matches, score_leaf, seek, slot_address
from ranktune.tuning.kernel.program import Tables

BLOCK = 256
SPARSE = 12
"""With this many postings to a document, seeking beats reading them all."""
WINDOW = 8192
"""The most ordinals that one block spans."""


class Matches(NamedTuple):
    docs: Ordinals
    low: NDArray[np.float64]
    high: NDArray[np.float64]


class _Space(NamedTuple):
    cursors: NDArray[np.int64]
    kind_starts: NDArray[np.int64]
    kind_bounds: NDArray[np.float64]
    """Worked out when first met in a shard."""
    places: NDArray[np.int16]
    """For each ordinal in the window, its place in the block, or -1."""
    bounds: NDArray[np.float64]
    found: NDArray[np.bool_]
    counts: NDArray[np.int32]
    rows: NDArray[np.float32]
    children: NDArray[np.int64]
    spare: NDArray[np.float64]


def screen(tables: Tables, box: Lanes, docs: Ordinals, floor: float) -> Matches:
    """Those of `docs` that can reach `floor`. The lanes of `box` are the settings' two ends."""
    nodes = tables.nodes
    kind_starts = np.concatenate([[0], np.cumsum(nodes["kind_count"])])
    space = _Space(
        cursors=np.zeros(len(nodes), dtype=np.int64),
        kind_starts=kind_starts,
        kind_bounds=np.empty((kind_starts[-1], 2)),
        places=np.full(WINDOW, -1, dtype=np.int16),
        bounds=np.empty((len(nodes), 2 * BLOCK)),
        found=np.empty((len(nodes), BLOCK), dtype=np.bool_),
        counts=np.empty((4, BLOCK), dtype=np.int32),
        rows=np.zeros((3, 2 * BLOCK), dtype=np.float32),
        children=np.empty(len(tables.edges) + 1, dtype=np.int64),
        spare=np.empty(2 * BLOCK),
    )
    most = len(docs) + 1
    out = Matches(np.empty(most, dtype=np.int32), np.empty(most), np.empty(most))
    count = _screen(tables, box, docs, float(floor), space, out)
    return Matches(out.docs[:count], out.low[:count], out.high[:count])


@entry
def _screen(
    tables: Tables, box: Lanes, docs: Ordinals, floor: float, space: _Space, out: Matches
) -> int:
    root, total, first, shard = tables.roots[0, 0], 0, 0, -1
    while first < len(docs):
        start, size = docs[first], 0
        while start >= tables.shard_starts[shard + 1]:
            shard += 1
            for kind in range(len(space.kind_bounds)):
                space.kind_bounds[kind, 0] = np.nan
        stop = min(start + WINDOW, tables.shard_starts[shard + 1])
        while size < min(BLOCK, len(docs) - first) and docs[first + size] < stop:
            space.places[docs[first + size] - start] = size
            size += 1
        for node in range(root + 1):
            if tables.nodes[node].is_leaf:
                _spread_leaf(tables, box, space, (node, shard), docs[first : first + size])
            else:
                _join_children(tables, box, space, node, size)
        for i in range(size):
            space.places[docs[first + i] - start] = -1
            out.docs[total] = docs[first + i]
            out.low[total] = space.bounds[root, 2 * i]
            out.high[total] = space.bounds[root, 2 * i + 1]
            total += space.found[root, i] & (not out.high[total] < floor)
        first += size
    return total


@inner
def _spread_leaf(
    tables: Tables,
    box: Lanes,
    space: _Space,
    place: tuple[int, int],
    block: Ordinals,
) -> None:
    size, window = len(block), (block[0], block[-1] + 1)
    node, shard = place
    leaf = tables.nodes[node]
    for i in range(size):
        space.found[node, i] = False
    for i in range(2 * size):
        space.bounds[node, i] = np.nan
    first = seek(leaf.docs, space.cursors[node], leaf.size, window[0])
    space.cursors[node] = seek(leaf.docs, first, leaf.size, window[1])
    last, posting = space.cursors[node], first
    sparse = last - first > SPARSE * size
    for step in range(size if sparse else last - first):
        posting = seek(leaf.docs, posting, last, block[step]) if sparse else first + step
        i = space.places[ints(leaf.docs)[posting] - window[0]] if posting < last else -1
        if i < 0:
            continue
        kind = kind_at(leaf, posting)
        known = space.kind_starts[node] + kind
        if np.isnan(space.kind_bounds[known, 0]):
            spare = address_of(space.spare)
            score_leaf(tables, box, (node, shard, kind), 0, VECTOR, spare, spare + 8 * VECTOR)
            space.kind_bounds[known, 0] = space.spare[0]
            space.kind_bounds[known, 1] = space.spare[1]
        space.found[node, i] = True
        space.bounds[node, 2 * i] = space.kind_bounds[known, 0]
        space.bounds[node, 2 * i + 1] = space.kind_bounds[known, 1]


@inner
def _join_children(tables: Tables, box: Lanes, space: _Space, node: int, size: int) -> None:
    branch, counts = tables.nodes[node], space.counts
    arity = branch.must + branch.should
    for sort in range(4):
        for i in range(size):
            counts[sort, i] = 0
    space.children[0] = address_of(space.spare)
    for edge in range(arity + branch.filter + branch.must_not):
        child = tables.edges[branch.edges + edge, 0]
        sort = (edge >= branch.must) + (edge >= arity) + (edge >= arity + branch.filter)
        space.children[edge] = address_of(space.bounds) + 16 * BLOCK * child
        for i in range(size):
            counts[sort, i] += space.found[child, i]

    parameter = singles(slot_address(box, OWN, branch.first, 0))
    least, greatest = parameter[0], parameter[1]
    for i in range(size):
        space.rows[0, 2 * i] = space.rows[0, 2 * i + 1] = arity - counts[0, i] - counts[1, i]
        space.rows[1, 2 * i], space.rows[1, 2 * i + 1] = least, greatest
    gaps, row = address_of(space.rows), 8 * BLOCK
    out, children = address_of(space.bounds) + 16 * BLOCK * node, address_of(space.children)
    spare = address_of(space.spare)
    call(
        branch.routine,
        (out, 2 * size, children, arity, arity, gaps, gaps + row, gaps + 2 * row, spare),
    )
    for i in range(size):
        found = matches(branch, counts[0, i] + counts[2, i], counts[1, i], counts[3, i])
        space.found[node, i] = found
        space.bounds[node, 2 * i] = space.bounds[node, 2 * i] if found else np.nan
        space.bounds[node, 2 * i + 1] = space.bounds[node, 2 * i + 1] if found else np.nan
