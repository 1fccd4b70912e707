"""What `tune --auto` gains on new queries, beside a fixed tie breaker and Optuna.

The queries are split five ways. Each method chooses on four parts, and the engine scores that
choice, whatever its verdict, on the fifth. By default the five searches of `--auto` share one
replay of their pool, which no judgment shapes. `--separately` runs five whole `tune` commands
that never see the fifth part's queries, and takes five times as long.
"""

import argparse
import os
import sys
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np
import optuna
from ranktune.api.auto.search import Search
from ranktune.api.session.opening import open_session
from ranktune.api.tune.choosing import choose
from ranktune.config import build_options
from ranktune.evaluation.scores import score_hits
from ranktune.scoring.settings import Settings
from ranktune.tuning.auto.procedure import spelled
from ranktune.tuning.evaluator import table
from ranktune.tuning.folds import ALL, FOLDS, Folds
from ranktune.tuning.verdict import held_out_gain

SHARED = Path(os.environ.get("RANKTUNE_SHARED", "../shared")) / "collections"
ENGLISH = {"analyzer": "english", "fields": "title,text"}
COLLECTIONS = {
    **{name: {"collection": SHARED / name, **ENGLISH} for name in ("cranfield", "cisi", "scifact")},
    "chorus": {
        "corpus": SHARED / "chorus" / "products.json.gz",
        "qrels": SHARED / "chorus" / "ratings.csv",
        "analyzer": "english",
        "fields": "title,short_description",
    },
    "tydiqa-id": {"collection": SHARED / "tydiqa-id", "analyzer": "standard", "fields": "text"},
}
IN_THE_MEAN = ("cranfield", "cisi", "scifact")
OPTUNA_TRIALS = 140
OPTUNA_RANGES = {"k1": (0.1, 4), "b": (0, 1), "title.boost": (0.25, 5), "tie_breaker": (0, 0.99)}


def on_the_engine(session, setting, queries):
    measure = session.measures[0]
    hits = session.search(queries, setting, measure.depth)
    return score_hits(hits, queries, session.collection.judgments, measure)


def parts_of(session):
    """For each fold, the queries to choose on and those to score. Duplicates stay together."""
    queries = session.collection.queries
    fold_of = Folds.of(queries, session.options.seed).left_out[0]
    return [
        [
            [q for q, at in zip(queries, fold_of, strict=True) if (at == fold) == out]
            for out in (0, 1)
        ]
        for fold in range(FOLDS)
    ]


def auto_together(session):
    with ExitStack() as stack:
        search = Search(session, stack)
        choices, latency = search.decide()
        chosen, bench = choices["reindex"], search.bench
        own = held_out_gain(bench.values(chosen).T, bench.values([()])[:, 0], search.folds)
        tell(f"  on all queries: {spelled(chosen[ALL])}; {latency}", *search.notes)
        tell(f"  its own estimate, over five splits: {own.gain:+.4f}")
        for (_, test), candidate in zip(parts_of(session), chosen, strict=False):
            tell(f"  {spelled(candidate)}")
            yield on_the_engine(*search.deployed(candidate), test)


def auto_separately(session):
    for train, test in parts_of(session):
        grades = {query.id: session.collection.judgments.grades[query.id] for query in train}
        judgments = replace(session.collection.judgments, grades=grades)
        known = replace(session.collection, queries=train, judgments=judgments)
        with choose(replace(session, collection=known)) as choice:
            tell(f"  {choice.verdict}: {spelled(choice.setting.items())}")
            winner = replace(choice.session, collection=session.collection)
            yield on_the_engine(winner, choice.setting, test)


def by_optuna(session):
    """TPE on the best mean. Its trials are replayed, which gives the engine loop's own figures."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    ranges = {name: ends for name, ends in OPTUNA_RANGES.items() if name in session.baseline}
    space = {name: optuna.distributions.FloatDistribution(*ends) for name, ends in ranges.items()}
    corners = [session.baseline | {n: ends[at] for n, ends in ranges.items()} for at in (0, 1)]
    session.replayer.expect(Settings.of(corners))
    training = Folds.of(session.collection.queries, session.options.seed).training
    studies = [
        optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=fold))
        for fold in range(FOLDS)
    ]
    for _ in range(OPTUNA_TRIALS):
        trials = [study.ask(space) for study in studies]
        settings = Settings.of([session.baseline | trial.params for trial in trials])
        values = table(session.replayer, settings, session.measures[0])
        for fold, (study, trial) in enumerate(zip(studies, trials, strict=True)):
            study.tell(trial, float(training[fold] @ values[:, fold]))
    for study, (_, test) in zip(studies, parts_of(session), strict=True):
        yield on_the_engine(session, session.baseline | study.best_params, test)


def fixed_tie_breaker(session):
    yield on_the_engine(
        session, session.baseline | {"tie_breaker": 0.5}, session.collection.queries
    )


def tell(*lines):
    print(*lines, sep="\n", file=sys.stderr, flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(COLLECTIONS), metavar="COLLECTION")
    parser.add_argument("--engine", default="auto")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--separately", action="store_true")
    given = parser.parse_args()
    methods = [auto_separately if given.separately else auto_together, fixed_tie_breaker, by_optuna]
    rows = {}
    for name in given.names:
        options = COLLECTIONS[name] | {"engine": given.engine, "seed": given.seed, "auto": True}
        with open_session(build_options(options)) as session:
            default = on_the_engine(session, session.baseline, session.collection.queries).mean()
            rows[name] = [default]
            for method in methods:
                rows[name].append(np.concatenate(list(method(session))).mean() - default)
                tell(f"{name}: {method.__name__} {rows[name][-1]:+.4f}")
    if rows.keys() >= set(IN_THE_MEAN):
        rows["mean of " + ", ".join(IN_THE_MEAN)] = np.mean([rows[n] for n in IN_THE_MEAN], axis=0)
    print("| Collection | Default nDCG@10 | `--auto` | `tie_breaker=0.5` | Optuna, 140 trials |")
    print("|---|---|---|---|---|")
    for name, (default, *gains) in rows.items():
        print(f"| {name} | {default:.4f} | {' | '.join(f'{gain:+.4f}' for gain in gains)} |")


if __name__ == "__main__":
    main()
