"""One model in the lab: its sliders, and each judged query's measure wherever they stand."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ranktune.api.blueprint import baseline_of
from ranktune.api.lab_sliders import extremes, landmarks, sliders_for
from ranktune.api.session import Session
from ranktune.collection.types import Collection, Query
from ranktune.errors import InputError
from ranktune.evaluation.formulas import Floats
from ranktune.evaluation.scores import score_hits
from ranktune.scoring.settings import Case, Settings
from ranktune.scoring.values import Scalar, Setting
from ranktune.tuning.evaluator import table
from ranktune.tuning.replay import CASES_KEPT

_MOST_RERATED = 8
"""Queries with new ratings are measured apart, until preparing the kernel anew is the quicker."""


class LabModel:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.sliders = sliders_for(session.ranking.knobs, session.baseline)
        self._prepare(session.collection)

    def setting(self, moved: Mapping[str, Any]) -> dict[str, Scalar]:
        """The baseline with these sliders moved."""
        ends = {each.name: (each.low, each.high) for each in self.sliders}
        for name, value in moved.items():
            if name not in ends or not ends[name][0] <= value <= ends[name][1]:
                raise InputError(f"No slider goes to {name} = {value}. Reload the page.")
        return baseline_of(self.session.ranking.knobs, {**self.session.baseline, **moved})

    def values(self, setting: Setting, judged: Collection) -> Floats:
        """The measure of each query of `judged`, whose judgments may be newer than the kernel's."""
        if len(rerated := self._rerated(judged)) > _MOST_RERATED:
            self._prepare(judged)
            rerated = []
        session, measure = self.session, self.session.measures[0]
        values: dict[str, float] = {}
        if known := session.collection.queries:
            column = table(session.replayer, Settings.of([setting]), measure)[:, 0]
            values |= zip((query.id for query in known), column.tolist(), strict=True)
        if rerated:
            hits = session.replay(rerated, setting, measure.depth)
            scores = score_hits(hits, rerated, judged.judgments, measure)
            values |= zip((query.id for query in rerated), scores.tolist(), strict=True)
        return np.array([values[query.id] for query in judged.queries])

    def warm(self) -> None:
        """Prepare each shape of query now, so that no slider has to wait for it."""
        session, seen = self.session, list[Case]()
        for setting in landmarks(self.sliders, session.baseline):
            alone = Settings.of([setting])
            if len(seen) < CASES_KEPT and not any(case.admits(alone)[0] for case in seen):
                seen.append(Case(setting))
                session.ranking.plans(session.collection.queries[:20], session.source, seen[-1])
                self.values(setting, session.collection)

    def _rerated(self, judged: Collection) -> list[Query]:
        known, now = self.session.collection.judgments.grades, judged.judgments.grades
        return [query for query in judged.queries if known.get(query.id) != now[query.id]]

    def _prepare(self, judged: Collection) -> None:
        self.session = replace(self.session, collection=judged)
        if self.sliders and judged.queries:
            around = landmarks(self.sliders, self.session.baseline)
            self.session.replayer.expect(extremes(self.sliders, around))
