"""Sweep a session's space, choose a setting, and cross-validate that choice."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ranktune import progress
from ranktune.api.choice import Choice
from ranktune.api.evaluators import evaluator_for
from ranktune.api.session import Session
from ranktune.scoring.settings import Settings
from ranktune.tuning.evaluator import table
from ranktune.tuning.folds import ALL, Folds
from ranktune.tuning.selection import BASELINE, Selection, distances_from
from ranktune.tuning.space import COSTS, build_space
from ranktune.tuning.verdict import held_out_gain, judge


@contextmanager
def choose(session: Session) -> Iterator[Choice]:
    space = build_space(session.ranking.knobs, session.baseline, session.options)
    trials, measure = space.settings(), session.measures[0]
    evaluator = evaluator_for(session, trials)
    folds = Folds.of(session.collection.queries, session.options.seed)
    baseline = table(evaluator, Settings.of([session.baseline]), measure)[:, 0]
    selection = Selection(folds, baseline, distances_from(session.baseline, trials, space.names))
    with progress.task(f"Sweeping {len(trials):,} settings", len(trials)) as advance:
        for chunk in evaluator.chunks(trials, measure):
            selection.take(chunk)
            advance(len(chunk.rows))
    row = int(selection.winners.rows[ALL])
    setting = dict(session.baseline) if row == BASELINE else trials.row(row)
    changed = [name for name in space.names if setting[name] != session.baseline[name]]
    held_out = held_out_gain(selection.winners.values, baseline, folds)
    verdict, reason = judge(held_out, bool(changed))
    yield Choice(
        session=session,
        setting=setting,
        trials=trials,
        means=selection.gains + np.sum(folds.weights * baseline),
        plausible=selection.plausible(),
        swept=space.names,
        method=evaluator.method,
        method_reason=evaluator.reason,
        held_out=held_out,
        verdict=verdict,
        reason=reason,
        cost=max((session.ranking.knobs[n].cost for n in changed), key=COSTS.index, default=None),
        notes=list(space.notes),
    )
