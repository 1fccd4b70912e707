"""The leaves that can lift a document to a given score. A document with none of them is not read.

This is Turtle and Flood's MaxScore, for any tree and for regions of the settings.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ranktune.tuning.kernel.lanes import OWN, Lanes
from ranktune.tuning.kernel.native import VECTOR, address_of, call, doubles, inner, shared
from ranktune.tuning.kernel.nodes import ROW_BYTES, score_leaf, seek, slot_address
from ranktune.tuning.kernel.program import Tables


class Ceilings(NamedTuple):
    spare: NDArray[np.bool_]
    """By node. For a branch: whether it can match a document that has only spare leaves."""
    tops: NDArray[np.float64]
    """By node, in the high lanes: the most that such a document can score there."""
    leaves: NDArray[np.intp]
    """Those of the first tree that have postings, the commonest first."""
    rows: NDArray[np.float64]
    zeros: NDArray[np.float32]
    children: NDArray[np.int64]


def build_ceilings(tables: Tables) -> Ceilings:
    nodes = tables.nodes
    leaves = np.flatnonzero(nodes["size"][: tables.roots[0, 0] + 1])
    return Ceilings(
        spare=np.zeros(len(nodes), dtype=np.bool_),
        tops=np.full((len(nodes), VECTOR), np.nan),
        leaves=leaves[np.argsort(-nodes["size"][leaves])],
        rows=np.empty(2 * VECTOR),
        zeros=np.zeros(VECTOR, dtype=np.float32),
        children=np.empty(len(tables.edges) + 1, dtype=np.int64),
    )


@shared
def spare_more_leaves(
    tables: Tables, regions: Lanes, ceilings: Ceilings, floors: NDArray[np.float64]
) -> None:
    """The spare leaves, even all together, stay below the floor in each high lane."""
    root = tables.roots[0, 0]
    for leaf in ceilings.leaves:
        if ceilings.spare[leaf]:
            continue
        if np.isnan(ceilings.tops[leaf, 1]):
            _top_of_leaf(tables, regions, ceilings, leaf)
        ceilings.spare[leaf] = below = True
        for node in range(root + 1):
            if not tables.nodes[node].is_leaf:
                ceilings.spare[node] = _top_of_branch(tables, regions, ceilings, node)
        for lane in range(1, len(floors) if ceilings.spare[root] else 0, 2):
            below &= ceilings.tops[root, lane] < floors[lane]
        ceilings.spare[leaf] = below


@inner
def _top_of_leaf(tables: Tables, regions: Lanes, ceilings: Ceilings, node: int) -> None:
    leaf, out = tables.nodes[node], address_of(ceilings.rows)
    _set_top(ceilings, node, 0.0)
    for shard in range(len(tables.shard_starts) - 1):
        first = seek(leaf.docs, 0, leaf.size, tables.shard_starts[shard])
        if first == seek(leaf.docs, first, leaf.size, tables.shard_starts[shard + 1]):
            continue
        scored = leaf.kind_count - 1
        for kind in range(leaf.kind_count - 1, -1, -1):
            # Kinds usually ascend, so this leaves those shorter than all of a greater frequency.
            if not (_outdone(leaf, kind, max(kind - 1, 0)) or _outdone(leaf, kind, scored)):
                scored = kind
                score_leaf(tables, regions, (node, shard, kind), 0, VECTOR, out, out + ROW_BYTES)
                _raise_top(ceilings, node)


@inner
def _outdone(leaf: Any, kind: int, other: int) -> bool:
    freq, length = doubles(leaf.freq), doubles(leaf.length)
    fewer, longer = freq[other] - freq[kind], length[kind] - length[other]
    return bool(leaf.orderly and min(fewer, longer) >= 0 and max(fewer, longer) > 0)


@inner
def _top_of_branch(tables: Tables, regions: Lanes, ceilings: Ceilings, node: int) -> bool:
    """Gives whether it can match at all."""
    branch, count, required = tables.nodes[node], 0, 0
    arity = branch.must + branch.should
    ceilings.children[0] = out = address_of(ceilings.rows)
    for edge in range(arity + branch.filter):
        child = tables.edges[branch.edges + edge, 0]
        if ceilings.spare[child]:
            required += edge < branch.must or edge >= arity
            if edge < arity:
                ceilings.children[count] = address_of(ceilings.tops) + ROW_BYTES * child
                count += 1
    optional = count - branch.must
    if required < branch.must + branch.filter or optional < branch.needed:
        return False
    # Under other combiners, a missing child can raise the score. One is tried both ways.
    _set_top(ceilings, node, 0.0 if branch.additive or optional < 2 else np.inf)
    both_ways = not branch.additive and optional == 1 and not branch.needed
    zeros, parameter = address_of(ceilings.zeros), slot_address(regions, OWN, branch.first, 0)
    children = address_of(ceilings.children)
    for matched in range(count - both_ways, count + 1):
        call(
            branch.routine,
            (out, VECTOR, children, matched, arity, zeros, parameter, zeros, out + ROW_BYTES),
        )
        _raise_top(ceilings, node)
    return True


@inner
def _set_top(ceilings: Ceilings, node: int, top: float) -> None:
    for lane in range(VECTOR):
        ceilings.tops[node, lane] = top


@inner
def _raise_top(ceilings: Ceilings, node: int) -> None:
    for lane in range(VECTOR):
        top = np.inf if np.isnan(ceilings.rows[lane]) else ceilings.rows[lane]
        ceilings.tops[node, lane] = max(ceilings.tops[node, lane], top)
