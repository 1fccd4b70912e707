"""The few settings to try where each costs a run of the engine."""

import warnings

from ranktune.scoring.settings import Settings
from ranktune.scoring.values import Scalar
from ranktune.tuning.space import Space


def spread_over(space: Space, count: int) -> Settings:
    """The whole grid if it is small enough, or else Optuna's scrambled Sobol sequence over it.

    A sampler that steered by the scores, as TPE does, would let the held-out queries choose the
    candidates. This one also repeats itself, so an interrupted sweep can be resumed or extended.
    """
    if space.size <= count:
        return space.settings()
    import optuna

    axes = {name: list(values) for name, values in space.axes.items()}
    places: dict[str, optuna.distributions.BaseDistribution] = {
        name: optuna.distributions.IntDistribution(0, len(axis) - 1) for name, axis in axes.items()
    }
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            sampler = optuna.samplers.QMCSampler(scramble=True, seed=space.seed % 2**32)
            study = optuna.create_study(sampler=sampler)
            chosen: dict[tuple[Scalar, ...], None] = {}
            # In a coarse grid, points of the sequence may fall together.
            for _ in range(4 * count):
                trial = study.ask(places)
                study.tell(trial, 0.0)
                chosen[tuple(axis[trial.params[name]] for name, axis in axes.items())] = None
                if len(chosen) == count:
                    break
    finally:
        optuna.logging.set_verbosity(verbosity)
    return Settings.of([{**space.baseline, **dict(zip(axes, row, strict=True))} for row in chosen])
