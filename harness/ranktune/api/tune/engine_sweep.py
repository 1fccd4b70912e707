"""Measuring settings on the engine itself, one search per query, where the replay cannot."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ranktune.api.session.session import Session
from ranktune.api.tune.journal import Journal, Trial
from ranktune.api.tune.limits import guards_of
from ranktune.errors import InputError
from ranktune.evaluation.measures import Measure
from ranktune.evaluation.scores import score_hits
from ranktune.progress import say
from ranktune.scoring.settings import Settings
from ranktune.scoring.values import Setting
from ranktune.tuning.evaluator import Chunk, Method
from ranktune.tuning.space import Space

DEFAULT_TRIALS = 200


class EngineEvaluator:
    method: Method = "engine"

    def __init__(self, session: Session, reason: str) -> None:
        self.reason: str | None = reason
        self._session = session
        self._measures = [session.measures[0], *guards_of(session.options)]
        self._estimated = False

    def chunks(self, settings: Settings, measure: Measure) -> Iterator[Chunk]:
        """Settings with the same similarity come together, which spares reopening the index."""
        listed, ranking = list(settings), self._session.ranking
        left = sum(self._journal.get(setting) is None for setting in listed)
        for row in sorted(range(len(listed)), key=lambda at: str(ranking.similarities(listed[at]))):
            if (trial := self._journal.get(listed[row])) is None:
                started = time.perf_counter()
                trial = run_trial(self._session, listed[row], self._measures)
                self._journal.add(listed[row], trial)
                self._estimate(left, time.perf_counter() - started)
            yield Chunk(np.array([row]), np.array(trial[measure.name], dtype=np.float32)[:, None])

    @cached_property
    def _journal(self) -> Journal:
        session = self._session.as_deployed
        return Journal(session, run_trial(session, session.baseline, self._measures))

    def _estimate(self, trials: int, seconds: float) -> None:
        if trials > 1 and not self._estimated:
            self._estimated = True
            total = trials * seconds
            took = f"{total / 60:,.0f} minutes" if total >= 100 else f"{max(total, 1):.0f} s"
            say(
                f"{trials:,} settings on the engine will take about {took}. "
                "--budget sets how many are tried, and --resume goes on after an interruption."
            )


def run_trial(session: Session, setting: Setting, measures: Sequence[Measure]) -> Trial:
    queries, judgments = session.collection.queries, session.collection.judgments
    hits = session.search(queries, setting, max(measure.depth for measure in measures))
    return {each.name: score_hits(hits, queries, judgments, each).tolist() for each in measures}


def without_similarity(space: Space, session: Session) -> Space:
    """The part of a space that a user's index can run as it is."""
    dear = [name for name in space.names if session.ranking.knobs[name].cost != "query"]
    cure = "--confirm-copy allows a scratch copy of the index, on which they can change"
    if not session.holds(session.baseline) or len(dear) == len(space.names):
        raise InputError(
            f"This query has to be swept on the engine, and the index {session.options.index} is "
            f"only read, so its similarity's parameters cannot change. {cure}."
        )
    axes = {name: values for name, values in space.axes.items() if name not in dear}
    notes = [f"Held fixed: {', '.join(dear)} ({cure})."] if dear else []
    return replace(space, axes=axes, notes=(*space.notes, *notes))
