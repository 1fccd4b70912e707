"""The fastest way to measure some settings that is known to be right."""

from contextlib import suppress

import numpy as np

from ranktune import progress
from ranktune.api.session.proof import prove, prove_measures
from ranktune.api.session.session import Session
from ranktune.errors import InputError, NotReplayableError, PostingsUnavailableError
from ranktune.scoring.dsl.opaque import is_approximate
from ranktune.scoring.settings import Case, Settings
from ranktune.tuning.evaluator import Evaluator

ROUGH = (
    "The replay of this query is approximate: its scores can differ from the engine's in their "
    "last digits, so near ties may fall otherwise in the trials."
)


def evaluator_for(session: Session, settings: Settings) -> Evaluator:
    """The replay once it is proven; else a replay over a pool; else the engine itself."""
    try:
        _check_held_knobs(session, settings)
        with progress.stage("statistics"):
            session.replayer.plans(session.baseline)
        if session.index is not None:
            with progress.stage("proof", "Proving the replay against the engine"):
                prove(session, settings)
        with progress.stage("statistics"):
            session.replayer.expect(settings)
            session.replayer.prepare(session.baseline, session.measures[0])
        if session.index is not None:
            with progress.stage("proof"):
                prove_measures(session)
        return session.replayer
    except PostingsUnavailableError as error:
        from ranktune.api.tune.pooled import PooledEvaluator

        try:
            return PooledEvaluator(session, str(error), settings)
        except NotReplayableError as second:
            return _on_the_engine(session, second)
    except NotReplayableError as error:
        return _on_the_engine(session, error)


def lower_baseline(session: Session) -> Case | None:
    """Only lowering shows which knobs opaque clauses hold, and which change the query's shape."""
    with suppress(NotReplayableError), progress.stage("statistics", "Reading statistics"):
        return session.replayer.case(session.baseline)
    return None


def is_rough(session: Session, evaluator: Evaluator) -> bool:
    """Whether this is a replay that the proof holds to the engine only within a tolerance."""
    if evaluator.method != "replay" or session.index is None:
        return False
    return any(map(is_approximate, session.replayer.plans(session.baseline)))


def _check_held_knobs(session: Session, settings: Settings) -> None:
    for name, knob in session.ranking.knobs.items():
        if knob.held and np.any(settings.columns[name] != session.as_deployed.baseline.get(name)):
            raise NotReplayableError(f"{name} cannot be replayed: {knob.held}")


def _on_the_engine(session: Session, error: NotReplayableError) -> Evaluator:
    if session.index is None:
        raise InputError(
            f"The embedded engine cannot run this: {error}. Use --engine local."
        ) from error
    from ranktune.api.tune.engine_sweep import EngineEvaluator

    return EngineEvaluator(session, str(error).rstrip("."))
