"""A sweep of any size, reduced to a heat map and a curve for each other parameter."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ranktune.scoring.settings import Settings
from ranktune.scoring.values import Setting

_MOST_STEPS = 60


class _Axis(NamedTuple):
    about: dict[str, Any]
    steps: int
    places: NDArray[np.intp]
    """Each trial's step, or -1 where it has no such parameter."""


def landscape(
    trials: Settings,
    means: NDArray[np.float64],
    plausible: NDArray[np.bool_],
    swept: Sequence[str],
    baseline: Setting,
    best: Setting,
) -> dict[str, Any]:
    """Each cell and point holds the best mean over the parameters that it does not show."""
    axes = {
        name: axis
        for name in swept
        if name in trials.columns
        and (axis := _axis(name, trials.columns[name], baseline, best)).steps > 1
    }
    varied, heat_map = len(axes), None
    pairs = [(name, name[:-2] + "b") for name in axes if name.rpartition(".")[2] == "k1"]
    if pair := next((pair for pair in pairs if pair[1] in axes), None):
        x, y = (axes.pop(name) for name in pair)
        cells = np.where((x.places >= 0) & (y.places >= 0), y.places * x.steps + x.places, -1)
        heat_map = {"x": x.about, "y": y.about, **_best(cells, x.steps * y.steps, means, plausible)}
    curves = [
        {"x": axis.about, **_best(axis.places, axis.steps, means, plausible)}
        for axis in axes.values()
    ]
    return {"varied": varied, "heat_map": heat_map, "curves": curves}


def _axis(name: str, column: NDArray[Any], baseline: Setting, best: Setting) -> _Axis:
    about: dict[str, Any] = {"name": name, "baseline": baseline.get(name), "best": best.get(name)}
    if column.dtype == object or np.isinf(column).any():
        cells = column.tolist()
        present = dict.fromkeys(cell for cell in cells if cell == cell and cell not in (None, ""))
        steps = {value: step for step, value in enumerate(list(present)[:_MOST_STEPS])}
        about |= {key: steps.get(about[key]) for key in ("baseline", "best")}
        labels = [f"{value:g}" if isinstance(value, float) else str(value) for value in steps]
        about |= {"values": list(steps.values()), "labels": labels}
        return _Axis(about, len(steps), np.array([steps.get(cell, -1) for cell in cells]))
    known = ~np.isnan(column)
    values = np.unique(column[known])
    if len(values) > _MOST_STEPS:
        values = values[np.linspace(0, len(values) - 1, _MOST_STEPS).round().astype(int)]
    nearest = ((values[1:] + values[:-1]) / 2).searchsorted(column)
    return _Axis(about | {"values": values.tolist()}, len(values), np.where(known, nearest, -1))


def _best(
    cells: NDArray[np.intp], count: int, means: NDArray[np.float64], plausible: NDArray[np.bool_]
) -> dict[str, Any]:
    # One more cell than asked for takes the trials that are at -1.
    scores, near = np.full(count + 1, -np.inf), np.zeros(count + 1, dtype=bool)
    np.maximum.at(scores, cells, np.nan_to_num(means, nan=-np.inf))
    near[cells[plausible]] = True
    return {
        "scores": [round(score, 5) if score >= 0 else None for score in scores[:-1].tolist()],
        "plausible": near[:-1].tolist(),
    }
