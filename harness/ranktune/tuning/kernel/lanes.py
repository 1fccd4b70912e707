"""The settings of some tiles, laid out as the rows of numbers that routines read."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ranktune.scoring.settings import Rows
from ranktune.scoring.values import Value, names_in, resolve
from ranktune.tuning.kernel.native import COPIED, VECTOR
from ranktune.tuning.kernel.program import EVERY_NAME, Catalogue
from ranktune.tuning.kernel.tiling import Axis, Codes, Tiles

OWN, LOW, HIGH = range(3)
"""The variants of `Lanes.values` for bounds: a lane's own end of its range, the low, the high."""


class Lanes(NamedTuple):
    starts: NDArray[np.int64]
    """By scope: where each tile's lanes start, and where the last's end."""
    values: NDArray[np.float32]
    """By variant: all the slots, one after another."""
    slots: NDArray[np.int64]
    """Where each slot starts in `values`."""
    varies: NDArray[np.bool_]
    """By slot."""
    copies: NDArray[np.int32]
    """A parent's lane and its child's, within a tile. Copying COPIED lanes from each in turn widens
    the child's row to the parent's: what one copy writes too much, the next overwrites."""
    links: NDArray[np.int64]
    """By link: where each tile's copies start, and the last's end. None where lanes are alike."""
    width: int
    """The most lanes that a tile has."""
    bounding: bool
    """Even lanes are lower bounds, and odd lanes upper."""


class _Layout(NamedTuple):
    starts: NDArray[np.int64]
    rows: Rows
    """A row that each lane stands for."""
    lanes: NDArray[np.int32]
    """Each row's lane within its tile."""


def exact_lanes(catalogue: Catalogue, tiles: Tiles) -> Lanes:
    """Under the scope of whole settings, a tile's lanes are its rows in order."""
    codes = {name: axis.codes for name, axis in tiles.axes.items()}
    return _lay_out(catalogue, tiles.starts, codes, [tiles.axes])


def bounding_lanes(catalogue: Catalogue, tiles: Tiles) -> Lanes:
    """One tile, whose lanes are the two ends of each of these tiles."""
    own = tiles.corners()
    _, low, high = variants = _with_ends(own)
    ranges = {name: low[name].codes * len(own[name].values) + high[name].codes for name in own}
    return _lay_out(catalogue, np.array([0, 2 * len(tiles)]), ranges, variants)


def region_lanes(catalogue: Catalogue, own: Mapping[str, Axis]) -> Lanes:
    """One vector of lanes, the two ends of each region, laid out alike under every scope."""
    regions = dict.fromkeys(own, np.arange(VECTOR) // 2)
    return _lay_out(catalogue, np.array([0, VECTOR]), regions, _with_ends(own))


def _with_ends(own: Mapping[str, Axis]) -> list[Mapping[str, Axis]]:
    ends = (
        {name: Axis(axis.values, axis.codes[end::2].repeat(2)) for name, axis in own.items()}
        for end in (0, 1)
    )
    return [own, *ends]


def _lay_out(
    catalogue: Catalogue,
    starts: Rows,
    codes: dict[str, Codes],
    variants: Sequence[Mapping[str, Axis]],
) -> Lanes:
    bounding = len(variants) > 1
    moving = frozenset(name for name, axis in variants[OWN].items() if np.ptp(axis.codes))
    tile_of_row = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    whole = _layout(tile_of_row, np.arange(starts[-1]), starts)
    by_names = {moving: whole}
    layouts = [whole]
    for scope in list(catalogue.scopes)[EVERY_NAME + 1 :]:
        names = moving & (scope or frozenset())
        if names not in by_names:
            keys = [codes[name] for name in reversed(codes) if name in names]
            ends = [np.arange(starts[-1]) % 2] if bounding else []
            by_names[names] = _distinct(tile_of_row, keys + ends, len(starts))
        layouts.append(by_names[names])

    columns = [_column(value, layouts[scope], variants) for scope, value in catalogue.slots]
    links = [_link(layouts[child], layouts[parent]) for child, parent in catalogue.links]
    earlier = np.cumsum([0, *(len(copies) for copies, _ in links[:-1])])
    return Lanes(
        starts=np.array([layout.starts for layout in layouts]),
        values=np.hstack(columns),
        slots=np.cumsum([0, *(column.shape[1] for column in columns)]),
        varies=np.array([bool(names_in(value) & moving) for _, value in catalogue.slots]),
        copies=np.concatenate([copies for copies, _ in links]),
        links=np.array([firsts for _, firsts in links]) + earlier[:, None],
        width=int(np.diff(whole.starts).max()),
        bounding=bounding,
    )


def _distinct(tile_of_row: Rows, keys: list[Codes], edges: int) -> _Layout:
    """A lane for each distinct choice of the keys in each tile."""
    joined = tile_of_row
    for key in keys:
        size = int(key.max()) + 1
        if (int(joined.max()) + 1) * size >= 2**62:
            joined = np.unique(joined, return_inverse=True)[1]
        joined = joined * size + key
    place = np.unique(joined, return_inverse=True)[1]
    tile_of_place = np.empty(place.max() + 1, dtype=np.intp)
    tile_of_place[place] = tile_of_row
    return _layout(tile_of_row, place, tile_of_place.searchsorted(np.arange(edges)))


def _layout(tile_of_row: Rows, place: Rows, first_places: Rows) -> _Layout:
    padded = -(-np.diff(first_places) // VECTOR) * VECTOR
    starts = np.concatenate([[0], np.cumsum(padded)])
    lanes = place - first_places[tile_of_row]
    # The padding repeats a row of its own tile, so that every lane is a real setting.
    rows = np.repeat(tile_of_row.searchsorted(np.arange(len(padded))), padded)
    rows[starts[tile_of_row] + lanes] = np.arange(len(place))
    return _Layout(starts, rows, lanes.astype(np.int32))


def _link(child: _Layout, parent: _Layout) -> tuple[NDArray[np.int32], Rows]:
    """Its copies, and where each tile's start."""
    if child is parent:
        return np.empty((0, 2), dtype=np.int32), np.zeros(len(parent.starts), dtype=np.intp)
    picks, lanes = child.lanes[parent.rows], np.arange(len(parent.rows))
    breaks = np.diff(picks, prepend=0) != 1
    breaks[parent.starts[:-1]] = True
    heads = np.flatnonzero((lanes - np.maximum.accumulate(lanes * breaks)) % COPIED == 0)
    firsts = heads.searchsorted(parent.starts)
    within = heads - np.repeat(parent.starts[:-1], np.diff(firsts))
    return np.column_stack([within, picks[heads]]).astype(np.int32), firsts


def _column(
    value: Value, layout: _Layout, variants: Sequence[Mapping[str, Axis]]
) -> NDArray[np.float32]:
    column = np.empty((len(variants), len(layout.rows)), dtype=np.float32)
    for row, axes in zip(column, variants, strict=True):
        used = {name: axes[name].values[axes[name].codes[layout.rows]] for name in names_in(value)}
        row[:] = resolve(value, used)
    return column
