"""How a branch of the tree joins its children's scores, all in double.

Like a similarity's formula, `fold` and `finish` run on arrays and compiled, so they hold no branch.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ranktune.scoring.similarity import Number

Fold = Callable[[Number, Number, Number, Number], tuple[Number, Number]]
Finish = Callable[[Number, Number, Number, Number, Number], Number]


def _main(main: Number, rest: Number, missing: Number, arity: Number, parameter: Number) -> Number:
    return main


@dataclass(frozen=True, eq=False)
class Combiner:
    name: str
    fold: Fold
    """(main, rest, score, parameter) to the next (main, rest), for each matching child in order."""
    finish: Finish = _main
    """(main, rest, missing, arity, parameter): `missing` of `arity` children did not match."""
    start: float = 0.0
    """Where `main` starts; `rest` starts at 0."""
    monotone: bool = True
    """The result never falls as a child's score or the parameter grows."""
    subadditive: bool = False
    """The result never exceeds the sum of the children, and one matching child passes unchanged."""


def _add(main: Number, rest: Number, score: Number, parameter: Number) -> tuple[Number, Number]:
    return main + score, rest


def _best(main: Number, rest: Number, score: Number, parameter: Number) -> tuple[Number, Number]:
    return np.fmax(main, score), rest + np.fmin(main, score)


def _plus_tie(main: Number, rest: Number, missing: Number, arity: Number, tie: Number) -> Number:
    return main + rest * tie


def _times(main: Number, rest: Number, score: Number, parameter: Number) -> tuple[Number, Number]:
    return main * score, rest


def _least(main: Number, rest: Number, score: Number, parameter: Number) -> tuple[Number, Number]:
    return np.fmin(main, score), rest


def _first(main: Number, rest: Number, score: Number, parameter: Number) -> tuple[Number, Number]:
    return main + score * (rest == 0), rest + 1


def _shift(main: Number, rest: Number, score: Number, parameter: Number) -> tuple[Number, Number]:
    return score, main


def _divide(
    main: Number, rest: Number, missing: Number, arity: Number, parameter: Number
) -> Number:
    return rest / main


SUM = Combiner("sum", _add, subadditive=True)
DIS_MAX = Combiner("max plus tie breaker times the others", _best, _plus_tie, subadditive=True)
"""The parameter is the tie breaker; at 0 this is the maximum."""
PRODUCT = Combiner("product", _times, start=1.0)
MINIMUM = Combiner("minimum", _least, start=np.inf, subadditive=True)
FIRST = Combiner("first match", _first, subadditive=True)
QUOTIENT = Combiner("quotient", _shift, _divide, monotone=False)
"""The first of two required children divided by the second."""
