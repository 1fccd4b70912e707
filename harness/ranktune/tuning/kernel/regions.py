"""The ranges that some settings span, cut into a few regions.

A boost from 0.5 to 5 leaves every score uncertain by ten times, and so rules out no document.
Within a region it rules out nearly all.
"""

from collections.abc import Mapping
from functools import cached_property
from itertools import product

import numpy as np

from ranktune.tuning.kernel.lanes import region_lanes
from ranktune.tuning.kernel.native import VECTOR
from ranktune.tuning.kernel.program import Catalogue
from ranktune.tuning.kernel.tiling import Numbers, axes_of, sway

Ranges = Mapping[str, tuple[float, float]]

REGIONS = VECTOR // 2
"""The two ends of them all fill one row of lanes."""


class Regions:
    """Neighbours share an edge, so the regions hold every setting within the ranges."""

    def __init__(self, catalogue: Catalogue, ranges: Ranges) -> None:
        self._catalogue = catalogue
        spread = {name: float(np.ptp(sway(np.array(ends)))) for name, ends in ranges.items()}
        parts = dict.fromkeys(ranges, 1)
        for _ in range(REGIONS.bit_length() - 1 if ranges else 0):
            parts[max(ranges, key=lambda name: spread[name] / parts[name])] *= 2
        cells = np.array(list(product(*map(range, parts.values()))))
        self._ends = {
            name: _edges(*ranges[name], parts[name])[np.column_stack([cell, cell + 1])]
            for name, cell in zip(ranges, cells.T, strict=True)
        }
        flat = {name: ends.ravel() for name, ends in self._ends.items()}
        self.lanes = region_lanes(catalogue, axes_of(flat))
        self.width = VECTOR if self.lanes.varies.any() else 2
        """The lanes that differ. A single setting has one region."""

    @cached_property
    def finer(self) -> list["Regions"]:
        """Each region, cut up in its turn."""
        return [
            Regions(self._catalogue, {name: tuple(ends[at]) for name, ends in self._ends.items()})
            for at in range(REGIONS)
        ]


def _edges(low: float, high: float, parts: int) -> Numbers:
    """Evenly spaced by `sway`."""
    first, last = sway(np.array([low, high]))
    inner = np.sqrt(np.expm1(np.linspace(first, last, parts + 1)[1:-1]))
    return np.array([low, *inner.clip(low, high), high])
