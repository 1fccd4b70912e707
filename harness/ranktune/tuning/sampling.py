"""A bounded share of a grid that is too large to try whole."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


def sample_grid(
    shape: Sequence[int], home: Sequence[int], count: int, seed: int
) -> NDArray[np.intp]:
    """Up to `count` distinct places in the grid, a row each, starting with `home`.

    Among many knobs, a uniform draw always spoils one of them. So each knob first moves alone, then
    the first two together (k1 and b, for the heat map), and the rest move a random number of knobs.
    """
    random = np.random.default_rng(seed)
    alone = np.vstack([_moved(shape, home, [axis]) for axis in range(len(shape))])
    pair = _moved(shape, home, range(len(shape))[:2])
    draws = (4 * count, len(shape))
    how_many = random.integers(min(2, len(shape)), len(shape) + 1, (draws[0], 1))
    moves = random.random(draws).argsort(axis=1) < how_many
    drawn = np.where(moves, random.integers(0, shape, draws), home)
    planned = [random.permutation(places)[: count // 3] for places in (alone, pair)]
    return _distinct(np.vstack([home, *planned, drawn]).astype(np.intp))[:count]


def with_fewer_patterns(
    places: NDArray[np.intp], kinds: Sequence[NDArray[np.intp]], most: int, seed: int
) -> NDArray[np.intp]:
    """The places, moved so that they show only the first one's pattern and the commonest others.

    `kinds` sorts the values of each axis, and a place's pattern is its kind along every axis.
    """
    random, places = np.random.default_rng(seed), places.copy()
    own = np.column_stack([each[at] for each, at in zip(kinds, places.T, strict=True)])
    patterns, pattern, counts = np.unique(own, axis=0, return_inverse=True, return_counts=True)
    counts[pattern[0]] = len(places)
    kept = np.argsort(-counts, kind="stable")[:most]
    wanted = patterns[np.where(np.isin(pattern, kept), pattern, random.choice(kept, len(places)))]
    for axis, each in enumerate(kinds):
        for kind in np.unique(each):
            astray = (wanted[:, axis] == kind) & (own[:, axis] != kind)
            places[astray, axis] = random.choice(np.flatnonzero(each == kind), astray.sum())
    return _distinct(places)


def _distinct(places: NDArray[np.intp]) -> NDArray[np.intp]:
    whole_rows = places.view(np.dtype((np.void, places.strides[0]))).ravel()
    firsts = np.unique(whole_rows, return_index=True)[1]
    return places[np.sort(firsts)]


def _moved(shape: Sequence[int], home: Sequence[int], axes: Sequence[int]) -> NDArray[np.intp]:
    """Every place that differs from `home` along these axes alone."""
    moved = np.indices([shape[axis] for axis in axes]).reshape(len(axes), -1).T
    places = np.tile(home, (len(moved), 1))
    places[:, list(axes)] = moved
    return places
