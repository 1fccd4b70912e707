"""Sweep a session's space, choose a setting, and cross-validate that choice."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import numpy as np

from ranktune import progress
from ranktune.api.session.pins import read_pins
from ranktune.api.session.session import Session
from ranktune.api.tune.business_rules import rule_costs, rule_notes
from ranktune.api.tune.choice import Choice
from ranktune.api.tune.engine_sweep import DEFAULT_TRIALS, EngineEvaluator, without_similarity
from ranktune.api.tune.evaluators import ROUGH, evaluator_for, is_rough, lower_baseline
from ranktune.api.tune.final_test import read_test_set, with_final_test
from ranktune.api.tune.finalists import rescored
from ranktune.api.tune.limits import Limits, guards_of
from ranktune.collection.types import Collection
from ranktune.options import Options
from ranktune.scoring.settings import Settings
from ranktune.tuning.evaluator import Evaluator, table
from ranktune.tuning.folds import ALL, Folds
from ranktune.tuning.selection import BASELINE, Selection, distances_from
from ranktune.tuning.space import COSTS, Space, build_space, default_space
from ranktune.tuning.strategy import spread_over
from ranktune.tuning.verdict import held_out_gain, judge


def check_limits(options: Options, collection: Collection) -> None:
    """Check `--guard`, `--pins` and `--test-qrels`; this needs no engine."""
    guards_of(options)
    read_pins(options.pins, collection.queries)
    with progress.listening(None):
        read_test_set(options, collection)


@contextmanager
def choose(session: Session) -> Iterator[Choice]:
    test = read_test_set(session.options, session.collection)
    with ExitStack() as stack:
        space, trials, evaluator = _prepared(session)
        rough = is_rough(session, evaluator)
        if session.options.auto and evaluator.method == "replay":
            from ranktune.api.auto.choosing import choose_structure

            choice = choose_structure(session, stack)
        else:
            choice = _swept(session, space, trials, evaluator)
            if session.options.auto:
                choice.notes.append("--auto needs the plain replay, so only the knobs were swept.")
        if rough:
            choice.notes.insert(0, ROUGH)
        yield with_final_test(choice, session, test) if test else choice


def _prepared(session: Session) -> tuple[Space, Settings, Evaluator]:
    case = lower_baseline(session)
    options, knobs = session.options, session.ranking.knobs
    # The engine can vary a knob that the replay has to hold.
    unheld = {name: replace(knob, held=None) for name, knob in knobs.items()}
    whole = build_space(unheld, session.baseline, options)
    replayable = replace(default_space(knobs, session.baseline, options), case=case)
    space = replayable if replayable.axes and not options.sweep else whole
    trials = space.settings()
    evaluator = evaluator_for(session, trials)
    if evaluator.method != "engine":
        return space, trials, evaluator

    progress.say(f"Sweeping on the engine: {evaluator.reason}.")
    space = whole
    if session.index and not session.index.owned:
        dear = any(knobs[name].cost != "query" for name in space.names)
        if options.confirm_copy and dear:
            # Today's similarity too is tried there, or deleted documents would count as a gain.
            session = session.on_a_copy(session.baseline)
        else:
            space = without_similarity(space, session)
    trials = spread_over(space, options.budget or DEFAULT_TRIALS)
    return space, trials, EngineEvaluator(session, str(evaluator.reason))


def _swept(session: Session, space: Space, trials: Settings, evaluator: Evaluator) -> Choice:
    measure, notes = session.measures[0], list(space.notes)
    folds = Folds.of(session.collection.queries, session.options.seed)
    baseline = table(evaluator, Settings.of([session.baseline]), measure)[:, 0]
    limits = Limits.of(session, evaluator, folds)
    passes = 1 + len(limits.guards)
    with progress.task(f"Sweeping {len(trials):,} settings", passes * len(trials)) as advance:
        standing = limits.standing(session, evaluator, trials, advance)
        required = limits.required(standing)
        eligible = standing.guarded & standing.pinned[required].all(axis=0)
        selection = Selection(
            folds,
            baseline,
            distances_from(session.baseline, trials, space.names),
            eligible=None if eligible.all() else eligible,
            baseline_eligible=bool(limits.held_today[required].all()),
        )
        for chunk in evaluator.chunks(trials, measure):
            selection.take(chunk)
            advance(len(chunk.rows))
    if evaluator.method == "pooled" or is_rough(session, evaluator):
        selection, note = rescored(session, evaluator, trials, selection)
        notes += filter(None, [note])
    if space.size > len(trials) and session.options.sweep:
        notes.append(f"Tried {len(trials):,} of {space.size:,} settings; --budget allows more.")

    row = int(selection.winners.rows[ALL])
    setting = dict(session.baseline) if row == BASELINE else trials.row(row)
    costs = [
        session.ranking.knobs[n].cost for n in space.names if setting[n] != session.baseline[n]
    ]
    held_out = held_out_gain(selection.winners.values, baseline, folds)
    verdict, reason = judge(held_out, changed=bool(costs))
    rules = rule_costs(session, evaluator, setting)
    notes += limits.notes(limits.held_today if row == BASELINE else standing.pinned[:, row])
    guards = limits.summary(standing.changes[:, row] * (row != BASELINE))
    return Choice(
        session=session,
        setting=setting,
        score=float(np.sum(folds.weights * selection.winners.values[ALL])),
        evaluator=evaluator,
        trials=trials,
        means=selection.gains + np.sum(folds.weights * baseline),
        plausible=selection.plausible(),
        swept=space.names,
        held_out=held_out,
        verdict=verdict,
        reason=reason,
        cost=max(costs, key=COSTS.index, default=None),
        notes=[*notes, *rule_notes(rules, measure.name)],
        extras={"business_rules": rules, "guards": guards},
    )
