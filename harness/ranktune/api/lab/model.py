"""One model in the lab: its sliders, and each judged query's measure wherever they stand."""

from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ranktune.api.lab.sliders import landmarks, sliders_for
from ranktune.api.session.session import Session
from ranktune.collection.types import Collection, Hit, Judgments, Query
from ranktune.errors import InputError
from ranktune.evaluation.formulas import Floats
from ranktune.evaluation.placing import place
from ranktune.evaluation.scores import top_grade
from ranktune.scoring.forest import Forest
from ranktune.scoring.reference import Scored
from ranktune.scoring.settings import Case, Settings
from ranktune.scoring.values import Scalar, Setting

_CASES_KEPT = 4


class LabModel:
    def __init__(self, session: Session) -> None:
        self.session = session
        # Only lowering a query shows which parameters the replay has to hold fixed.
        session.plans(session.collection.queries or [Query("", "some words")], session.baseline)
        self.sliders = sliders_for(session.ranking.knobs, session.baseline)
        self._given = _Replay(session, session.collection.queries)
        # Queries that people type and rate are kept apart, so that one more costs little.
        self._typed = _Replay(session, [])

    def setting(self, moved: Mapping[str, Any]) -> dict[str, Scalar]:
        """The baseline with these sliders moved."""
        ends = {each.name: (each.low, each.high) for each in self.sliders}
        for name, value in moved.items():
            if name not in ends or not ends[name][0] <= value <= ends[name][1]:
                raise InputError(f"No slider goes to {name} = {value}. Reload the page.")
        return {**self.session.baseline, **moved}

    def values(self, setting: Setting, judged: Collection) -> Floats:
        """The measure of each query of `judged`, which holds the latest ratings."""
        values = self._given.values(setting, judged.judgments)
        typed = [query for query in judged.queries if query.id not in values]
        if typed != self._typed.queries:
            self._typed = _Replay(self.session, typed)
        values |= self._typed.values(setting, judged.judgments)
        return np.array([values[query.id] for query in judged.queries])

    def warm(self) -> None:
        """Prepare the likeliest shapes of query now, so that no slider has to wait for them."""
        for setting in landmarks(self.sliders, self.session.baseline):
            if len(self._given.cases) < _CASES_KEPT:
                self._given.forest(setting)


class _Replay:
    def __init__(self, session: Session, queries: Sequence[Query]) -> None:
        self.queries = queries
        self.cases: deque[tuple[Case, Forest]] = deque(maxlen=_CASES_KEPT)
        self._session, self._measure = session, session.measures[0]
        self._judgments: Judgments | None = None

    def forest(self, setting: Setting) -> Forest:
        alone, session = Settings.of([setting]), self._session
        for case, forest in self.cases:
            if case.admits(alone)[0]:
                return forest
        case = Case(setting)
        plans = session.ranking.plans(self.queries, session.source, case)
        session.evidence.gather(plans)
        self.cases.append((case, Forest(plans, session.evidence, setting)))
        return self.cases[-1][1]

    def values(self, setting: Setting, judgments: Judgments) -> dict[str, float]:
        if not self.queries:
            return {}
        if judgments is not self._judgments:
            self._take_in(judgments)
        pages = self.forest(setting).pages(setting, self._measure.depth)
        return {q.id: self._value(q.id, page) for q, page in zip(self.queries, pages, strict=True)}

    def _take_in(self, judgments: Judgments) -> None:
        judged = {query.id: judgments.grades.get(query.id, {}) for query in self.queries}
        ordinals = self._session.source.ordinals({doc for docs in judged.values() for doc in docs})
        self._judgments, self._top_grade = judgments, top_grade(judgments)
        self._grades = judged
        self._names = {
            query: {ordinals[doc]: doc for doc in docs if doc in ordinals}
            for query, docs in judged.items()
        }
        self._latest: dict[str, tuple[list[str | None], float]] = {}

    def _value(self, query: str, page: Scored) -> float:
        """A small move leaves most queries' judged hits where they were."""
        docs = list(map(self._names[query].get, page.docs.tolist()))
        if query not in self._latest or self._latest[query][0] != docs:
            placing = place([Hit(doc or "", 0.0) for doc in docs], self._grades[query])
            weights = self._measure.weights(placing.grades, len(docs), self._top_grade)
            self._latest[query] = docs, placing.value(weights)
        return self._latest[query][1]
