"""`--test-qrels`: judgments that take no part in the choice, and are measured once after it."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ranktune.api.session.session import Session
from ranktune.api.tune.choice import Choice
from ranktune.api.tune.evaluators import evaluator_for
from ranktune.collection.loading import load_collection
from ranktune.collection.types import Collection
from ranktune.errors import InputError
from ranktune.evaluation.scores import mean_of, score_hits, traffic
from ranktune.evaluation.significance import paired_test
from ranktune.options import Options
from ranktune.progress import say
from ranktune.scoring.settings import Settings
from ranktune.scoring.values import Setting
from ranktune.tuning.evaluator import table
from ranktune.tuning.folds import identity


def read_test_set(options: Options, tuning: Collection) -> Collection | None:
    """Without the queries that are also tuned on, which would flatter the choice."""
    if options.test_qrels is None:
        return None
    test = load_collection(replace(options, qrels=(options.test_qrels,)))
    seen = {identity(query) for query in tuning.queries}
    unseen = [query for query in test.queries if identity(query) not in seen]
    if not any(query.weight for query in unseen):
        raise InputError(
            "Every query of --test-qrels is also among the judgments to tune on. "
            "Keep some queries for the test alone."
        )
    if shared := len(test.queries) - len(unseen):
        say(f"The test leaves out {shared} of its {len(test.queries)} queries: they are tuned on.")
    return replace(tuning, queries=unseen, judgments=test.judgments)


def with_final_test(choice: Choice, before: Session, test: Collection) -> Choice:
    """A test that shows a loss overrules `adopt`."""
    old = _values(before, before.baseline, test)
    new = _values(choice.session, choice.setting, test)
    paired = paired_test(new - old, traffic(test.queries))
    figures: dict[str, Any] = {
        "queries": len(test.queries),
        "baseline": mean_of(old, test.queries),
        "best": mean_of(new, test.queries),
        **paired._asdict(),
    }
    note = (
        f"On the {len(test.queries)} test queries: {figures['baseline']:.4f} -> "
        f"{figures['best']:.4f} ({paired.gain:+.4f}, 95% interval {paired.ci[0]:+.4f} to "
        f"{paired.ci[1]:+.4f})."
    )
    choice = replace(choice, notes=[*choice.notes, note], extras=choice.extras | {"test": figures})
    if choice.verdict == "adopt" and paired.direction == "worse":
        return replace(choice, verdict="keep", reason="The choice is worse on the test queries.")
    return choice


def _values(session: Session, setting: Setting, test: Collection) -> NDArray[np.float64]:
    session, measure = replace(session, collection=test), session.measures[0]
    if session.holds(setting):
        hits = session.search(test.queries, setting, measure.depth)
        return score_hits(hits, test.queries, test.judgments, measure)
    alone = Settings.of([setting])
    return table(evaluator_for(session, alone), alone, measure)[:, 0].astype(np.float64)
