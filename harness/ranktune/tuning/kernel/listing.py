"""The documents of a span of ordinals that are worth bounding.

Each posting gives its document some credit, and a document with FULL credit is listed. An essential
leaf can give it all. But where a score never exceeds the sum of its leaves, a posting gives only
its share of the floor, which leaves out nearly all documents at one addition for each posting.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ranktune.index.postings import Ordinals
from ranktune.tuning.kernel.block import Block, kind_bounds
from ranktune.tuning.kernel.essential import Ceilings
from ranktune.tuning.kernel.lanes import Lanes
from ranktune.tuning.kernel.native import (
    RUN,
    address_of,
    bytes_not_below,
    doubles,
    inner,
    ints,
    lowest_bit,
    shared,
)
from ranktune.tuning.kernel.nodes import ROW_BYTES, kind_at, seek
from ranktune.tuning.kernel.program import Tables

LONGEST_SPAN = 1 << 17
FULL = 255
MOST_KINDS = 2048
"""Each posting of a leaf with more gets the credit of its best."""
MOST_UNREAD = FULL // 8
"""Up to this much credit in all, common leaves go unread, and every document gets theirs."""
BOUNDING_COST = 30
"""Bounding a document takes as long as crediting this many postings."""


class Listing(NamedTuple):
    credit: NDArray[np.uint8]
    """By ordinal within the span."""
    shares: NDArray[np.uint8]
    """By kind, for the leaf in hand."""
    postings: NDArray[np.int64]
    """By node: its first posting in the span, and the one after its last."""
    docs: Ordinals


def build_listing(tables: Tables, most: int) -> Listing:
    return Listing(
        credit=np.empty(LONGEST_SPAN + RUN, dtype=np.uint8),
        shares=np.empty(MOST_KINDS, dtype=np.uint8),
        postings=np.empty((len(tables.nodes), 2), dtype=np.int64),
        docs=np.empty(min(most, LONGEST_SPAN), dtype=np.int32),
    )


@shared
def list_span(
    tables: Tables,
    regions: Lanes,
    block: Block,
    ceilings: Ceilings,
    floors: NDArray[np.float64],
    listing: Listing,
    span: tuple[int, int, int],
) -> int:
    """`span` is a shard and two ordinals within it. Gives the number of documents."""
    shard, start, stop = span
    by_shares, unread = _find_postings(tables, ceilings, floors, listing, start, stop), 0
    for at in range(stop - start + RUN):
        listing.credit[at] = 0
    for node in ceilings.leaves:
        leaf, (first, last) = tables.nodes[node], listing.postings[node]
        most = 0 if ceilings.spare[node] else FULL
        if by_shares:
            most = _share(address_of(ceilings.tops) + ROW_BYTES * node, floors, tables.uses[node])
        if first == last or not most:
            continue
        if by_shares and unread + most <= MOST_UNREAD:
            unread += most
            continue
        by_kind = by_shares and leaf.kind_count <= min(MOST_KINDS, last - first)
        listing.shares[0] = most
        for kind in range(leaf.kind_count if by_kind else 0):
            bounds = kind_bounds(tables, regions, block, (node, shard, kind))
            listing.shares[kind] = _share(bounds, floors, tables.uses[node])
        for posting in range(first, last):
            place = np.uint32(ints(leaf.docs)[posting] - start)
            share = listing.shares[np.uint32(kind_at(leaf, posting) if by_kind else 0)]
            listing.credit[place] = min(np.int64(listing.credit[place]) + share, FULL)

    count = 0
    for at in range(0, stop - start, RUN):
        bits = bytes_not_below(address_of(listing.credit) + at, FULL - unread)
        while bits:
            listing.docs[np.uint32(count)] = start + at + lowest_bit(bits)
            count += 1
            bits &= bits - np.uint64(1)
    return count


@inner
def _find_postings(
    tables: Tables,
    ceilings: Ceilings,
    floors: NDArray[np.float64],
    listing: Listing,
    start: int,
    stop: int,
) -> bool:
    """Gives whether shares of the floor are sound here, and quicker than the essential leaves."""
    essential = scoring = 0
    for node in ceilings.leaves:
        leaf = tables.nodes[node]
        first = seek(leaf.docs, 0, leaf.size, start)
        last = seek(leaf.docs, first, leaf.size, stop)
        listing.postings[node, 0], listing.postings[node, 1] = first, last
        essential += 0 if ceilings.spare[node] else last - first
        scoring += last - first if tables.uses[node] else 0
    by_shares = 0 < scoring < BOUNDING_COST * essential
    for lane in range(1, len(floors), 2):
        by_shares &= floors[lane] > 0
    return by_shares


@inner
def _share(bounds: int, floors: NDArray[np.float64], uses: int) -> int:
    """The greatest share of any region's floor, rounded up."""
    share = 0.0
    for lane in range(1, len(floors) if uses else 0, 2):
        own = FULL * uses * doubles(bounds)[lane] / floors[lane]
        share = max(share, own) if own < FULL else FULL
    return int(np.ceil(share))
