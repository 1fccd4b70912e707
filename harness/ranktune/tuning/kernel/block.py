"""Which of a block of documents match, and between what scores in each region of the settings.

Each node has a row of lanes for each document: a low and a high bound for each region.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ranktune.index.postings import Ordinals
from ranktune.tuning.kernel.lanes import OWN, Lanes
from ranktune.tuning.kernel.native import (
    VECTOR,
    add_row,
    address_of,
    aligned,
    call,
    copy_lanes,
    doubles,
    inner,
    ints,
    shared,
)
from ranktune.tuning.kernel.nodes import ROW_BYTES, kind_at, matches, score_leaf, seek, slot_address
from ranktune.tuning.kernel.program import Tables

BLOCK = 128
WINDOW = 8192
"""The most ordinals that one block spans."""
SPARSE = 24
"""With this many postings to a document, seeking beats reading them all."""
KINDS_KEPT = 8192
_SINGLES = 4 * VECTOR
"""The bytes in one vector of float32, which is what `copy_lanes` moves."""
_MARKS = np.repeat([np.nan, 0.0], VECTOR)


class Block(NamedTuple):
    width: int
    """The lanes in a row: VECTOR, or 2 for a single setting."""
    bounds: NDArray[np.float64]
    """By node, document and lane. NaN where the document does not match."""
    found: NDArray[np.bool_]
    cursors: NDArray[np.int64]
    """One for each node, then one for each edge."""
    places: NDArray[np.int16]
    """For each ordinal in the window, its place in the block, or -1."""
    hits: NDArray[np.uint32]
    """A leaf's postings among the block's documents, and those documents' places."""
    kind_starts: NDArray[np.int64]
    kinds: NDArray[np.int64]
    """Which kind, of which leaf and shard, each row of `kind_bounds` now stands for."""
    kind_bounds: NDArray[np.float64]
    marks: NDArray[np.float64]
    """A row of NaN and a row of 0, to add where a document does not match and where it does."""
    numbers: NDArray[np.float32]
    """A row of 0, a row of 1, and so on."""
    counts: NDArray[np.int32]
    rows: NDArray[np.float32]
    children: NDArray[np.int64]
    spare: NDArray[np.float64]


def build_block(tables: Tables, width: int) -> Block:
    nodes, lanes = len(tables.nodes), BLOCK * VECTOR
    kind_starts = np.concatenate([[0], np.cumsum(tables.nodes["kind_count"])])
    kept = min(KINDS_KEPT, 1 << int(kind_starts[-1]).bit_length())
    return Block(
        width=width,
        bounds=aligned(nodes * BLOCK * width, np.float64),
        found=np.empty((nodes, BLOCK), dtype=np.bool_),
        cursors=np.empty(nodes + len(tables.edges), dtype=np.int64),
        places=np.full(WINDOW, -1, dtype=np.int16),
        hits=np.empty((2, BLOCK + 1), dtype=np.uint32),
        kind_starts=kind_starts,
        kinds=np.full(kept, -1),
        kind_bounds=aligned(kept * VECTOR, np.float64),
        marks=_MARKS,
        numbers=np.arange(len(tables.edges) + 1, dtype=np.float32).repeat(VECTOR),
        counts=np.empty((4, BLOCK), dtype=np.int32),
        rows=np.zeros(3 * lanes, dtype=np.float32),
        children=np.empty(len(tables.edges) + 1, dtype=np.int64),
        spare=np.empty(lanes),
    )


@inner
def rewind(block: Block) -> None:
    """Call before each ascending run of documents."""
    for cursor in range(len(block.cursors)):
        block.cursors[cursor] = 0


@inner
def bounds_at(block: Block, node: int, place: int) -> int:
    return int(address_of(block.bounds) + 8 * block.width * (node * BLOCK + place))


@inner
def kind_bounds(tables: Tables, regions: Lanes, block: Block, posting: tuple[int, int, int]) -> int:
    """The address of the bounds of one (node, shard, kind), good until the next call."""
    node, shard, kind = posting
    number = block.kind_starts[np.uint32(node)] + shard * block.kind_starts[-1] + kind
    slot = np.uint32(number & (len(block.kinds) - 1))
    bounds = address_of(block.kind_bounds) + ROW_BYTES * slot
    if block.kinds[slot] != number:
        block.kinds[slot] = number
        score_leaf(tables, regions, posting, 0, VECTOR, bounds, address_of(block.spare))
    return int(bounds)


