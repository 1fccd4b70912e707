"""The candidates of `--auto`, measured by replay when first asked for."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ranktune.api.auto.workshop import Workshop
from ranktune.api.session.session import Session
from ranktune.api.tune.limits import Limits, Standing
from ranktune.errors import InputError, NotReplayableError
from ranktune.scoring.ranking import Cost, Knob
from ranktune.scoring.settings import Settings
from ranktune.scoring.values import Scalar
from ranktune.tuning.auto.procedure import NO_CHANGE, Change, Changes
from ranktune.tuning.auto.structures import SIGNALS, VIEWS, Survey, structure_of, undone
from ranktune.tuning.evaluator import table
from ranktune.tuning.space import COSTS

_PLANS_KEPT = 15_000


class Measured(NamedTuple):
    values: NDArray[np.float32]
    standing: Standing
    """With one entry where a whole `Standing` has a row."""
    setting: dict[str, Scalar]
    cost: Cost


class ReplayBench:
    def __init__(self, session: Session, survey: Survey, workshop: Workshop, limits: Limits):
        self._survey, self._workshop, self._limits = survey, workshop, limits
        kept = max(_PLANS_KEPT // len(session.collection.queries), 2)
        self.draft = lru_cache(kept)(workshop.draft)
        self.measured: dict[Changes, Measured] = {}
        self.failed: set[Changes] = set()
        """Those that cannot be replayed. They have the baseline's figures, and are never chosen."""
        self.failures: dict[str, Changes] = {}
        """Each reason, with the first structure that it ruled out."""
        self.required = limits.held_today
        """The pins that a choice has to hold."""
        self.too_slow: list[set[str]] = []
        """A candidate with all the work of one of these is out."""

    def values(self, candidates: Sequence[Changes]) -> NDArray[np.float32]:
        return np.array([each.values for each in self.measure(candidates)]).T

    def eligible(self, candidates: Sequence[Changes]) -> NDArray[np.bool_]:
        standing = self.standing(candidates)
        quick = [not any(slow <= work_of(each) for slow in self.too_slow) for each in candidates]
        sound = [each not in self.failed for each in candidates]
        pinned = standing.pinned[self.required].all(axis=0)
        allowed: NDArray[np.bool_] = standing.guarded & pinned & np.array(quick) & np.array(sound)
        return allowed

    def undone(self, candidate: Changes) -> dict[str, Changes]:
        return undone(candidate)

    def standing(self, candidates: Sequence[Changes]) -> Standing:
        columns = (each.standing for each in self.measure(candidates))
        return Standing(*(np.array(part).T for part in zip(*columns, strict=True)))

    def cost_of(self, candidate: Changes, change: Change) -> Cost:
        return self._cost(change, self.draft(structure_of(candidate, self._survey)).ranking.knobs)

    def measure(self, candidates: Sequence[Changes]) -> list[Measured]:
        groups: dict[Changes, list[Changes]] = {}
        for candidate in dict.fromkeys(candidates):
            if candidate not in self.measured:
                groups.setdefault(structure_of(candidate, self._survey), []).append(candidate)
        for structure, group in groups.items():
            try:
                self._measure(structure, group)
            except (InputError, NotReplayableError) as error:
                if NO_CHANGE not in self.measured:
                    raise
                self.failures.setdefault(str(error).rstrip("."), structure)
                self.failed.update(group)
                self.measured |= dict.fromkeys(group, self.measured[NO_CHANGE])
        return [self.measured[candidate] for candidate in candidates]

    def _measure(self, structure: Changes, group: list[Changes]) -> None:
        draft = self.draft(structure)
        knobs = draft.ranking.knobs
        rows = [draft.baseline | {n: value for n, value in each if n in knobs} for each in group]
        settings = Settings.of(rows)
        values = table(draft.replayer, settings, draft.measures[0])
        standing = self._limits.standing(draft, draft.replayer, settings, lambda amount: None)
        for at, candidate in enumerate(group):
            costs = (self._cost(change, knobs) for change in candidate)
            own = Standing._make(part[:, at] for part in standing)
            cost = max(costs, key=COSTS.index, default=COSTS[0])
            self.measured[candidate] = Measured(values[:, at], own, rows[at], cost)

    def _cost(self, change: Change, knobs: Mapping[str, Knob]) -> Cost:
        name, _ = change
        if name == "model":
            return max(COSTS[1], *(knob.cost for knob in knobs.values()), key=COSTS.index)
        if name in VIEWS or self._workshop.rebuilds((change,)):
            return "reindex"
        return knobs[name].cost if name in knobs else "query"


def work_of(candidate: Changes) -> set[str]:
    """What it adds to the engine's work: its clauses and query shape, or else its other changes."""
    found = dict(candidate)
    shape = {f"{name}={found[name]}" for name in ("query_type", "fields") if name in found}
    if "query_type=joined" in shape:
        shape |= {name for name in found if name.endswith(".boost")}
    clauses = shape | found.keys() & set(SIGNALS)
    return clauses or {f"{name}={value}" for name, value in candidate if isinstance(value, str)}
