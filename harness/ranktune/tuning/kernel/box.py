"""The ranges that some settings span, and what a query's documents can score within them."""

from collections.abc import Mapping

import numpy as np

from ranktune.scoring.values import Value, resolve
from ranktune.tuning.kernel.candidates import Candidates, find_candidates
from ranktune.tuning.kernel.lanes import bounding_lanes
from ranktune.tuning.kernel.program import PREPARED, Catalogue, Program
from ranktune.tuning.kernel.screen import screen
from ranktune.tuning.kernel.tiling import axes_of, one_tile

Ranges = Mapping[str, tuple[float, float]]


class Box:
    def __init__(self, catalogue: Catalogue, ranges: Ranges) -> None:
        self.ranges = ranges
        self._evidence = catalogue.evidence
        ends = axes_of({name: np.array(pair) for name, pair in ranges.items()})
        self._lanes = bounding_lanes(catalogue, one_tile(ends, 2))
        self._highs = {name: high for name, (_, high) in ranges.items()}
        self._greatest: dict[Value, float] = {}

    def holds(self, ranges: Ranges) -> bool:
        pairs = ((self.ranges[name], inner) for name, inner in ranges.items())
        return all(outer[0] <= inner[0] and inner[1] <= outer[1] for outer, inner in pairs)

    def candidates(self, program: Program, depth: int) -> tuple[Program, Candidates]:
        """Also a copy of the program that knows its rounding errors within this box."""
        prepared = program.tables.prepared.copy()
        for node, leaf in program.leaves:
            parameters = [self._most(value) for value in leaf.parameters]
            for shard, numbers in enumerate(prepared[node].tolist()):
                error = leaf.similarity.rounding_error(numbers, parameters, self._most(leaf.boost))
                prepared[node, shard, PREPARED] = error
        program = program._replace(tables=program.tables._replace(prepared=prepared))
        matches = screen(program.tables, self._lanes)
        if not program.bounded:
            matches.low[:], matches.high[:] = 0.0, 1.0
        plan = program.plan
        least = 0.0 if plan.min_score is None else self._most(plan.min_score)
        return program, find_candidates(plan, self._evidence, matches, depth, least)

    def _most(self, value: Value) -> float:
        if value not in self._greatest:
            self._greatest[value] = float(resolve(value, self._highs))
        return self._greatest[value]
