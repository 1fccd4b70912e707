"""The sweep proper: in each tile, only pairs of documents whose bounds overlap are scored."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ranktune.tuning.kernel.bounds import Bounds, as_bound
from ranktune.tuning.kernel.contest import Contenders, Rules
from ranktune.tuning.kernel.lanes import OWN, Lanes
from ranktune.tuning.kernel.machine import Machine, forget, run
from ranktune.tuning.kernel.native import address_of, aligned, doubles, entry, inner, singles
from ranktune.tuning.kernel.nodes import SLACK, slot_address
from ranktune.tuning.kernel.program import EVERY_NAME
from ranktune.tuning.kernel.tally import count_above, row_address, worth

_RUNNER = np.dtype(
    [
        *[("doc", np.int64), ("low", np.float64), ("high", np.float64)],
        *[("above", np.float32), ("marks", np.float32), ("scored", np.int64)],
    ]
)
"""A judged document that may be on the page, with the tally of those surely above it."""


class _Space(NamedTuple):
    runners: NDArray[Any]
    scores: NDArray[np.float32]
    """A row for each runner, and one for its rival."""
    above: NDArray[np.float32]
    marks: NDArray[np.float32]
    totals: NDArray[np.float64]


class Sweep(NamedTuple):
    machine: Machine
    lanes: Lanes
    contenders: Contenders
    rules: Rules
    bounds: Bounds
    tile_starts: NDArray[np.intp]
    out: NDArray[np.float32]


def measure_tiles(sweep: Sweep, width: int) -> None:
    rows = len(sweep.contenders.judged) + 1
    scores, above, marks = aligned(3 * rows * width, np.float32).reshape(3, rows, width)
    totals = aligned(width, np.float64)
    _measure_tiles(sweep, _Space(np.empty(rows, dtype=_RUNNER), scores, above, marks, totals))


@entry
def _measure_tiles(sweep: Sweep, space: _Space) -> None:
    for tile in range(len(sweep.bounds.floor)):
        forget(sweep.machine)
        count = _line_up(sweep, space, tile)
        if count:
            _race(sweep, space, tile, count)
        _add_up(sweep, space, tile, count)


@inner
def _line_up(sweep: Sweep, space: _Space, tile: int) -> int:
    count = 0
    for doc in sweep.contenders.judged:
        if sweep.bounds.high[tile, doc] >= sweep.bounds.floor[tile]:
            runner = space.runners[count]
            runner.doc, runner.above, runner.marks, runner.scored = doc, 0, 0, 0
            runner.low, runner.high = sweep.bounds.low[tile, doc], sweep.bounds.high[tile, doc]
            count += 1
    return count


@inner
def _race(sweep: Sweep, space: _Space, tile: int, count: int) -> None:
    contenders, bounds, results = sweep.contenders, sweep.bounds, sweep.machine.tape.results
    lanes = sweep.lanes.starts[EVERY_NAME, tile + 1] - sweep.lanes.starts[EVERY_NAME, tile]
    depth, rival_row = len(sweep.rules.discount) - 1, len(space.scores) - 1
    theirs = row_address(space.scores, rival_row)
    floor, met, review = -np.inf, 0, 0
    for rival in range(len(contenders.place)):
        if met >= review:
            floor = max(bounds.floor[tile], _narrow(sweep, space, tile, count, lanes))
            review = max(depth + 2, 2 * met)
        low, high, mark = bounds.low[tile, rival], bounds.high[tile, rival], contenders.mark[rival]
        if high < floor:
            continue
        met += 1
        scored = False
        for i in range(count):
            runner = space.runners[i]
            if high < runner.low or rival == runner.doc:
                continue
            first = contenders.tie[rival] < contenders.tie[runner.doc]
            equal = results[contenders.place[rival], 0] == results[contenders.place[runner.doc], 0]
            if low > runner.high or (equal and first):
                runner.above += np.float32(1)
                runner.marks += mark
            elif not equal:
                # One call serves both documents, so that the machine is compiled in only once.
                while not (scored and runner.scored):
                    doc, row = (rival, rival_row) if runner.scored else (runner.doc, i)
                    scores = doubles(
                        run(sweep.machine, sweep.lanes, tile, contenders.place[doc], 0)
                    )
                    rounded = singles(row_address(space.scores, row))
                    for lane in range(lanes):
                        rounded[lane] = scores[lane]
                    if runner.scored:
                        scored = True
                    else:
                        runner.scored = True
                        for lane in range(lanes):
                            space.above[i, lane] = space.marks[i, lane] = 0
                mine = row_address(space.scores, i)
                count_above(row_address(space.above, i), theirs, mine, lanes, first, np.float32(1))
                if mark:
                    count_above(row_address(space.marks, i), theirs, mine, lanes, first, mark)


@inner
def _narrow(sweep: Sweep, space: _Space, tile: int, count: int, lanes: int) -> float:
    """A runner no longer cares about the lanes in which it is already off the page."""
    depth, lowest = np.float32(len(sweep.rules.discount) - 1), np.inf
    slot, start = sweep.rules.level_slot, sweep.lanes.starts[EVERY_NAME, tile]
    level, one = singles(slot_address(sweep.lanes, OWN, max(slot, 0), start)), np.float32(1)
    for i in range(count):
        runner = space.runners[i]
        if runner.above >= depth:
            runner.low = np.inf
        elif runner.scored:
            least, room = np.float32(np.inf), depth - runner.above
            for lane in range(lanes):
                if space.above[i, lane] < room:
                    scale = one if slot < 0 else one + level[lane]
                    least = min(least, space.scores[i, lane] * scale)
            offset, score = sweep.contenders.offset[runner.doc], float(least)
            score -= abs(score) * SLACK
            runner.low = np.inf if least == np.inf else as_bound(score, offset, sweep.rules)
        lowest = min(lowest, runner.low)
    return lowest


@inner
def _add_up(sweep: Sweep, space: _Space, tile: int, count: int) -> None:
    start = sweep.tile_starts[tile]
    size, settled = sweep.tile_starts[tile + 1] - start, 0.0
    for lane in range(size):
        space.totals[lane] = 0
    for i in range(count):
        runner = space.runners[i]
        gain, above, marks = sweep.contenders.gain[runner.doc], runner.above, runner.marks
        if not runner.scored:
            settled += gain * worth(sweep.rules, above, marks)
        elif runner.low < np.inf:
            for lane in range(size):
                rank, marked = above + space.above[i, lane], marks + space.marks[i, lane]
                space.totals[lane] += gain * worth(sweep.rules, rank, marked)
    out = singles(address_of(sweep.out) + 4 * start)
    for lane in range(size):
        out[lane] = space.totals[lane] + settled
