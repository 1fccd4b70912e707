"""The ranges that some settings span, cut into a few regions.

A boost from 0.5 to 5 leaves every score uncertain by ten times, and so rules out no document.
Within a region it rules out nearly all.
"""

from collections.abc import Mapping
from itertools import product

import numpy as np

from ranktune.tuning.kernel.lanes import Lanes, region_lanes
from ranktune.tuning.kernel.native import VECTOR
from ranktune.tuning.kernel.program import Catalogue
from ranktune.tuning.kernel.tiling import Numbers, axes_of, sway

Ranges = Mapping[str, tuple[float, float]]

REGIONS = VECTOR // 2
"""The two ends of them all fill one row of lanes."""


def cut_into_regions(catalogue: Catalogue, ranges: Ranges) -> Lanes:
    """Neighbours share an edge, so the regions hold every setting within the ranges."""
    spread = {name: float(np.ptp(sway(np.array(ends)))) for name, ends in ranges.items()}
    parts = dict.fromkeys(ranges, 1)
    for _ in range(REGIONS.bit_length() - 1 if ranges else 0):
        parts[max(ranges, key=lambda name: spread[name] / parts[name])] *= 2
    cells = np.array(list(product(*map(range, parts.values()))))
    ends = {
        name: _edges(*ranges[name], parts[name])[np.column_stack([cell, cell + 1]).ravel()]
        for name, cell in zip(ranges, cells.T, strict=True)
    }
    return region_lanes(catalogue, axes_of(ends))


def _edges(low: float, high: float, parts: int) -> Numbers:
    """Evenly spaced by `sway`."""
    first, last = sway(np.array([low, high]))
    inner = np.sqrt(np.expm1(np.linspace(first, last, parts + 1)[1:-1]))
    return np.array([low, *inner.clip(low, high), high])
