"""Simulated collections whose true gains are known, and both procedures run on their tables."""

from functools import cache
from itertools import product

import numpy as np
from ranktune.collection.types import Query
from ranktune.tuning.auto.procedure import choose_for_each_set
from ranktune.tuning.evaluator import Chunk
from ranktune.tuning.folds import ALL, Folds
from ranktune.tuning.selection import BASELINE, Selection
from ranktune.tuning.verdict import held_out_gain, judge

LEVELS = np.array(list(product(range(5), repeat=3)))
POOL = [tuple((f"x{i}", float(level)) for i, level in enumerate(row) if level) for row in LEVELS]
COLUMN = {candidate: column for column, candidate in enumerate(POOL)}
NULL_KINDS = ["centred", "signs flipped", "duplicates", "traffic", "all slightly worse"]


@cache
def population():
    """Queries by settings: the reciprocal log rank of one relevant document among twelve.

    As in real tables, most differences are 0, the rest are skewed, and neighbours move together.
    """
    random = np.random.default_rng(0)
    features = random.normal(size=(4000, 12, 4)).astype(np.float32)
    features[:, 0, 0] += 1.5
    weights = np.column_stack([np.ones(len(LEVELS)), LEVELS / 8]).astype(np.float32)
    scores = features @ weights.T
    values = 1 / np.log2((scores[:, 1:] > scores[:, :1]).sum(axis=1) + 2)
    return values - values[:, :1]


@cache
def centred():
    return population() - population().mean(axis=0)


def null_case(kind, seed):
    """Queries and their gains, where no setting is better than the baseline on new queries."""
    random = np.random.default_rng([seed, NULL_KINDS.index(kind)])
    # Uneven weights leave fewer queries' worth of evidence, and every case has to get a verdict.
    count = int(random.choice([30, 60, 120])) + {"duplicates": 10, "traffic": 90}.get(kind, 0)
    drawn = random.integers(len(population()), size=count)
    texts, weights, gains = np.arange(count), np.ones(count), centred()[drawn]
    if kind == "signs flipped":
        gains = population()[drawn] * random.choice([-1, 1], size=(count, 1))
    elif kind == "duplicates":
        texts = np.repeat(texts, random.integers(1, 5, size=count))
        gains, weights = gains[texts], np.ones(len(texts))
    elif kind == "traffic":
        weights = 1 / np.arange(1, count + 1) ** 0.6
    elif kind == "all slightly worse":
        gains = gains - 0.002 * LEVELS.any(axis=1)
    return queries_of(texts, weights), gains.astype(np.float32)


def planted_case(seed, count=200, gain=0.05):
    """Only x0 matters, and its highest level gains this much."""
    drawn = np.random.default_rng(seed).integers(len(population()), size=count)
    gains = centred()[drawn] + gain * LEVELS[:, 0] / 4
    return queries_of(range(count), np.ones(count)), gains.astype(np.float32)


def queries_of(texts, weights):
    return [
        Query(str(number), f"query {text}", weight=float(weight))
        for number, (text, weight) in enumerate(zip(texts, weights, strict=True))
    ]


class TableBench:
    def __init__(self, table):
        self.table = table

    def values(self, candidates):
        return self.table[:, [COLUMN[candidate] for candidate in candidates]]

    def eligible(self, candidates):
        return np.ones((ALL + 1, len(candidates)), dtype=bool)

    def undone(self, candidate):
        return {name: tuple(c for c in candidate if c[0] != name) for name, _ in candidate}


def by_grid(table, folds):
    """The column that each training set chooses."""
    selection = Selection(folds, table[:, 0], np.count_nonzero(LEVELS, axis=1).astype(float))
    selection.take(Chunk(np.arange(len(POOL)), table))
    return np.where(selection.winners.rows == BASELINE, 0, selection.winners.rows)


def by_auto(table, folds):
    everything = np.ones((1, len(POOL)), dtype=bool)
    [choices] = choose_for_each_set(TableBench(table), POOL, everything, folds, seed=0)
    return np.array([COLUMN[choice] for choice in choices])


def outcome(procedure, queries, table):
    """The verdict, the held-out gain and the chosen column."""
    folds = Folds.of(queries, seed=0)
    columns = procedure(table, folds)
    held_out = held_out_gain(table[:, columns].T, table[:, 0], folds)
    return judge(held_out, changed=columns[ALL] != 0)[0], held_out, columns[ALL]
