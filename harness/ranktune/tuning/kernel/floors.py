"""What a document has to reach in each region of the settings, given the documents seen so far."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ranktune.index.postings import Ordinals, Postings
from ranktune.tuning.kernel.native import VECTOR, address_of, doubles, inner, ints, not_below
from ranktune.tuning.kernel.nodes import kind_at, seek
from ranktune.tuning.kernel.program import PostingsRow, postings_row


class Page(NamedTuple):
    """The best documents by score, within some ordinals."""

    start: int
    stop: int
    depth: int = 0
    """0 for every match."""
    judged: Ordinals | None = None
    """If given, only the ranks of these documents are needed, and not the page itself."""
    collapse: Postings | None = None
    """Documents with the same `freq` here, or with none, take one place between them."""


class Floors(NamedTuple):
    lanes: NDArray[np.float64]
    """A document counts if any of its bounds reaches this row.

    The low lanes hold the floor of the page. They keep the documents that set it, which show that
    a judged one is off the page. The high lanes hold the same floor, or else the least score of
    the judged documents that can still reach the page.
    """
    heaps: NDArray[np.float64]
    """By region: the greatest low bounds, a page's worth, each with its group."""
    collapses: bool
    groups: PostingsRow
    for_judged: bool
    judged: Ordinals
    judged_bounds: NDArray[np.float64]


_NOTHING = Postings.of([])


def build_floors(page: Page, width: int) -> Floors:
    judged = _NOTHING.docs if page.judged is None else np.unique(page.judged[page.judged >= 0])
    return Floors(
        lanes=np.full(width, -np.inf),
        heaps=np.full((width // 2, page.depth, 2), -np.inf),
        collapses=page.collapse is not None,
        groups=postings_row(page.collapse or _NOTHING),
        for_judged=page.judged is not None,
        judged=judged,
        judged_bounds=np.empty((len(judged), width)),
    )


@inner
def reached(floors: Floors, bounds: int) -> int:
    """A bit for each lane that reaches its floor."""
    if len(floors.lanes) == VECTOR:
        return int(not_below(bounds, address_of(floors.lanes)))
    low, high = doubles(bounds)[0], doubles(bounds)[1]
    return (not low < floors.lanes[0]) + 2 * (not high < floors.lanes[1])


@inner
def take_in(floors: Floors, doc: int, bounds: int) -> None:
    """Count a document that matches."""
    for region in range(len(floors.heaps)):
        heap, low = floors.heaps[region], doubles(bounds)[2 * region]
        if low > heap[0, 0]:
            group, at = _group_of(floors.groups, doc), 0
            for place in range(len(heap) if floors.collapses else 0):
                at = place if heap[place, 1] == group else at
            if low > heap[at, 0]:
                raise_in_heap(heap, at, low, group)
            floors.lanes[2 * region] = heap[0, 0]
            floors.lanes[2 * region + 1] = max(floors.lanes[2 * region + 1], heap[0, 0])


@inner
def _group_of(groups: PostingsRow, doc: int) -> float:
    at = seek(groups.docs, 0, groups.size, doc)
    if at < groups.size and ints(groups.docs)[at] == doc:
        return float(doubles(groups.freq)[kind_at(groups, at)])
    return np.inf


@inner
def rise_to_judged(floors: Floors) -> None:
    """Only once the page is full, since a measure may count the hits up to there."""
    for low in range(0, len(floors.lanes) if floors.for_judged else 0, 2):
        least = np.inf
        for doc in range(len(floors.judged)):
            if floors.judged_bounds[doc, low + 1] >= floors.lanes[low]:
                least = min(least, floors.judged_bounds[doc, low])
        if floors.lanes[low] > -np.inf:
            floors.lanes[low + 1] = max(floors.lanes[low], least)


@inner
def raise_in_heap(heap: NDArray[np.float64], at: int, value: float, label: float) -> None:
    """Replace one row of (value, label) by a greater. The least stays first."""
    while 2 * at + 1 < len(heap):
        child = 2 * at + 1
        child += child + 1 < len(heap) and heap[child + 1, 0] < heap[child, 0]
        if heap[child, 0] >= value:
            break
        heap[at, 0], heap[at, 1] = heap[child, 0], heap[child, 1]
        at = child
    heap[at, 0], heap[at, 1] = value, label
