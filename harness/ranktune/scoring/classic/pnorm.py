"""The combiners of the ranked Boolean models.

A p-norm is folded as its greatest operand (`main`) and the sum of (operand / greatest) ** p
(`rest`). Plain powers of small weights would reach zero long before p is large.
"""

import numpy as np

from ranktune.scoring.combiners import SUM, Combiner
from ranktune.scoring.similarity import Number

_TINY = 1e-300


def _fold_or(main: Number, rest: Number, score: Number, p: Number) -> tuple[Number, Number]:
    top = np.maximum(np.maximum(main, score), _TINY)
    return top, rest * (main / top) ** p + (score / top) ** p


def _finish_or(main: Number, rest: Number, missing: Number, arity: Number, p: Number) -> Number:
    return main * (rest / arity) ** (1 / p)


def _fold_and(main: Number, rest: Number, score: Number, p: Number) -> tuple[Number, Number]:
    distance = np.maximum(1 - score, 0.0)
    top = np.maximum(np.maximum(main, distance), _TINY)
    return top, rest * (main / top) ** p + (distance / top) ** p


def _finish_and(main: Number, rest: Number, missing: Number, arity: Number, p: Number) -> Number:
    # An operand that is missing weighs 0, and so lies at the greatest distance, 1.
    top = np.maximum(main, np.minimum(missing, 1.0))
    return 1 - top * ((rest * (main / top) ** p + missing) / arity) ** (1 / p)


def _complement(main: Number, rest: Number, missing: Number, arity: Number, p: Number) -> Number:
    return np.maximum(1 - main, 0.0)


P_OR = Combiner("p-norm OR", _fold_or, _finish_or)
P_AND = Combiner("p-norm AND", _fold_and, _finish_and, monotone=False)
COMPLEMENT = Combiner("NOT: one minus", SUM.fold, _complement, monotone=False)
