"""The ranges that some settings span, and which documents can reach the page within them."""

from itertools import pairwise

import numpy as np

from ranktune.index.postings import Ordinals
from ranktune.scoring.tree import BY_SCORE
from ranktune.tuning.kernel.candidates import Candidates, find_candidates, tie_order
from ranktune.tuning.kernel.dominance import undominated
from ranktune.tuning.kernel.floors import Page
from ranktune.tuning.kernel.leaf_ranges import LeafRanges
from ranktune.tuning.kernel.program import Catalogue, Program
from ranktune.tuning.kernel.regions import Ranges, Regions
from ranktune.tuning.kernel.screen import Matches, screen

MANY_CANDIDATES = 1_500


class Box:
    def __init__(self, catalogue: Catalogue, ranges: Ranges) -> None:
        self.ranges = ranges
        self._evidence = catalogue.evidence
        self._regions = Regions(catalogue, ranges)
        corners = {name: np.array(pair) for name, pair in ranges.items()}
        self._leaves = LeafRanges(catalogue.evidence, corners)

    def holds(self, ranges: Ranges) -> bool:
        pairs = ((self.ranges[name], inner) for name, inner in ranges.items())
        return all(outer[0] <= inner[0] and inner[1] <= outer[1] for outer, inner in pairs)

    def candidates(
        self, program: Program, depth: int, wanted: Ordinals | None = None
    ) -> tuple[Program, Candidates]:
        """Also a copy of the program that knows its rounding errors within this box.

        With `wanted`, documents below all of those are left out too.
        """
        program, plan = self._with_errors(program), program.plan
        pages = self._pages(program, depth, wanted)
        matches = Matches.join([screen(program.tables, self._regions, page) for page in pages])
        if not program.bounded:
            matches.low[:], matches.high[:] = 0.0, 1.0
        least = 0.0 if plan.min_score is None else self._leaves.greatest(plan.min_score)
        found = find_candidates(plan, self._evidence, matches, depth, least)
        if wanted is not None and not plan.rescore:
            lowest = found.low[found.places_of(wanted)[1]].min(initial=np.inf)
            found = found.take(np.flatnonzero(found.high >= lowest))
        many = len(found.docs) > MANY_CANDIDATES * found.quota / 10
        if many and program.bounded and plan.collapse is None:
            tie = tie_order(plan, self._evidence, found.docs)
            found = found.take(np.flatnonzero(undominated(program.tables, found, tie)))
        return program, found

    def _pages(self, program: Program, depth: int, wanted: Ordinals | None) -> list[Page]:
        """`min_score` only cuts a page short, so it has no part in which documents can reach it."""
        plan, edges = program.plan, self._evidence.source.shard_starts.tolist()
        if not program.bounded or plan.sort[0] != BY_SCORE or (plan.rescore and plan.collapse):
            return [Page(0, edges[-1])]
        if plan.rescore:
            return [Page(*shard, max(depth, plan.rescore.window)) for shard in pairwise(edges)]
        collapse = None if plan.collapse is None else self._evidence[plan.collapse]
        return [Page(0, edges[-1], depth, wanted, collapse)]

    def _with_errors(self, program: Program) -> Program:
        bounding, levelled = np.zeros_like(program.tables.prepared), program.level_slot >= 0
        if program.leaves:
            nodes, leaves = zip(*program.leaves, strict=True)
            bounding[list(nodes)] = [self._leaves.numbers(leaf, levelled) for leaf in leaves]
        return program._replace(tables=program.tables._replace(bounding=bounding))
