"""`tune --auto`: the outcome of the search over structures, as a `Choice`."""

from contextlib import ExitStack
from dataclasses import asdict
from typing import Any

import numpy as np

from ranktune.api.auto.findings import by_cost, contributions, findings_notes, trials_of
from ranktune.api.auto.search import Search
from ranktune.api.session.session import Session
from ranktune.api.tune.business_rules import rule_costs, rule_notes
from ranktune.api.tune.choice import Choice
from ranktune.tuning.auto.procedure import NO_CHANGE
from ranktune.tuning.evaluator import Chunk
from ranktune.tuning.folds import ALL
from ranktune.tuning.selection import Selection
from ranktune.tuning.verdict import held_out_gain, judge


def choose_structure(session: Session, stack: ExitStack) -> Choice:
    search = Search(session, stack)
    bench, folds, limits, pool = search.bench, search.folds, search.limits, search.pool
    choices, latency = search.decide()
    *_, dearest = choices.values()
    best = dearest[ALL]
    winner, setting = search.deployed(best)
    measured, baseline = bench.measured[best], bench.measured[NO_CHANGE].values
    held_out = held_out_gain(bench.values(dearest).T, baseline, folds)
    verdict, reason = judge(held_out, changed=best != NO_CHANGE)

    # Only a team's own template has business rules.
    rules = (
        [] if search.survey.today["query_type"] else rule_costs(winner, winner.replayer, setting)
    )
    extras: dict[str, Any] = {
        "contributions": contributions(bench, best, folds),
        "by_cost": by_cost(bench, choices, folds),
        "latency": asdict(latency) if latency else None,
        "guards": limits.summary(measured.standing.changes),
        "business_rules": rules,
    }
    tried = Selection(folds, baseline, np.zeros(len(pool)))
    tried.take(Chunk(np.arange(len(pool)), bench.values(pool)))
    trials = trials_of(bench, pool, search.survey)
    return Choice(
        session=winner,
        setting=setting,
        score=float(folds.weights @ measured.values),
        evaluator=session.replayer,
        trials=trials,
        means=tried.gains + folds.weights @ baseline,
        plausible=tried.plausible(),
        swept=tuple(trials.columns),
        held_out=held_out,
        verdict=verdict,
        reason=reason,
        cost=measured.cost if best else None,
        notes=[
            *findings_notes(extras),
            *search.notes,
            *limits.notes(measured.standing.pinned),
            *rule_notes(rules, session.measures[0].name),
        ],
        extras=extras,
    )
