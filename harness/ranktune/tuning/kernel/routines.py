"""Each similarity's and combiner's formula, compiled into a loop across lanes.

A lane is one setting, one end of a range of settings, or one document. Every argument is an
integer: a count, or the address of a row of lanes.
"""

import inspect
import marshal
from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numpy as np
from numba.core.errors import NumbaError
from numba.extending import register_jitable

from ranktune.errors import InputError
from ranktune.scoring.combiners import Combiner
from ranktune.tuning.kernel.native import (
    OPTIONS,
    ROUTINE,
    VECTOR,
    doubles,
    longs,
    rename_for_cache,
    singles,
)

Formula = Callable[..., Any]


@cache
def leaf_routine(score: Formula) -> Any:
    def leaf(
        out: int,
        lanes: int,
        prepared: int,
        freq: int,
        length: int,
        first: int,
        second: int,
        third: int,
        boost: int,
    ) -> None:
        known = doubles(prepared)
        statistics = (known[0], known[1], known[2], known[3])
        tf, dl = doubles(freq)[0], doubles(length)[0]
        for start in range(0, lanes, VECTOR):
            for i in range(start, start + min(VECTOR, lanes - start)):
                parameters = (singles(first)[i], singles(second)[i], singles(third)[i])
                doubles(out)[i] = score(statistics, parameters, singles(boost)[i], tf, dl)

    return _compiled(leaf, [score])


@cache
def branch_routine(combiner: Combiner) -> Any:
    """`children` lists `count` rows, in which NaN stands for a child that did not match.

    The row `gaps` counts the NaNs. Children that match in no lane may be left out of the list.
    """
    fold, finish, start = combiner.fold, combiner.finish, combiner.start

    def branch(
        out: int,
        lanes: int,
        children: int,
        count: int,
        arity: int,
        gaps: int,
        parameter: int,
        exact_when: int,
        spare: int,
    ) -> None:
        mains, rests = doubles(out), doubles(spare)
        # All but the last two children pass through memory; those two stay in registers.
        for child in range(count - 2):
            scores = doubles(longs(children)[child])
            for i in range(lanes):
                main, rest = (mains[i], rests[i]) if child else (start, 0.0)
                folded = fold(main, rest, scores[i], np.float64(singles(parameter)[i]))
                mains[i], rests[i] = (main, rest) if np.isnan(scores[i]) else folded
        former = doubles(longs(children)[max(count - 2, 0)])
        latter = doubles(longs(children)[max(count - 1, 0)])
        for i in range(lanes):
            value = np.float64(singles(parameter)[i])
            main, rest = (mains[i], rests[i]) if count > 2 else (start, 0.0)
            folded = fold(main, rest, former[i], value)
            main, rest = (main, rest) if (count < 2) | np.isnan(former[i]) else folded
            folded = fold(main, rest, latter[i], value)
            main, rest = (main, rest) if (count < 1) | np.isnan(latter[i]) else folded
            missing = np.float64(arity - count) + singles(gaps)[i]
            result = np.float64(finish(main, rest, missing, arity, value))
            mains[i] = result if singles(exact_when)[i] == 1 else np.float64(np.float32(result))

    return _compiled(branch, [fold, finish], str(start))


def _compiled(routine: Formula, formulas: list[Formula], *constants: str) -> Any:
    for formula in formulas:
        _register(formula)
    rename_for_cache(routine, *map(_fingerprint, formulas), *constants)
    try:
        return numba.cfunc(ROUTINE, cache=True, **OPTIONS)(routine)
    except NumbaError as error:
        raise InputError(
            f"{formulas[0].__qualname__} cannot be compiled. Write it with NumPy functions and "
            f"arithmetic alone.\n{error}"
        ) from error


@cache
def _register(formula: Formula) -> None:
    register_jitable(forceinline=True, **OPTIONS)(formula)


def _fingerprint(formula: Formula) -> str:
    """The formula's code and the module constants that compiling it freezes."""
    used = inspect.getclosurevars(formula)
    frozen = {**used.globals, **used.nonlocals}
    constants = {name: value for name, value in frozen.items() if not callable(value)}
    return marshal.dumps(formula.__code__, 0).hex() + repr(sorted(constants.items()))
