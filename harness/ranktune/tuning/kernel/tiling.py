"""Settings grouped by nearness. Within a tile scores move little, so few documents can cross."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ranktune.scoring.settings import Rows

TILE = 480
"""Larger tiles spread the cost of a call; smaller ones have tighter bounds."""

Numbers = NDArray[np.float64]
Codes = NDArray[np.int64]


@dataclass(frozen=True)
class Axis:
    values: Numbers
    """Distinct, ascending."""
    codes: Codes
    """Each row's place in `values`."""


@dataclass(frozen=True)
class Tiles:
    """Some tiles, with their rows one after another."""

    rows: Rows
    starts: Rows
    """Where each tile starts in `rows`, and where the last ends."""
    axes: Mapping[str, Axis]
    """With codes for `rows` alone."""

    def __len__(self) -> int:
        return len(self.starts) - 1

    def corners(self) -> dict[str, Axis]:
        """Two rows a tile: its least value on each axis, then its greatest."""
        ends = {}
        for name, axis in self.axes.items():
            low = np.minimum.reduceat(axis.codes, self.starts[:-1])
            high = np.maximum.reduceat(axis.codes, self.starts[:-1])
            ends[name] = Axis(axis.values, np.column_stack([low, high]).ravel())
        return ends


def axes_of(columns: Mapping[str, NDArray[Any]]) -> dict[str, Axis]:
    axes = {}
    for name, column in columns.items():
        numbers = column.astype(np.float64, copy=False)
        values = np.unique(numbers)
        axes[name] = Axis(values, values.searchsorted(numbers))
    return axes


def one_tile(axes: Mapping[str, Axis], count: int) -> Tiles:
    return Tiles(np.arange(count), np.array([0, count]), axes)


def tile(axes: Mapping[str, Axis], count: int, rows_at_once: int) -> Iterator[Tiles]:
    """The first axis is the one that most nodes depend on.

    It is the slowest from one batch of tiles to the next, so that no batch repeats another's work,
    and the fastest within one, so that a child's lanes are long runs of its parent's.
    """
    bins = _bin_counts(axes, count)
    cells = _cells(axes, bins, list(axes), count)
    order = np.argsort(cells, kind="stable")
    starts = _tile_starts(cells[order], min(2 * TILE, rows_at_once))
    first = 0
    while first < len(starts) - 1:
        last = int(starts.searchsorted(starts[first] + rows_at_once, side="right")) - 1
        rows, first = order[starts[first] : starts[last]], last
        part = _taken(axes, rows)
        cells = _cells(part, bins, list(axes)[::-1], len(rows))
        order_within = np.lexsort([*(_narrow(axis.codes) for axis in part.values()), cells])
        within = _tile_starts(cells[order_within], 2 * TILE)
        yield Tiles(rows[order_within], within, _taken(part, order_within))


def _taken(axes: Mapping[str, Axis], rows: Rows) -> dict[str, Axis]:
    return {name: Axis(axis.values, axis.codes[rows]) for name, axis in axes.items()}


def _cells(
    axes: Mapping[str, Axis], bins: Mapping[str, int], names: list[str], count: int
) -> Codes:
    cells = np.zeros(count, dtype=np.int64)
    for name in names:
        size = len(axes[name].values)
        cells = cells * bins[name] + (np.arange(size) * bins[name] // size)[axes[name].codes]
    return _narrow(cells)


def _narrow(codes: Codes) -> Codes:
    """NumPy sorts short integers by radix, which is several times as fast."""
    return codes.astype(np.min_scalar_type(codes.max()))


def _tile_starts(cells: Codes, most: int) -> Rows:
    """Settings that are no grid can crowd one cell, which is then cut up."""
    edges = [0, *(np.flatnonzero(cells[1:] != cells[:-1]) + 1).tolist(), len(cells)]
    cuts = (range(start, stop, most) for start, stop in pairwise(edges))
    return np.array([*(start for cut in cuts for start in cut), len(cells)])


def sway(values: Numbers) -> Numbers:
    """A scale on which equal steps of any parameter move scores about equally."""
    return np.asarray(np.log1p(values.clip(0, 1e9) ** 2))


def _bin_counts(axes: Mapping[str, Axis], count: int) -> dict[str, int]:
    """Keep cutting the axis along which a tile's scores would move most."""
    spread = {name: float(np.ptp(sway(axis.values))) for name, axis in axes.items()}
    bins = dict.fromkeys(axes, 1)
    while count > TILE * np.prod(list(bins.values())):
        open_axes = [name for name in axes if bins[name] < len(axes[name].values)]
        if not open_axes:
            break
        bins[max(open_axes, key=lambda name: spread[name] / bins[name])] += 1
    return bins
