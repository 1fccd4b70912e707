"""The plans of many queries, run together on all cores."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ranktune.evaluation.weights import Weights
from ranktune.index.postings import Ordinals
from ranktune.scoring.evidence import Evidence
from ranktune.scoring.ordering import arrange
from ranktune.scoring.reference import Scored
from ranktune.scoring.settings import Settings
from ranktune.scoring.tree import Plan
from ranktune.scoring.values import Setting, names_in
from ranktune.tuning.evaluator import Chunk
from ranktune.tuning.kernel.bounds import bound_tiles
from ranktune.tuning.kernel.box import Box
from ranktune.tuning.kernel.contest import Contest, build_contest
from ranktune.tuning.kernel.lanes import bounding_lanes, exact_lanes
from ranktune.tuning.kernel.machine import build_machine, score_all
from ranktune.tuning.kernel.program import Catalogue, flatten
from ranktune.tuning.kernel.ranks import Sweep, measure_tiles
from ranktune.tuning.kernel.regions import Ranges
from ranktune.tuning.kernel.reorder import measure_reordered_tiles
from ranktune.tuning.kernel.tape import trace
from ranktune.tuning.kernel.threads import in_parallel
from ranktune.tuning.kernel.tiling import Tiles, axes_of, one_tile, tile

CELLS_AT_ONCE = 1 << 25
"""The most values in a chunk's table, and about the most in its lanes."""
ROWS_AT_ONCE = 1 << 17
BYTES_KEPT = 500 << 20
"""Past this, a query's contest is built again whenever it is needed."""

Prepared = Callable[[], Contest | None]


class Batch:
    def __init__(self, plans: Sequence[Plan], evidence: Evidence) -> None:
        self._evidence = evidence
        self._catalogue = Catalogue(evidence)
        self._programs = [flatten(plan, self._catalogue) for plan in plans]
        names = sorted({name for _, value in self._catalogue.slots for name in names_in(value)})
        scopes = [scope for scope in self._catalogue.scopes if scope]
        self._names = sorted(names, key=lambda name: -sum(name in scope for scope in scopes))

    def ranges(self, settings: Settings) -> Ranges:
        columns = {name: settings.columns[name].astype(np.float64) for name in self._names}
        return {name: (column.min(), column.max()) for name, column in columns.items()}

    def box(self, ranges: Ranges) -> Box:
        return Box(self._catalogue, ranges)

    def pages(self, setting: Setting, depth: int, queries: Sequence[int]) -> list[Scored]:
        """The first hits of these queries under one setting."""
        settings = Settings.of([setting])
        box = self.box(self.ranges(settings))
        axes = axes_of({name: settings.columns[name] for name in self._names})
        lanes = exact_lanes(self._catalogue, one_tile(axes, 1))

        def page(query: int) -> Scored:
            program, candidates = box.candidates(self._programs[query], depth)
            tape = trace(program.tables, candidates.docs)
            scores = np.empty((len(program.tables.roots), len(candidates.docs)))
            score_all(build_machine(program.tables, tape, lanes.width), lanes, scores)
            trees = [Scored(candidates.docs, row) for row in scores]
            return arrange(program.plan, self._evidence, setting, trees, depth)

        return in_parallel(page, queries)

    def contests(
        self,
        box: Box,
        depth: int,
        judged: Sequence[Ordinals],
        weigh: Callable[[int, int], Weights],
    ) -> list[Prepared]:
        """`weigh` takes a query's number and its count of hits."""
        sizes: list[int] = []

        def contest(query: int) -> Contest | None:
            # Which documents have a gain does not depend on the count of hits.
            wanted = judged[query][weigh(query, depth).gain != 0]
            program, candidates = box.candidates(self._programs[query], depth, wanted)
            weights = weigh(query, candidates.hits)
            return build_contest(program, self._evidence, candidates, judged[query], weights)

        def prepare(query: int) -> Prepared:
            if sizes and sizes[-1] > BYTES_KEPT:
                return partial(contest, query)
            built = contest(query)
            sizes.append(sum(sizes[-1:]) + (built.size if built else 0))
            return lambda: built

        return in_parallel(prepare, range(len(self._programs)))

    def chunks(self, contests: Sequence[Prepared], settings: Settings) -> Iterator[Chunk]:
        """The settings lie within the box of the contests."""
        axes = axes_of({name: settings.columns[name] for name in self._names})
        widest = max(len(contests), len(self._catalogue.slots))
        at_once = min(len(settings), ROWS_AT_ONCE, max(CELLS_AT_ONCE // widest, 1))
        room = np.empty(len(contests) * at_once, dtype=np.float32)
        for tiles in tile(axes, len(settings), at_once):
            values = room[: len(contests) * len(tiles.rows)].reshape(len(contests), -1)
            self._fill(values, contests, tiles)
            yield Chunk(tiles.rows, values)

    def _fill(
        self, values: NDArray[np.float32], contests: Sequence[Prepared], tiles: Tiles
    ) -> None:
        ends, lanes = bounding_lanes(self._catalogue, tiles), exact_lanes(self._catalogue, tiles)

        def measure(query: int) -> None:
            if (contest := contests[query]()) is None:
                values[query] = 0
                return
            program, tape, contenders, rules = contest
            machine = build_machine(program.tables, tape, max(ends.width, lanes.width))
            bounds = bound_tiles(machine, ends, contenders, rules, len(tiles))
            sweep = Sweep(machine, lanes, contenders, rules, bounds, tiles.starts, values[query])
            run = measure_reordered_tiles if program.plan.reorders else measure_tiles
            run(sweep, lanes.width)

        in_parallel(measure, range(len(contests)))
