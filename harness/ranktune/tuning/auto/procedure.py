"""The whole choosing procedure, run for every training set side by side.

The pool is drawn before any judgment is read, and each later step of a training set looks at that
set's queries alone. So its choice can be scored on the queries that it leaves out.
"""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ranktune.scoring.values import Scalar
from ranktune.tuning.auto.bagging import bagged_choices
from ranktune.tuning.folds import ALL, Folds
from ranktune.tuning.sums import gains_of

Change = tuple[str, Scalar]
Changes = tuple[Change, ...]
"""A candidate: each thing in which it differs from the baseline, sorted by name."""
NO_CHANGE: Changes = ()
NOTHING = 0.0005
"""A change that adds less would show as +0.000, and is not worth deploying."""


class Bench(Protocol):
    def values(self, candidates: Sequence[Changes]) -> NDArray[np.float32]:
        """Queries by candidates: the measure."""

    def eligible(self, candidates: Sequence[Changes]) -> NDArray[np.bool_]:
        """Training sets by candidates: whether guards, pins and the limit on search time hold."""

    def undone(self, candidate: Changes) -> dict[str, Changes]:
        """For each of its changes, what is left without that change and those that need it."""


def choose_for_each_set(
    bench: Bench, pool: Sequence[Changes], contests: NDArray[np.bool_], folds: Folds, seed: int
) -> list[list[Changes]]:
    """The choice by contest and training set. `contests` marks each one's part of the pool.

    The pool starts with the baseline, which is also the choice where nothing is eligible.
    """
    values = bench.values(pool)
    eligible = contests[:, None, :] & bench.eligible(pool)
    columns = bagged_choices(values - values[:, :1], eligible, folds, seed)
    choices = [[pool[column] for column in row] for row in columns]
    unsettled = [(contest, kept) for contest in range(len(choices)) for kept in range(ALL + 1)]
    while unsettled:
        unsettled = _drop_one_change(bench, choices, unsettled, folds)
    return choices


def spelled(changes: Iterable[Change]) -> str:
    return ", ".join(f"{n}={v if isinstance(v, str) else format(v, 'g')}" for n, v in changes)


def _drop_one_change(
    bench: Bench, choices: list[list[Changes]], unsettled: list[tuple[int, int]], folds: Folds
) -> list[tuple[int, int]]:
    """Make each choice simpler where that loses nothing. Returns those that it changed."""
    current = dict.fromkeys(choices[contest][kept] for contest, kept in unsettled)
    simpler = {choice: [NO_CHANGE, *bench.undone(choice).values()] for choice in current}
    needed = list(dict.fromkeys([NO_CHANGE, *current, *chain(*simpler.values())]))
    column = {candidate: at for at, candidate in enumerate(needed)}
    values, eligible = bench.values(needed), bench.eligible(needed)
    mean, penalised = gains_of(values, values[:, 0], folds)
    changed = []
    for contest, kept in unsettled:
        if (choice := choices[contest][kept]) == NO_CHANGE:
            continue
        own = column[choice]
        no_loss = mean[kept] > mean[kept, own] - NOTHING
        no_loss |= penalised[kept] >= penalised[kept, own]
        options = np.array([column[each] for each in simpler[choice]])
        if len(options := options[no_loss[options] & eligible[kept, options]]):
            choices[contest][kept] = needed[options[penalised[kept, options].argmax()]]
            changed.append((contest, kept))
    return changed
