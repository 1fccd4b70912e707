"""Choosing again among the finalists, with the engine's own scores where the sweep's may differ."""

import numpy as np
from numpy.typing import NDArray

from ranktune import progress
from ranktune.api.session.session import Session
from ranktune.api.tune.engine_sweep import run_trial
from ranktune.index.keys import Clause, Derived, Key
from ranktune.scoring.settings import Settings
from ranktune.tuning.evaluator import Evaluator, table
from ranktune.tuning.selection import Selection


def needs_rescoring(session: Session, evaluator: Evaluator) -> bool:
    """A pool can lack hits, and a clause read as a column rounds otherwise under another boost."""
    if evaluator.method != "replay" or session.index is None:
        return evaluator.method == "pooled"
    if session.options.template is None and not session.options.template_id:
        return "prefix" in (session.options.query_type or "")
    plans = session.plans(session.collection.queries, session.baseline)
    return any(_is_opaque(key) for plan in plans for key in plan.keys())  # noqa: SIM118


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


def _is_opaque(key: Key) -> bool:
    if isinstance(key, Derived):
        return any(map(_is_opaque, key.inputs()))
    return isinstance(key, Clause) and key.scored
