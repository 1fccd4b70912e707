"""One pass over a query's postings: which documents match, and between what scores.

The floors rise as it goes, so ever fewer documents are bounded, and ever fewer kept.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ranktune.index.postings import Ordinals
from ranktune.tuning.kernel.block import Block, bound_block, bounds_at, build_block, rewind
from ranktune.tuning.kernel.essential import Ceilings, build_ceilings, spare_more_leaves
from ranktune.tuning.kernel.floors import (
    Floors,
    Page,
    build_floors,
    reached,
    rise_to_judged,
    take_in,
)
from ranktune.tuning.kernel.lanes import Lanes
from ranktune.tuning.kernel.listing import LONGEST_SPAN, Listing, build_listing, list_span
from ranktune.tuning.kernel.native import (
    address_of,
    doubles,
    entry,
    inner,
)
from ranktune.tuning.kernel.program import Tables
from ranktune.tuning.kernel.regions import Regions

FIRST_SPAN = 2048
"""The least ordinals between two looks at which documents the floors rule out."""
REFINEMENTS = 2
CROWD = 1000
"""With this many documents for each place on the page, finer regions save more than they cost."""


class Matches(NamedTuple):
    docs: Ordinals
    low: NDArray[np.float64]
    high: NDArray[np.float64]
    hits: int
    """How many documents match, counted at least to the page's end."""

    @classmethod
    def join(cls, parts: Sequence["Matches"]) -> "Matches":
        if len(parts) == 1:
            return parts[0]
        docs, low, high, hits = zip(*parts, strict=True)
        return cls(np.concatenate(docs), np.concatenate(low), np.concatenate(high), sum(hits))


class _Space(NamedTuple):
    block: Block
    ceilings: Ceilings
    floors: Floors
    first_span: int
    among: Ordinals
    """Unless empty, the only documents to look at."""
    listing: Listing
    docs: Ordinals
    """The documents kept."""
    low: NDArray[np.float64]
    high: NDArray[np.float64]
    bounds: NDArray[np.float64]
    """Their bounds by region. Empty where there are no floors."""
    reached: NDArray[np.uint16]
    """In the end, the lanes in which each reaches the floor."""


def screen(tables: Tables, regions: Regions, page: Page) -> Matches:
    """The documents that can reach the page under some setting."""
    return _refined(tables, regions, page, np.empty(0, dtype=np.int32), REFINEMENTS)


def _refined(tables: Tables, regions: Regions, page: Page, among: Ordinals, more: int) -> Matches:
    """Where many are left, as by a query of common words, each region's are screened again."""
    matches, reached = _screened(tables, regions, page, among)
    docs, low, high, hits = matches
    if not (more and page.depth and regions.width > 2 and len(docs) > CROWD * page.depth):
        return matches
    kept = np.zeros(len(docs), dtype=bool)
    for region, finer in enumerate(regions.finer):
        # Never empty: a region keeps the documents that set its floor.
        own = docs[reached & (3 << 2 * region) != 0]
        kept[docs.searchsorted(_refined(tables, finer, page, own, more - 1).docs)] = True
    return Matches(docs[kept], low[kept], high[kept], hits)


def _screened(
    tables: Tables, regions: Regions, page: Page, among: Ordinals
) -> tuple[Matches, NDArray[np.uint16]]:
    most = len(among) or min(int(tables.nodes["size"].sum()), page.stop - page.start)
    width = regions.width
    space = _Space(
        block=build_block(tables, width),
        ceilings=build_ceilings(tables),
        floors=build_floors(page, width),
        first_span=FIRST_SPAN,
        among=among,
        listing=build_listing(tables, most),
        docs=np.empty(most, dtype=np.int32),
        low=np.empty(most),
        high=np.empty(most),
        bounds=np.empty((most if page.depth else 0, width)),
        reached=np.empty(most, dtype=np.uint16),
    )
    count, hits = _screen(tables, regions.lanes, page.start, page.stop, space)
    found = Matches(space.docs[:count], space.low[:count], space.high[:count], hits)
    return found, space.reached[:count]


@entry
def _screen(tables: Tables, regions: Lanes, first: int, end: int, space: _Space) -> tuple[int, int]:
    block, floors, root = space.block, space.floors, tables.roots[0, 0]
    _bound_judged(tables, regions, block, floors)
    rewind(block)
    kept, hits, shard, start = 0, 0, 0, first
    while start < end:
        if len(space.among):
            docs, stop = space.among, end
        else:
            if start > first:
                spare_more_leaves(tables, regions, space.ceilings, floors.lanes)
            while start >= tables.shard_starts[shard + 1]:
                shard += 1
            stop = start + min(max((start - first) // 2, space.first_span), LONGEST_SPAN)
            stop = min(stop, tables.shard_starts[shard + 1])
            span, listing = (shard, start, stop), space.listing
            count = list_span(tables, regions, block, space.ceilings, floors.lanes, listing, span)
            docs = listing.docs[:count]
        while len(docs):
            size = bound_block(tables, regions, block, docs)
            for i in range(size):
                hits += block.found[root, i]
                bounds = bounds_at(block, root, i)
                if block.found[root, i] & (reached(floors, bounds) != 0):
                    _keep(space, kept, docs[i], bounds)
                    kept += 1
            docs = docs[size:]
        rise_to_judged(floors)
        start = stop
    return _drop_below_floors(space, kept) if len(space.bounds) else kept, hits


@inner
def _bound_judged(tables: Tables, regions: Lanes, block: Block, floors: Floors) -> None:
    rewind(block)
    done = 0
    while done < len(floors.judged):
        for i in range(bound_block(tables, regions, block, floors.judged[done:])):
            bounds = doubles(bounds_at(block, tables.roots[0, 0], i))
            for lane in range(block.width):
                floors.judged_bounds[done, lane] = bounds[lane]
            done += 1


@inner
def _keep(space: _Space, kept: int, doc: int, bounds: int) -> None:
    low, high = np.inf, -np.inf
    for lane in range(0, space.block.width, 2):
        low, high = min(low, doubles(bounds)[lane]), max(high, doubles(bounds)[lane + 1])
    space.docs[kept], space.low[kept], space.high[kept] = doc, low, high
    if len(space.bounds):
        for lane in range(space.block.width):
            space.bounds[kept, lane] = doubles(bounds)[lane]
        take_in(space.floors, doc, bounds)


@inner
def _drop_below_floors(space: _Space, kept: int) -> int:
    """The floors have risen since the earlier documents were kept."""
    count = 0
    for doc in range(kept):
        space.docs[count] = space.docs[doc]
        space.low[count], space.high[count] = space.low[doc], space.high[doc]
        space.reached[count] = reached(space.floors, address_of(space.bounds[doc]))
        count += space.reached[count] != 0
    return count
