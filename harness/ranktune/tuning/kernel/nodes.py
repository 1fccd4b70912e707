"""The steps on one node that screening, tracing and running all take."""

from typing import Any

from ranktune.tuning.kernel.lanes import HIGH, LOW, OWN, Lanes
from ranktune.tuning.kernel.native import (
    RUN,
    VECTOR,
    address_of,
    call,
    doubles,
    inner,
    ints,
    ints_not_below,
    lowest_bit,
    shorts,
)
from ranktune.tuning.kernel.program import PREPARED, Tables

ROW_BYTES = 8 * VECTOR
"""The bytes in one vector of doubles."""
SLACK = 2.0**-16
"""Rounding makes a formula monotone only to within a few float32 steps."""


@inner
def kind_at(leaf: Any, posting: int) -> int:
    return int(ints(leaf.kinds)[posting] if leaf.wide_kinds else shorts(leaf.kinds)[posting])


@inner
def seek(docs: int, low: int, size: int, doc: int) -> int:
    """The first posting from `low` on whose document is not before `doc`."""
    if low + RUN <= size and ints(docs)[low + RUN - 1] < doc:
        stride = RUN
        while low + stride <= size and ints(docs)[low + stride - 1] < doc:
            low += stride
            stride *= 2
        while stride > RUN:
            stride //= 2
            if low + stride <= size and ints(docs)[low + stride - 1] < doc:
                low += stride
    if size >= RUN:
        # The last steps of a search are those that no processor can predict, so they go at once.
        start = min(low, size - RUN)
        return max(low, start + int(lowest_bit(ints_not_below(docs + 4 * start, doc))))
    while low < size and ints(docs)[low] < doc:
        low += 1
    return low


@inner
def matches(branch: Any, required: Any, optional: Any, forbidden: Any) -> Any:
    """Given how many of each sort of child match."""
    return (
        (required == branch.must + branch.filter) & (optional >= branch.needed) & (forbidden == 0)
    )


@inner
def slot_address(lanes: Lanes, variant: int, slot: int, start: int) -> int:
    offset = variant * lanes.values.shape[1] + lanes.slots[slot] + start
    return int(address_of(lanes.values) + 4 * offset)


@inner
def score_leaf(
    tables: Tables,
    lanes: Lanes,
    posting: tuple[int, int, int],
    start: int,
    count: int,
    out: int,
    spare: int,
) -> None:
    """One (node, shard, kind) across lanes. Bounds are the extremes over the corners."""
    node, shard, kind = posting
    leaf = tables.nodes[node]
    table = tables.bounding if lanes.bounding else tables.prepared
    prepared = address_of(table) + 8 * (PREPARED + 1) * (node * tables.prepared.shape[1] + shard)
    moving = 0
    if lanes.bounding:
        moving = lanes.varies[leaf.first] + 2 * lanes.varies[leaf.second]
        moving = (moving + 4 * lanes.varies[leaf.third]) & ((1 << leaf.parameters) - 1)
    low = LOW if lanes.bounding else OWN
    for corner in range(moving + 1):
        if corner & ~moving:
            continue
        call(
            leaf.routine,
            (
                spare if corner else out,
                count,
                prepared,
                leaf.freq + 8 * kind,
                leaf.length + 8 * kind,
                slot_address(lanes, HIGH if corner & 1 else low, leaf.first, start),
                slot_address(lanes, HIGH if corner & 2 else low, leaf.second, start),
                slot_address(lanes, HIGH if corner & 4 else low, leaf.third, start),
                slot_address(lanes, OWN, leaf.boost, start),
            ),
        )
        for i in range(count if corner else 0):
            old, new = doubles(out)[i], doubles(spare)[i]
            doubles(out)[i] = new if (new > old) == bool(i & 1) else old
    if lanes.bounding:
        error = doubles(prepared)[PREPARED]
        for i in range(count):
            bound = doubles(out)[i]
            slack = abs(bound) * SLACK + error
            doubles(out)[i] = bound + slack if i & 1 else max(bound - slack, min(bound, 0.0))
