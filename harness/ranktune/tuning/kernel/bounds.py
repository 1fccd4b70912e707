"""Each contender's least and greatest score in each tile, and the floor of the page."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ranktune.tuning.kernel.contest import Contenders, Rules
from ranktune.tuning.kernel.floors import raise_in_heap
from ranktune.tuning.kernel.lanes import Lanes
from ranktune.tuning.kernel.machine import Machine, forget, run
from ranktune.tuning.kernel.native import doubles, entry, inner


class Bounds(NamedTuple):
    low: NDArray[np.float64]
    """By tile and contender."""
    high: NDArray[np.float64]
    floor: NDArray[np.float64]
    """By tile: a contender that stays below this is off the page."""


def bound_tiles(
    machine: Machine, ends: Lanes, contenders: Contenders, rules: Rules, tiles: int
) -> Bounds:
    shape = (tiles, len(contenders.place))
    bounds = Bounds(np.empty(shape), np.empty(shape), np.empty(tiles))
    _bound_tiles(machine, ends, contenders, rules, bounds, np.zeros((rules.quota, 2)))
    return bounds


@inner
def as_bound(score: float, offset: float, rules: Rules) -> float:
    return offset + min(max(score, 0.0), rules.cap)


@entry
def _bound_tiles(
    machine: Machine,
    ends: Lanes,
    contenders: Contenders,
    rules: Rules,
    bounds: Bounds,
    heap: NDArray[np.float64],
) -> None:
    forget(machine)
    for doc in range(len(contenders.place)):
        offset = contenders.offset[doc]
        scores = doubles(run(machine, ends, 0, contenders.place[doc], 0) if rules.bounded else 0)
        for tile in range(len(bounds.floor)):
            low, high = (scores[2 * tile], scores[2 * tile + 1]) if rules.bounded else (0.0, np.inf)
            bounds.low[tile, doc] = as_bound(low, offset, rules)
            bounds.high[tile, doc] = as_bound(high, offset, rules)

    for tile in range(len(bounds.floor)):
        bounds.floor[tile] = np.inf
        for party in range(rules.parties):
            for i in range(len(heap)):
                heap[i, 0] = -np.inf
            for doc in range(len(contenders.place)):
                if bounds.low[tile, doc] > heap[0, 0] and contenders.party[doc] == party:
                    raise_in_heap(heap, 0, bounds.low[tile, doc], 0.0)
            bounds.floor[tile] = min(bounds.floor[tile], heap[0, 0])
