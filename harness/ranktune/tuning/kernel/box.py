"""The ranges that some settings span, and which documents can reach the page within them."""

from collections.abc import Mapping

import numpy as np

from ranktune.index.postings import Ordinals
from ranktune.scoring.tree import BY_SCORE
from ranktune.tuning.kernel.candidates import Candidates, find_candidates, tie_order
from ranktune.tuning.kernel.dominance import undominated
from ranktune.tuning.kernel.essential import spare_leaves
from ranktune.tuning.kernel.lanes import bounding_lanes
from ranktune.tuning.kernel.leaf_ranges import LeafRanges
from ranktune.tuning.kernel.program import Catalogue, Program
from ranktune.tuning.kernel.screen import screen
from ranktune.tuning.kernel.tiling import axes_of, one_tile

Ranges = Mapping[str, tuple[float, float]]

MANY_POSTINGS = 60_000
"""Below this it is quicker to screen every document than to work out which to leave."""
SAMPLE = 1_000
FAVOURITES = 300
MANY_CANDIDATES = 1_500


class Box:
    def __init__(self, catalogue: Catalogue, ranges: Ranges) -> None:
        self.ranges = ranges
        self._evidence = catalogue.evidence
        corners = {name: np.array(pair) for name, pair in ranges.items()}
        self._lanes = bounding_lanes(catalogue, one_tile(axes_of(corners), 2))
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
        floor, docs = -np.inf, None
        simple = program.bounded and not plan.reorders and plan.sort[0] == BY_SCORE
        if simple and program.tables.nodes["size"].sum() > MANY_POSTINGS:
            floor, docs = self._worth_screening(program, depth, wanted)
        if docs is None:
            docs = self._union([self._evidence[leaf.key].docs for _, leaf in program.leaves])
        matches = screen(program.tables, self._lanes, docs, floor)
        if not program.bounded:
            matches.low[:], matches.high[:] = 0.0, 1.0
        least = 0.0 if plan.min_score is None else self._leaves.greatest(plan.min_score)
        found = find_candidates(plan, self._evidence, matches, depth, least)
        if floor > -np.inf:
            found = found._replace(hits=depth)
        if wanted is not None and not plan.rescore:
            lowest = found.low[found.places_of(wanted)[1]].min(initial=np.inf)
            found = found.take(np.flatnonzero(found.high >= lowest))
        if len(found.docs) > MANY_CANDIDATES * depth / 10 and program.bounded and not plan.reorders:
            tie = tie_order(plan, self._evidence, found.docs)
            found = found.take(np.flatnonzero(undominated(program.tables, found, tie, depth)))
        if floor > -np.inf and len(found.docs) > FAVOURITES:
            best = np.argpartition(found.low + found.high, -FAVOURITES)[-FAVOURITES:]
            program.favourites[:] = [found.docs[best]]
        return program, found

    def _worth_screening(
        self, program: Program, depth: int, wanted: Ordinals | None
    ) -> tuple[float, Ordinals | None]:
        """A score that a document has to reach, from a sample, and the documents that might."""
        lists = {leaf: self._evidence[leaf.key].docs for _, leaf in program.leaves}
        rarest_first = sorted(lists, key=lambda leaf: len(lists[leaf]))
        sample, room = list(program.favourites), SAMPLE + depth
        sample += [] if wanted is None else [wanted[wanted >= 0]]
        for leaf in rarest_first:
            sample.append(lists[leaf][: max(room // 2, 0)])
            room -= len(sample[-1])
        docs, low, high = screen(program.tables, self._lanes, self._union(sample), -np.inf)
        if len(docs) < depth:
            return -np.inf, None
        floor = np.partition(low, -depth)[-depth]
        if wanted is not None:
            floor = max(floor, low[np.isin(docs, wanted) & (high >= floor)].min(initial=np.inf))
        levelled = program.level_slot >= 0
        present = [leaf for leaf in reversed(rarest_first) if len(lists[leaf])]
        ceilings = {leaf: self._leaves.ceiling(leaf, levelled) for leaf in present}
        spare = spare_leaves(program.plan.root, ceilings, floor, self._leaves.greatest)
        return floor, self._union([docs for leaf, docs in lists.items() if leaf not in spare])

    def _union(self, lists: list[Ordinals]) -> Ordinals:
        joined = np.concatenate([np.empty(0, dtype=np.int32), *lists])
        size = self._evidence.source.shard_starts[-1]
        if len(joined) * 50 < size:
            joined.sort()
            return joined[np.diff(joined, prepend=-1) > 0]
        present = np.zeros(size, dtype=bool)
        present[joined] = True
        return np.flatnonzero(present).astype(np.int32)

    def _with_errors(self, program: Program) -> Program:
        bounding, levelled = np.zeros_like(program.tables.prepared), program.level_slot >= 0
        if program.leaves:
            nodes, leaves = zip(*program.leaves, strict=True)
            bounding[list(nodes)] = [self._leaves.numbers(leaf, levelled) for leaf in leaves]
        return program._replace(tables=program.tables._replace(bounding=bounding))
