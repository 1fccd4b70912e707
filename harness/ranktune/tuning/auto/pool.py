"""The candidates that one structure puts into the pool."""

from collections.abc import Mapping
from dataclasses import replace

from ranktune.options import Options
from ranktune.scoring.ranking import Knob
from ranktune.scoring.values import Setting
from ranktune.tuning.auto.procedure import Changes
from ranktune.tuning.auto.structures import JOINED, PER_FIELD, Survey, changes_of
from ranktune.tuning.ranges import Values
from ranktune.tuning.space import Space, build_space, default_space

# Coarser than a plain sweep's: structure gains more than a fine grid does, for the same work.
_COARSE: Mapping[str, tuple[float, ...]] = {
    "k1": (0.4, 0.8, 1.2, 1.6, 2, 3),
    "b": (0.2, 0.4, 0.6, 0.75, 0.9),
    "c": (0.25, 0.5, 1, 2, 4),
    "mu": (30, 100, 300, 1000),
    "lambda": (0.3, 0.5, 0.7, 0.9),
}
_SUPPORT = (0, 0.1, 0.2, 0.4)
"""The weights of evidence that backs the main match up."""
_FIELD_SUPPORT = (0, 0.15, 0.3, 0.6)
_SIGNALS = {
    "phrase.boost": (0, 0.5),
    "popularity.weight": (0, 0.05, 0.2, 0.5),
    "recency.weight": (0, 0.1, 0.5),
}


def space_of(
    structure: Changes,
    knobs: Mapping[str, Knob],
    baseline: Setting,
    survey: Survey,
    options: Options,
) -> Space:
    """`options` are the user's: what they set, freeze and sweep holds in every structure."""
    space = default_space(knobs, baseline, options)
    axes: dict[str, Values] = dict(space.axes)
    own: dict[str, tuple[float, ...]] = {}
    if structure:
        own |= {name: _COARSE[last] for name in axes if (last := name.split(".")[-1]) in _COARSE}
    if ("query_type", JOINED) in structure:
        axes = {name: axis for name, axis in axes.items() if knobs[name].cost != "query"}
        own |= {
            name: _FIELD_SUPPORT if field in survey.fields else _SUPPORT
            for name, field in survey.rescoring.items()
        }
    if survey.today["query_type"]:
        axes = {name: axis for name, axis in axes.items() if not name.startswith("phrase.")}
        own |= {name: axis for name, axis in _SIGNALS.items() if name in knobs}
    axes |= {
        name: axis for name, axis in own.items() if name not in {*options.freeze, *options.set}
    }
    if asked := {name: values for name, values in options.sweep.items() if name in knobs}:
        axes |= build_space(knobs, baseline, replace(options, sweep=asked, freeze=())).axes
    with_today = {
        name: tuple(dict.fromkeys([baseline[name], *axis])) for name, axis in axes.items()
    }
    return replace(space, axes=with_today)


def candidates_of(structure: Changes, space: Space, count: int) -> list[Changes]:
    fixed = {name: value for name, value in structure if name != PER_FIELD}
    return [
        changes_of(fixed | {n: row[n] for n in space.names if row[n] != space.baseline[n]})
        for row in replace(space, sample=count).settings()
    ]


def shares_of(sizes: list[int], budget: int) -> list[int]:
    """Equal shares, except that what a small space cannot use goes to the larger ones."""
    shares = [0] * len(sizes)
    for left, at in enumerate(sorted(range(len(sizes)), key=sizes.__getitem__)):
        shares[at] = min(sizes[at], budget // (len(sizes) - left))
        budget -= shares[at]
    return shares