@shared
def bound_block(tables: Tables, regions: Lanes, block: Block, docs: Ordinals) -> int:
    """Takes as many of the first of these documents as fit a block, and gives their number."""
    start, shard, size = docs[0], 0, 0
    while start >= tables.shard_starts[shard + 1]:
        shard += 1
    stop = min(start + WINDOW, tables.shard_starts[shard + 1])
    while size < min(BLOCK, len(docs)) and docs[size] < stop:
        block.places[docs[size] - start] = size
        size += 1
    for node in tables.screened:
        row = tables.nodes[node]
        if row.is_leaf or row.sums_leaves:
            _sum_leaves(tables, regions, block, (node, shard), docs[:size])
        else:
            _join_children(tables, regions, block, node, size)
    for i in range(size):
        block.places[docs[i] - start] = -1
    return size


@inner
def _sum_leaves(
    tables: Tables, regions: Lanes, block: Block, place: tuple[int, int], docs: Ordinals
) -> None:
    """One leaf, or a sum of optional leaves, at a cost that follows their postings alone."""
    node, shard = place
    row = tables.nodes[node]
    for i in range(len(docs)):
        block.found[node, i] = False
    for lane in range(block.width * len(docs)):
        doubles(bounds_at(block, node, 0))[lane] = 0.0
    for edge in range(row.edges, row.edges + (1 if row.is_leaf else row.should)):
        child = node if row.is_leaf else tables.edges[edge, 0]
        leaf, cursor = tables.nodes[child], node if row.is_leaf else len(tables.nodes) + edge
        for hit in range(_find_hits(block, leaf.docs, leaf.size, cursor, docs)):
            kind, at = kind_at(leaf, block.hits[0, hit]), block.hits[1, hit]
            known = kind_bounds(tables, regions, block, (child, shard, kind))
            block.found[node, at] = True
            _add(block, bounds_at(block, node, at), known)
    _mark_unmatched(block, node, len(docs))


@inner
def _find_hits(block: Block, postings: int, size: int, cursor: int, docs: Ordinals) -> int:
    """With no branch on whether a posting is a hit, which no processor could predict."""
    start, count = docs[0], np.uint32(0)
    first = seek(postings, block.cursors[cursor], size, start)
    block.cursors[cursor] = last = seek(postings, first, size, docs[len(docs) - 1] + 1)
    if last - first > SPARSE * len(docs):
        for i in range(len(docs)):
            first = seek(postings, first, last - 1, docs[i])
            block.hits[0, count], block.hits[1, count] = first, i
            count += np.uint32(ints(postings)[first] == docs[i])
    else:
        for posting in range(first, last):
            place = block.places[np.uint32(ints(postings)[posting] - start)]
            block.hits[0, count], block.hits[1, count] = posting, place
            count += np.uint32(place >= 0)
    return int(count)


@inner
def _join_children(tables: Tables, regions: Lanes, block: Block, node: int, size: int) -> None:
    branch, counts = tables.nodes[node], block.counts
    arity = branch.must + branch.should
    for sort in range(4):
        for i in range(size):
            counts[sort, i] = 0
    block.children[0] = address_of(block.spare)
    for edge in range(arity + branch.filter + branch.must_not):
        child = tables.edges[branch.edges + edge, 0]
        sort = (edge >= branch.must) + (edge >= arity) + (edge >= arity + branch.filter)
        block.children[edge] = bounds_at(block, child, 0)
        for i in range(size):
            counts[sort, i] += block.found[child, i]

    parameter = slot_address(regions, OWN, branch.first, 0)
    gaps, row = address_of(block.rows), _SINGLES * BLOCK
    for i in range(size):
        required = counts[0, i] + counts[2, i]
        block.found[node, i] = matches(branch, required, counts[1, i], counts[3, i])
        missing = arity - counts[0, i] - counts[1, i]
        copy_lanes(gaps + 4 * block.width * i, address_of(block.numbers) + _SINGLES * missing)
        copy_lanes(gaps + row + 4 * block.width * i, parameter)
    out, children = bounds_at(block, node, 0), address_of(block.children)
    spare = address_of(block.spare)
    call(
        branch.routine,
        (out, block.width * size, children, arity, arity, gaps, gaps + row, gaps + 2 * row, spare),
    )
    _mark_unmatched(block, node, size)


@inner
def _mark_unmatched(block: Block, node: int, size: int) -> None:
    for i in range(size):
        mark = address_of(block.marks) + ROW_BYTES * block.found[node, i]
        _add(block, bounds_at(block, node, i), mark)


@inner
def _add(block: Block, row: int, other: int) -> None:
    if block.width == VECTOR:
        add_row(row, other)
    else:
        doubles(row)[0] += doubles(other)[0]
        doubles(row)[1] += doubles(other)[1]
