"""What a document has to reach in each region of the settings, given the documents seen so far."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ranktune.tuning.kernel.native import VECTOR, doubles, inner
from ranktune.tuning.kernel.regions import REGIONS


class Floors(NamedTuple):
    lanes: NDArray[np.float64]
    """A document counts if any of its bounds reaches this row.

    The low lanes hold the floor of the page. They keep the documents that set it, which show that
    a judged one is off the page. The high lanes hold the same floor, or else the least score of
    the judged documents that can still reach the page.
    """
    heaps: NDArray[np.float64]
    """By region: the greatest low bounds, a page's worth."""
    judged: NDArray[np.float64]
    """The judged documents' bounds."""
    for_judged: bool
    """Only the judged documents' ranks are needed, and not the page itself."""


def build_floors(depth: int, judged: int | None) -> Floors:
    return Floors(
        lanes=np.full(VECTOR, -np.inf),
        heaps=np.full((REGIONS, depth), -np.inf),
        judged=np.empty((judged or 0, VECTOR)),
        for_judged=judged is not None,
    )


@inner
def take_in(floors: Floors, bounds: int) -> None:
    """Count a document that matches."""
    for region in range(REGIONS):
        if doubles(bounds)[2 * region] > floors.lanes[2 * region]:
            replace_least(floors.heaps[region], doubles(bounds)[2 * region])
            floors.lanes[2 * region] = floor = floors.heaps[region, 0]
            floors.lanes[2 * region + 1] = max(floors.lanes[2 * region + 1], floor)


@inner
def rise_to_judged(floors: Floors) -> None:
    """Only once the page is full, since a measure may count the hits up to there."""
    for low in range(0, VECTOR if floors.for_judged else 0, 2):
        least = np.inf
        for doc in range(len(floors.judged)):
            if floors.judged[doc, low + 1] >= floors.lanes[low]:
                least = min(least, floors.judged[doc, low])
        if floors.lanes[low] > -np.inf:
            floors.lanes[low + 1] = max(floors.lanes[low], least)


@inner
def replace_least(heap: NDArray[np.float64], value: float) -> None:
    at = 0
    while 2 * at + 1 < len(heap):
        child = 2 * at + 1
        child += child + 1 < len(heap) and heap[child + 1] < heap[child]
        if heap[child] >= value:
            break
        heap[at] = heap[child]
        at = child
    heap[at] = value
