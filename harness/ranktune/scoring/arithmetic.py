"""How `function_score`, `boosting` and `rescore` join a score with something else."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ranktune.scoring.combiners import QUOTIENT, SUM, Combiner
from ranktune.scoring.similarity import Number, Similarity


@dataclass(frozen=True)
class Weighted(Similarity):
    """A stored value times its weight, rounded as a clause's score is."""

    monotone = True

    @staticmethod
    def score(
        prepared: Any, parameters: Any, boost: Number, freq: Number, length: Number
    ) -> Number:
        return np.float32(np.float64(boost) * freq)


def _scaled(main: Number, rest: Number, missing: Number, arity: Number, factor: Number) -> Number:
    return main * factor


def _mean(main: Number, rest: Number, missing: Number, arity: Number, parameter: Number) -> Number:
    return main / np.fmax(arity - missing, 1)


def _fixed(main: Number, rest: Number, missing: Number, arity: Number, score: Number) -> Number:
    return main * 0 + score


SUM_BY_SEGMENT = Combiner("sum", SUM.fold, subadditive=True)
"""Required clauses plus optional ones of which some must match. In a segment that holds just enough
of the optional ones, the engine adds them all at once, which can move the last bit."""
CONSTANT = Combiner("constant score", SUM.fold, _fixed)
SCALE = Combiner("weighted", SUM.fold, _scaled)
MEAN = Combiner("mean", SUM.fold, _mean)

# A boost mode has the query as its required child and the functions' factor as its optional one,
# and the fold keeps the last two scores. So with the factor `missing`, `main` is the query's score
# and `rest` is 0; otherwise `main` is the factor and `rest` the query's score.


def _multiply(main: Number, rest: Number, missing: Number, arity: Number, cap: Number) -> Number:
    return (rest + missing * main) * np.fmin(missing + (1 - missing) * main, cap)


def _replace(main: Number, rest: Number, missing: Number, arity: Number, cap: Number) -> Number:
    return np.fmin(missing + (1 - missing) * main, cap)


def _sum(main: Number, rest: Number, missing: Number, arity: Number, cap: Number) -> Number:
    return (rest + missing * main) + np.fmin(missing + (1 - missing) * main, cap)


def _average(main: Number, rest: Number, missing: Number, arity: Number, cap: Number) -> Number:
    return ((rest + missing * main) + np.fmin(missing + (1 - missing) * main, cap)) / 2


def _least(main: Number, rest: Number, missing: Number, arity: Number, cap: Number) -> Number:
    return np.fmin(rest + missing * main, np.fmin(missing + (1 - missing) * main, cap))


def _greatest(main: Number, rest: Number, missing: Number, arity: Number, cap: Number) -> Number:
    return np.fmax(rest + missing * main, np.fmin(missing + (1 - missing) * main, cap))


BOOST_MODES = {
    "multiply": Combiner("query times functions", QUOTIENT.fold, _multiply),
    "replace": Combiner("functions in place of the query", QUOTIENT.fold, _replace),
    "sum": Combiner("query plus functions", QUOTIENT.fold, _sum),
    "avg": Combiner("mean of query and functions", QUOTIENT.fold, _average),
    "min": Combiner("lesser of query and functions", QUOTIENT.fold, _least),
    "max": Combiner("greater of query and functions", QUOTIENT.fold, _greatest),
}
"""The parameter is `max_boost`."""
