"""The sweep for `min_score`, `rescore` and `collapse`, where hits hide or lift one another.

It scores every contender that can reach the page, and marks those that drop out as HIDDEN.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ranktune.tuning.kernel.lanes import OWN
from ranktune.tuning.kernel.machine import forget, run
from ranktune.tuning.kernel.native import aligned, doubles, entry, inner, shared, singles
from ranktune.tuning.kernel.nodes import slot_address
from ranktune.tuning.kernel.program import EVERY_NAME
from ranktune.tuning.kernel.ranks import Sweep
from ranktune.tuning.kernel.tally import count_above, row_address, worth

HIDDEN = np.float32(-np.inf)
ONE = np.float32(1)
GONE = -1
FIRST, INSIDE, OUTSIDE = range(3)
"""A plan's trees."""


class _Space(NamedTuple):
    docs: NDArray[np.int64]
    """The contender in each row, or GONE once it is out in every lane."""
    scores: NDArray[np.float32]
    """By row: the first query's."""
    finals: NDArray[np.float32]
    """By row: the scores that the page is sorted by."""
    tallies: NDArray[np.float32]
    """Two rows: the documents above the one in hand, and their marks."""
    totals: NDArray[np.float64]


class _Heat(NamedTuple):
    tile: int
    rows: int
    lanes: int


def measure_reordered_tiles(sweep: Sweep, width: int) -> None:
    rows = int((sweep.bounds.high >= sweep.bounds.floor[:, None]).sum(axis=1).max())
    scores, finals = aligned(2 * rows * width, np.float32).reshape(2, rows, width)
    tallies = aligned(2 * width, np.float32).reshape(2, width)
    _measure(sweep, _Space(np.empty(rows, np.int64), scores, finals, tallies, np.empty(width)))


@entry
def _measure(sweep: Sweep, space: _Space) -> None:
    bounds = sweep.bounds
    for tile in range(len(bounds.floor)):
        rows, gains = 0, False
        for doc in range(len(sweep.contenders.place)):
            if bounds.high[tile, doc] >= bounds.floor[tile]:
                space.docs[rows] = doc
                gains |= sweep.contenders.gain[doc] != 0
                rows += 1
        lanes = sweep.lanes.starts[EVERY_NAME, tile + 1] - sweep.lanes.starts[EVERY_NAME, tile]
        heat = _Heat(tile, rows * gains, lanes)
        forget(sweep.machine)
        _score(sweep, space, heat)
        if sweep.rules.window >= 0:
            _rescore(sweep, space, heat)
        if sweep.rules.collapses:
            _collapse(sweep, space, heat)
        _add_up(sweep, space, heat)
        start = sweep.tile_starts[tile]
        for lane in range(sweep.tile_starts[tile + 1] - start):
            sweep.out[start + lane] = space.totals[lane]


@shared
def _scores_of(sweep: Sweep, tile: int, doc: int, tree: int) -> int:
    return run(sweep.machine, sweep.lanes, tile, sweep.contenders.place[doc], tree)


@inner
def _score(sweep: Sweep, space: _Space, heat: _Heat) -> None:
    slot, start = sweep.rules.min_score_slot, sweep.lanes.starts[EVERY_NAME, heat.tile]
    least = singles(slot_address(sweep.lanes, OWN, max(slot, 0), start))
    for row in range(heat.rows):
        scores = doubles(_scores_of(sweep, heat.tile, space.docs[row], FIRST))
        firsts, finals = space.scores[row], space.finals[row]
        for lane in range(heat.lanes):
            score = np.float32(scores[lane])
            firsts[lane] = finals[lane] = score if (slot < 0) | (score >= least[lane]) else HIDDEN


@inner
def _rescore(sweep: Sweep, space: _Space, heat: _Heat) -> None:
    window, quota = sweep.rules.window, sweep.rules.quota
    for row in range(heat.rows):
        if not _tally(sweep, space, heat, row, quota, False):
            space.docs[row] = GONE
            continue
        places, firsts, finals = space.tallies[0], space.scores[row], space.finals[row]
        for lane in range(heat.lanes):
            finals[lane] = HIDDEN
        for tree in range(INSIDE, OUTSIDE + (window < quota)):
            scores = doubles(_scores_of(sweep, heat.tile, space.docs[row], tree))
            first, last = (0, window) if tree == INSIDE else (window, quota)
            for lane in range(heat.lanes):
                if (first <= places[lane]) & (places[lane] < last) & (firsts[lane] > HIDDEN):
                    finals[lane] = scores[lane]


@inner
def _collapse(sweep: Sweep, space: _Space, heat: _Heat) -> None:
    for row in range(heat.rows):
        if not _tally(sweep, space, heat, row, 1, False):
            space.docs[row] = GONE
        for lane in range(heat.lanes):
            if space.tallies[0, lane]:
                space.finals[row, lane] = HIDDEN


@inner
def _add_up(sweep: Sweep, space: _Space, heat: _Heat) -> None:
    depth = len(sweep.rules.discount) - 1
    for lane in range(heat.lanes):
        space.totals[lane] = 0
    for row in range(heat.rows):
        gain = 0.0 if space.docs[row] == GONE else sweep.contenders.gain[space.docs[row]]
        if gain != 0 and _tally(sweep, space, heat, row, depth, True):
            for lane in range(heat.lanes):
                if space.finals[row, lane] > HIDDEN:
                    rank, marks = space.tallies[0, lane], space.tallies[1, lane]
                    space.totals[lane] += gain * worth(sweep.rules, rank, marks)


@shared
def _tally(sweep: Sweep, space: _Space, heat: _Heat, row: int, enough: int, final: bool) -> bool:
    """Count the rows above this one: on the final page, or else in its group by the first scores.

    False, and at once, when every lane has counted `enough`.
    """
    contenders, bounds, doc = sweep.contenders, sweep.bounds, space.docs[row]
    table = space.finals if final else space.scores
    above, marks, mine = space.tallies[0], space.tallies[1], row_address(table, row)
    for lane in range(heat.lanes):
        above[lane] = marks[lane] = 0
    within_bounds = not (final and sweep.rules.window >= 0)
    met, review = 0, enough
    for other in range(heat.rows):
        rival = space.docs[other]
        if other == row or rival == GONE or contenders.offset[rival] < contenders.offset[doc]:
            continue
        if not final and contenders.group[rival] != contenders.group[doc]:
            continue
        if within_bounds and bounds.high[heat.tile, rival] < bounds.low[heat.tile, doc]:
            continue
        theirs, mark = row_address(table, other), contenders.mark[rival]
        first = contenders.tie[rival] < contenders.tie[doc]
        if contenders.offset[rival] > contenders.offset[doc]:
            for lane in range(heat.lanes):
                above[lane] += table[other, lane] > HIDDEN
                marks[lane] += (table[other, lane] > HIDDEN) * mark
        else:
            count_above(row_address(space.tallies, 0), theirs, mine, heat.lanes, first, ONE)
            if mark:
                count_above(row_address(space.tallies, 1), theirs, mine, heat.lanes, first, mark)
        met += 1
        if met >= review:
            review, short = met + 1 + met // 8, 0
            for lane in range(heat.lanes):
                short += above[lane] < enough
            if not short:
                return False
    return True
