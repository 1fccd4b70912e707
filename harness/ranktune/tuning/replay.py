"""Measures for many settings at once, by replaying the engine's arithmetic."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ranktune.collection.types import Hits, Judgments, Query
from ranktune.errors import NotReplayableError
from ranktune.evaluation.measures import Measure
from ranktune.evaluation.scores import top_grade
from ranktune.evaluation.weights import Weights
from ranktune.index.postings import Ordinals
from ranktune.scoring.evidence import Evidence
from ranktune.scoring.ordering import name_hits
from ranktune.scoring.ranking import Ranking
from ranktune.scoring.settings import Case, Rows, Settings
from ranktune.scoring.tree import Plan
from ranktune.scoring.values import Setting
from ranktune.tuning.evaluator import Chunk, Method
from ranktune.tuning.kernel.batch import Batch, Prepared
from ranktune.tuning.kernel.box import Box

CASES_KEPT = 8


@dataclass
class _Lowered:
    case: Case
    plans: list[Plan]
    batch: Batch
    contests: dict[Measure, tuple[Box, list[Prepared]]] = field(default_factory=dict)


class ReplayEvaluator:
    """It keeps its work: settings within an earlier call's ranges cost only their own sweep."""

    method: Method = "replay"
    reason: str | None = None

    def __init__(
        self, ranking: Ranking, queries: Sequence[Query], judgments: Judgments, evidence: Evidence
    ) -> None:
        self._ranking = ranking
        self._queries = queries
        self._numbers = {query.id: number for number, query in enumerate(queries)}
        self._top_grade = top_grade(judgments)
        self._grades = [judgments.grades.get(query.id, {}) for query in queries]
        self._evidence = evidence
        self._lowered: deque[_Lowered] = deque(maxlen=CASES_KEPT)
        self._expected: Settings | None = None
        self._latest: tuple[tuple[Measure, Setting], Chunk] | None = None

    def expect(self, settings: Settings) -> None:
        """Prepare for these too whenever preparing, which spares a second pass over postings."""
        self._expected = settings

    def prepare(self, setting: Setting, measure: Measure) -> None:
        """All but the sweep itself. Raises `NotReplayableError` where a sweep would."""
        self._contests(self._lowered_for(setting), Settings.of([setting]), measure)

    def chunks(self, settings: Settings, measure: Measure) -> Iterator[Chunk]:
        if len(settings) != 1:
            return self._swept(settings, measure)
        # The baseline is asked for again and again, and on a large index a pass is dear.
        asked = measure, settings.row(0)
        if self._latest is None or self._latest[0] != asked:
            self._latest = asked, next(self._swept(settings, measure))
        return iter([self._latest[1]])

    def _swept(self, settings: Settings, measure: Measure) -> Iterator[Chunk]:
        for lowered, rows in self._cases(settings):
            part = settings if len(rows) == len(settings) else settings.take(rows)
            for chunk in lowered.batch.chunks(self._contests(lowered, part, measure), part):
                yield Chunk(rows[chunk.rows], chunk.values)

    def knows(self, queries: Sequence[Query]) -> bool:
        """Whether these are among its own queries, and it has already read their statistics."""
        own = (q.id in self._numbers and self._queries[self._numbers[q.id]] == q for q in queries)
        return bool(self._lowered) and all(own)

    def plans(self, setting: Setting, queries: Sequence[Query] | None = None) -> list[Plan]:
        """The plans of all the queries, or of some of them, with their evidence gathered."""
        plans = self._lowered_for(setting).plans
        return plans if queries is None else [plans[self._numbers[query.id]] for query in queries]

    def case(self, setting: Setting) -> Case:
        return self._lowered_for(setting).case

    def hits(self, setting: Setting, depth: int, queries: Sequence[Query] | None = None) -> Hits:
        chosen = self._queries if queries is None else queries
        numbers = [self._numbers[query.id] for query in chosen]
        pages = self._lowered_for(setting).batch.pages(setting, depth, numbers)
        return name_hits(chosen, pages, self._evidence)

    def _cases(self, settings: Settings) -> Iterator[tuple[_Lowered, Rows]]:
        left = np.ones(len(settings), dtype=bool)
        while left.any():
            lowered = self._lowered_for(settings.row(int(left.argmax())))
            rows = np.flatnonzero(lowered.case.admits(settings) & left)
            left[rows] = False
            yield lowered, rows

    def _lowered_for(self, setting: Setting) -> _Lowered:
        alone = Settings.of([setting])
        for lowered in self._lowered:
            if lowered.case.admits(alone)[0]:
                return lowered
        case = Case(setting)
        plans = self._ranking.plans(self._queries, self._evidence.source, case)
        self._evidence.gather(plans)
        self._lowered.append(_Lowered(case, plans, Batch(plans, self._evidence)))
        return self._lowered[-1]

    def _contests(self, lowered: _Lowered, settings: Settings, measure: Measure) -> list[Prepared]:
        ranges = lowered.batch.ranges(settings)
        if measure in lowered.contests and lowered.contests[measure][0].holds(ranges):
            return lowered.contests[measure][1]
        if measure.needs_hit_count and any(plan.min_score is not None for plan in lowered.plans):
            raise NotReplayableError(f"{measure.name} counts the hits, which min_score changes")
        if self._expected and (alike := lowered.case.admits(self._expected)).any():
            wider = lowered.batch.ranges(self._expected.take(np.flatnonzero(alike)))
            ranges = {
                name: (min(low, wider[name][0]), max(high, wider[name][1]))
                for name, (low, high) in ranges.items()
            }

        def weigh(query: int, hits: int) -> Weights:
            grades = np.fromiter(self._grades[query].values(), dtype=np.float64)
            return measure.weights(grades, hits, self._top_grade)

        box = lowered.batch.box(ranges)
        contests = lowered.batch.contests(box, measure.depth, self._judged, weigh)
        lowered.contests[measure] = box, contests
        return contests

    @cached_property
    def _judged(self) -> list[Ordinals]:
        """Each query's judged documents; -1 for one that the index lacks."""
        found = self._evidence.source.ordinals({doc for grades in self._grades for doc in grades})
        return [
            np.array([found.get(doc, -1) for doc in grades], dtype=np.int32)
            for grades in self._grades
        ]
