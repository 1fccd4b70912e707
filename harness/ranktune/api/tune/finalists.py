"""Choosing again among the finalists, with the engine's own scores where the sweep's may differ."""

import numpy as np
from numpy.typing import NDArray

from ranktune import progress
from ranktune.api.session.session import Session
from ranktune.api.tune.engine_sweep import run_trial
from ranktune.scoring.settings import Settings
from ranktune.tuning.evaluator import Evaluator, table
from ranktune.tuning.selection import Selection


def rescored(
    session: Session, evaluator: Evaluator, trials: Settings, selection: Selection
) -> tuple[Selection, str]:
    """Each training set chooses among its own finalists, so none learns from held-out queries."""
    finalists, measure = selection.finalists(), session.measures[0]
    rows = np.flatnonzero(finalists.any(axis=0))
    if not len(rows):
        return selection, ""
    settings = trials.take(rows)
    values: NDArray[np.float32] = table(evaluator, settings, measure)
    held = [(at, setting) for at, setting in enumerate(settings) if session.holds(setting)]
    with progress.task("Rescoring the finalists", len(held)) as advance:
        for at, setting in held:
            values[:, at] = run_trial(session, setting, [measure])[measure.name]
            advance(1)
    note = f"The engine rescored {len(held)} of the {len(rows)} finalists"
    unheld = "; the others change the similarity, and need --confirm-copy."
    return selection.among_finalists(rows, values), note + (
        unheld if len(held) < len(rows) else "."
    )
