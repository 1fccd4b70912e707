"""Which knobs a sweep varies, and the settings that it tries."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from ranktune.errors import InputError, suggest
from ranktune.options import Options
from ranktune.scoring.ranking import Cost, Knob
from ranktune.scoring.settings import Case, Settings
from ranktune.scoring.values import Scalar, Setting
from ranktune.tuning.ranges import Steps, Values, count_of, is_number, parse_values
from ranktune.tuning.sampling import sample_grid, with_fewer_patterns

GRID_LIMIT = 5_000_000
DEFAULT_SIZE = 20_000
"""A default grid with more settings than this is sampled."""
MOST_CASES = 24
"""Every query is lowered anew for each case, which costs as much as thousands of settings."""
COSTS: tuple[Cost, ...] = get_args(Cost)
"""From the cheapest change to the dearest."""
STRUCTURE_NAMES = ("analyzer", "stopwords", "model", "query_type", "fields", "minimum_should_match")
"""What `--auto` varies besides knobs."""


@dataclass(frozen=True)
class Space:
    axes: Mapping[str, Values]
    baseline: Setting
    sample: int | None = None
    """How many of the grid's settings to try, where that is not all of them."""
    seed: int = 0
    notes: tuple[str, ...] = ()
    case: Case | None = None
    """The baseline's. A sample gives its questions at most `MOST_CASES` sets of answers."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.axes)

    @property
    def size(self) -> int:
        return math.prod(map(count_of, self.axes.values()))

    def settings(self) -> Settings:
        """A column for every knob. In a whole grid, the last name varies fastest."""
        axes = {name: _column(list(values)) for name, values in self.axes.items()}
        shape = [len(axis) for axis in axes.values()]
        kinds = [self.case.kinds(n, axis.tolist()) for n, axis in axes.items()] if self.case else []
        too_many = math.prod(len(set(each)) for each in kinds) > MOST_CASES
        if self.sample is None or (self.sample >= self.size and not too_many):
            count, grids = self.size, np.meshgrid(*axes.values(), indexing="ij")
            swept = {name: grid.ravel() for name, grid in zip(axes, grids, strict=True)}
        else:
            home = [list(axis).index(self.baseline[name]) for name, axis in axes.items()]
            places = sample_grid(shape, home, self.sample, self.seed)
            if too_many:
                places = with_fewer_patterns(places, kinds, MOST_CASES, self.seed)
            count = len(places)
            swept = {name: axes[name][at] for name, at in zip(axes, places.T, strict=True)}
        columns = {
            name: swept[name] if name in swept else _column([value]).repeat(count)
            for name, value in self.baseline.items()
        }
        return Settings(columns, count)


def build_space(knobs: Mapping[str, Knob], baseline: Setting, options: Options) -> Space:
    """Check every name, range and limit, without making the grid."""
    _check_options(knobs, options)
    if not knobs and not options.auto:
        raise InputError("There is nothing to tune: this model has no parameters. Use eval.")
    if not options.sweep:
        space = default_space(knobs, baseline, options)
        if not space.axes and not options.auto:
            raise InputError(
                "There is nothing to tune: every knob is fixed. "
                f"Name one with --sweep NAME=LOW:HIGH:STEP. {suggest('', knobs)}"
            )
        return space
    axes = {
        name: _asked_values(knobs[name], baseline[name], given, options)
        for name, given in options.sweep.items()
    }
    space = Space(axes, baseline, seed=options.seed)
    if space.size > GRID_LIMIT:
        sides = " x ".join(f"{name} {_counted(count_of(axis))}" for name, axis in axes.items())
        raise InputError(
            f"The grid has {_counted(space.size)} settings ({sides}), "
            f"and the limit is {GRID_LIMIT:,}. Use longer steps or fewer knobs."
        )
    return space


def default_space(knobs: Mapping[str, Knob], baseline: Setting, options: Options) -> Space:
    """Each free knob over its usual range, with today's value among the others."""
    axes: dict[str, Values] = {}
    kept: dict[str, list[str]] = {}
    for name, knob in knobs.items():
        if name in options.freeze or name in options.set or knob.business_rule:
            continue
        if not (knob.range and knob.range.sweep):
            continue
        if knob.held:
            why = f"{knob.held.rstrip('.')}; --sweep would try values on the engine"
            kept.setdefault(why, []).append(name)
        elif not is_allowed(knob.cost, options):
            kept.setdefault(f"a change needs --allow {knob.cost}", []).append(name)
        else:
            axes[name] = tuple(sorted({*parse_values(name, knob.range.sweep), baseline[name]}))
    notes = tuple(f"Held fixed: {', '.join(names)} ({why})." for why, names in kept.items())
    return Space(axes, baseline, options.budget or DEFAULT_SIZE, options.seed, notes)


def is_allowed(cost: Cost, options: Options) -> bool:
    """Unless told otherwise, a user's index is never in need of a reindex."""
    dearest = options.allow or ("reopen" if options.index else "reindex")
    return COSTS.index(cost) <= COSTS.index(dearest)


def _check_options(knobs: Mapping[str, Knob], options: Options) -> None:
    frozen = [name for name in options.freeze if not (options.auto and name in STRUCTURE_NAMES)]
    for flag, names in (("--sweep", options.sweep), ("--freeze", frozen)):
        for name in names:
            if name not in knobs:
                raise InputError(f'{flag}: there is no knob "{name}". {suggest(name, knobs)}')
    for name in options.freeze:
        if name in options.sweep:
            raise InputError(f"{name} is in both --sweep and --freeze. Leave it out of one.")
    if options.allow is not None and options.allow not in COSTS:
        raise InputError(f'--allow cannot be "{options.allow}". {suggest(options.allow, COSTS)}')
    if options.budget is not None and not 1 <= options.budget <= GRID_LIMIT:
        raise InputError(f"--budget {options.budget} is out of range. Use 1 to {GRID_LIMIT:,}.")
    if not options.max_slowdown >= 1:
        raise InputError(f"--max-slowdown {options.max_slowdown:g} is too low. Use 1 or more.")
    if options.seed < 0:
        raise InputError(f"--seed {options.seed} is negative. Use 0 or more.")


def _asked_values(knob: Knob, today: Scalar, given: Any, options: Options) -> Values:
    if options.allow and not is_allowed(knob.cost, options):
        raise InputError(
            f"A change of {knob.name} needs --allow {knob.cost}, but --allow is {options.allow}. "
            "Allow more, or leave it out of --sweep."
        )
    values = parse_values(knob.name, given, numeric=knob.range is not None)
    if knob.range:
        for value in _few(values):
            knob.range.check(float(value), knob.name)
            if value == math.inf and "inf" not in knob.range.sweep:
                raise InputError(f"--sweep {knob.name} cannot be infinite. Give it a number.")
    elif not isinstance(today, str) and all(is_number(str(value)) for value in _few(values)):
        return parse_values(knob.name, given)
    return values


def _few(values: Values) -> tuple[Scalar, ...]:
    """Enough of the values to check them all."""
    return values.ends if isinstance(values, Steps) else values


def _column(values: list[Scalar]) -> NDArray[Any]:
    textual = any(isinstance(value, str) for value in values)
    return np.array(values, dtype=object if textual else np.float64)


def _counted(count: int) -> str:
    return f"{count:,}" if count < 10**18 else f"{Decimal(count):.1e}"
