"""The sweep for `min_score`, `rescore` and `collapse`, where hits hide or lift one another.

It scores every contender that can reach the page, and marks those that drop out as HIDDEN.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ranktune.tuning.kernel.lanes import OWN
from ranktune.tuning.kernel.machine import forget, run
from ranktune.tuning.kernel.native import doubles, entry, inner, singles
from ranktune.tuning.kernel.nodes import slot_address
from ranktune.tuning.kernel.program import EVERY_NAME
from ranktune.tuning.kernel.ranks import Sweep
from ranktune.tuning.kernel.tally import count_above, row_address, worth

HIDDEN = np.float32(-np.inf)
ONE = np.float32(1)


class _Space(NamedTuple):
    docs: NDArray[np.int64]
    scores: NDArray[np.float32]
    """By row of `docs`: the first query's."""
    finals: NDArray[np.float32]
    tallies: NDArray[np.float32]
    """Two rows: the documents above the one in hand, and their marks."""
    totals: NDArray[np.float64]


def measure_reordered_tiles(sweep: Sweep, width: int) -> None:
    rows = int((sweep.bounds.high >= sweep.bounds.floor[:, None]).sum(axis=1).max())
    scores, finals = np.empty((2, rows, width), dtype=np.float32)
    tallies = np.empty((2, width), dtype=np.float32)
    _measure(
        sweep, _Space(np.empty(rows, dtype=np.int64), scores, finals, tallies, np.empty(width))
    )


@entry
def _measure(sweep: Sweep, space: _Space) -> None:
    bounds = sweep.bounds
    for tile in range(len(bounds.floor)):
        count, gains = 0, False
        for doc in range(len(sweep.contenders.place)):
            if bounds.high[tile, doc] >= bounds.floor[tile]:
                space.docs[count] = doc
                gains |= sweep.contenders.gain[doc] != 0
                count += 1
        count *= gains
        _score(sweep, space, tile, count)
        start = sweep.tile_starts[tile]
        lanes = sweep.tile_starts[tile + 1] - start
        for row in range(count if sweep.rules.collapses else 0):
            _tally(sweep, space, (tile, row, count), lanes, rescored=False, same_group=True)
            for lane in range(lanes):
                if space.tallies[0, lane]:
                    space.finals[row, lane] = HIDDEN
        _add_up(sweep, space, tile, count, lanes)
        for lane in range(lanes):
            sweep.out[start + lane] = space.totals[lane]


@inner
def _score(sweep: Sweep, space: _Space, tile: int, count: int) -> None:
    """Every row's first score, and then the one that it is shown with."""
    rules, start = sweep.rules, sweep.lanes.starts[EVERY_NAME, tile]
    lanes = sweep.tile_starts[tile + 1] - sweep.tile_starts[tile]
    least = singles(slot_address(sweep.lanes, OWN, max(rules.min_score_slot, 0), start))
    forget(sweep.machine)
    rescored = rules.window >= 0
    for step in range(3 * count if rescored else count):
        row, tree = (step, 0) if step < count else ((step - count) // 2, 1 + (step - count) % 2)
        if tree == 1:
            _tally(sweep, space, (tile, row, count), lanes, rescored=False, same_group=True)
        if tree == 2 and rules.window == rules.quota:
            continue
        place = sweep.contenders.place[space.docs[row]]
        scores = doubles(run(sweep.machine, sweep.lanes, tile, place, tree))
        if tree == 0:
            for lane in range(lanes):
                score = np.float32(scores[lane])
                shown = rules.min_score_slot < 0 or score >= least[lane]
                space.scores[row, lane] = score if shown else HIDDEN
                space.finals[row, lane] = score if shown and not rescored else HIDDEN
        else:
            first, last = (0, rules.window) if tree == 1 else (rules.window, rules.quota)
            for lane in range(lanes):
                if (first <= space.tallies[0, lane] < last) & (space.scores[row, lane] > HIDDEN):
                    space.finals[row, lane] = scores[lane]


@inner
def _tally(
    sweep: Sweep,
    space: _Space,
    where: tuple[int, int, int],
    lanes: int,
    rescored: bool,
    same_group: bool,
) -> None:
    """Count the rows above this one, by their first scores or by those that they are shown with."""
    tile, row, count = where
    contenders, doc = sweep.contenders, space.docs[row]
    table = space.finals if rescored else space.scores
    above, marks = row_address(space.tallies, 0), row_address(space.tallies, 1)
    for lane in range(lanes):
        space.tallies[0, lane] = space.tallies[1, lane] = 0
    ordered = not (rescored and sweep.rules.window >= 0)
    for other in range(count):
        rival = space.docs[other]
        if other == row or (same_group and contenders.group[rival] != contenders.group[doc]):
            continue
        if ordered and sweep.bounds.high[tile, rival] < sweep.bounds.low[tile, doc]:
            continue
        theirs, mine = row_address(table, other), row_address(table, row)
        first = contenders.tie[rival] < contenders.tie[doc]
        if contenders.offset[rival] > contenders.offset[doc]:
            for lane in range(lanes):
                shown = table[other, lane] > HIDDEN
                space.tallies[0, lane] += shown
                space.tallies[1, lane] += shown * contenders.mark[rival]
        elif contenders.offset[rival] == contenders.offset[doc]:
            count_above(above, theirs, mine, lanes, first, ONE)
            if contenders.mark[rival]:
                count_above(marks, theirs, mine, lanes, first, contenders.mark[rival])


@inner
def _add_up(sweep: Sweep, space: _Space, tile: int, count: int, lanes: int) -> None:
    for lane in range(lanes):
        space.totals[lane] = 0
    for row in range(count):
        gain = sweep.contenders.gain[space.docs[row]]
        if gain != 0:
            _tally(sweep, space, (tile, row, count), lanes, rescored=True, same_group=False)
            for lane in range(lanes):
                if space.finals[row, lane] > HIDDEN:
                    rank, marks = space.tallies[0, lane], space.tallies[1, lane]
                    space.totals[lane] += gain * worth(sweep.rules, rank, marks)
