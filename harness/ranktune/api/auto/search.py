"""The search of `--auto`: measure a pool of candidates, and let each training set choose."""

from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from ranktune import progress
from ranktune.api.auto.bench import ReplayBench, work_of
from ranktune.api.auto.latency import Latency, compare_latency
from ranktune.api.auto.survey import survey_of
from ranktune.api.auto.workshop import Workshop
from ranktune.api.session.session import Session
from ranktune.api.tune.limits import Limits
from ranktune.errors import InputError
from ranktune.scoring.ranking import Cost
from ranktune.scoring.values import Scalar
from ranktune.tuning.auto.pool import candidates_of, shares_of, space_of
from ranktune.tuning.auto.procedure import NO_CHANGE, Changes, choose_for_each_set, spelled
from ranktune.tuning.auto.structures import changes_similarity, structure_of, structures
from ranktune.tuning.folds import ALL, Folds
from ranktune.tuning.space import COSTS, is_allowed

_WORK = 2_000_000
"""Settings times queries, which sets the default budget within the next two limits."""
_FEWEST_SETTINGS, _MOST_SETTINGS = 2_000, 8_000
_FEWEST_A_STRUCTURE = 100


class Search:
    def __init__(self, session: Session, stack: ExitStack) -> None:
        """The baseline's replay has been proven. `stack` keeps the indices that this opens."""
        held = [name for name, knob in session.ranking.knobs.items() if knob.held]
        self._session = session
        self._options = replace(session.options, freeze=(*session.options.freeze, *held))
        self.notes: list[str] = []
        self.folds = Folds.of(session.collection.queries, session.options.seed)
        self.limits = Limits.of(session, session.replayer, self.folds)
        self.survey = survey_of(session)
        self._workshop = Workshop(session, self.survey, stack)
        self.bench = ReplayBench(session, self.survey, self._workshop, self.limits)
        self.pool = self._measured_pool()
        self.bench.required = self.limits.required(self.bench.standing(self.pool))

    def decide(self) -> tuple[dict[Cost, list[Changes]], Latency | None]:
        """Each training set's choice at each allowed cost, and the final choice's search time."""
        costs = [cost for cost in COSTS if is_allowed(cost, self._options)]
        dearness = np.array([COSTS.index(each.cost) for each in self.bench.measure(self.pool)])
        contests = dearness <= np.arange(len(costs))[:, None]
        while True:
            with progress.task("Choosing, and cross-validating the choice"):
                choices = choose_for_each_set(
                    self.bench, self.pool, contests, self.folds, self._options.seed
                )
            best = choices[-1][ALL]
            latency, fault = self._timed(best)
            if not (fault and work_of(best)):
                return dict(zip(costs, choices, strict=True)), latency
            self.bench.too_slow.append(work_of(best))
            self.notes.append(f"Left out {' with '.join(sorted(work_of(best)))}: {fault}.")

    def deployed(self, candidate: Changes) -> tuple[Session, dict[str, Scalar]]:
        """A session with nothing but this candidate, and its setting, structure included."""
        if candidate == NO_CHANGE:
            return self._session, dict(self._session.baseline)
        session, tried = self._workshop.finished(candidate), self.bench.measured[candidate].setting
        own = {name: tried.get(name, today) for name, today in session.baseline.items()}
        return session, {n: value for n, value in candidate if n in self.survey.today} | own

    def _measured_pool(self) -> list[Changes]:
        options, work = self._options, _WORK // len(self._session.collection.queries)
        budget = options.budget or min(max(work, _FEWEST_SETTINGS), _MOST_SETTINGS)
        spaces, failures = {}, self.bench.failures
        case = self._session.replayer.case(self._session.baseline)
        for structure in self._feasible()[: max(budget // _FEWEST_A_STRUCTURE, 1)]:
            try:
                draft = self.bench.draft(structure)
                knobs = draft.ranking.knobs
                space = space_of(structure, knobs, draft.baseline, self.survey, options)
                same_query = "query_type" not in dict(structure)
                spaces[structure] = replace(space, case=case) if same_query else space
            except InputError as error:
                failures.setdefault(str(error).rstrip("."), structure)
        shares = shares_of([space.size for space in spaces.values()], budget)
        pool = {NO_CHANGE: self.bench.measure([NO_CHANGE])[0]}
        with progress.task(f"Trying {sum(shares):,} settings", sum(shares)) as advance:
            for (structure, space), share in zip(spaces.items(), shares, strict=True):
                group = candidates_of(structure, space, share)
                with progress.listening(None):
                    pool |= zip(group, self.bench.measure(group), strict=True)
                advance(share)
        self.notes += [f"Left out {spelled(each)}: {why}." for why, each in failures.items()]
        allowed = (each for each, measured in pool.items() if is_allowed(measured.cost, options))
        return [each for each in allowed if each not in self.bench.failed]

    def _feasible(self) -> list[Changes]:
        options, knobs = self._options, self._session.ranking.knobs
        listed = structures(self.survey, {*options.freeze, *options.set, *options.sweep})
        if held := next((knob.held for knob in knobs.values() if knob.held), None):
            self.notes.append(f"The similarity is held fixed: {held}.")
        if held or not is_allowed("reopen", options):
            listed = [each for each in listed if not changes_similarity(each)]
        flags = [] if is_allowed("reindex", options) else ["--allow reindex"]
        flags += ["--confirm-copy"] if options.index and not options.confirm_copy else []
        if flags and any(map(self._workshop.rebuilds, listed)):
            self.notes.append(f"{' with '.join(flags)} also tries other analysers and new fields.")
            listed = [each for each in listed if not self._workshop.rebuilds(each)]
        return listed

    def _timed(self, best: Changes) -> tuple[Latency | None, str]:
        """The search time, and why the choice cannot stand, if it cannot."""
        if self._session.index is None or best == NO_CHANGE:
            return None, ""
        lean = self._workshop.draft(structure_of(best, self.survey), clauses=dict(best).keys())
        setting, limit = self.bench.measured[best].setting, self._options.max_slowdown
        try:
            with progress.stage("confirm", "Timing the choice on the engine"):
                latency = compare_latency(self._session, lean, setting, limit)
        except InputError as error:
            return None, f"the engine refuses it ({str(error).rstrip('.')})"
        slow = f"it searches {latency.ratio:.1f} times as long, over --max-slowdown {limit:g}"
        return latency, slow if latency.ratio > limit else ""
