"""The parameters that the lab lets a person move, and how far."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ranktune.scoring.ranking import Knob
from ranktune.scoring.values import Setting
from ranktune.tuning.ranges import parse_values

_FEWEST_STEPS = 25
_WITH_NO_SWEEP = (0.0, 5.0)


class Slider(NamedTuple):
    name: str
    low: float
    high: float
    step: float
    baseline: float


def sliders_for(knobs: Mapping[str, Knob], baseline: Setting) -> list[Slider]:
    """Each spans its default sweep, and today's value."""
    sliders = []
    for name, knob in knobs.items():
        today = baseline[name]
        if knob.range is None or knob.held or isinstance(today, str) or not math.isfinite(today):
            continue
        swept = parse_values(name, knob.range.sweep) if knob.range.sweep else _WITH_NO_SWEEP
        ends = [value for value in map(float, swept) if math.isfinite(value)]
        low = max(min(*ends, today), knob.range.low)
        high = min(max(*ends, 2 * today), knob.range.high)
        if low < high:
            step = 10.0 ** math.floor(math.log10((high - low) / _FEWEST_STEPS))
            # A slider stops at whole steps from its low end, and has to pass through 1.
            low = min(round(math.ceil(round(low / step, 6)) * step, 10), today)
            sliders.append(Slider(name, low, high, step, today))
    return sliders


def landmarks(sliders: Sequence[Slider], baseline: Setting) -> list[Setting]:
    """A setting for each shape that queries are likely to take, the likeliest first.

    A boost of exactly 1, or a tie breaker of 0 or 1, changes the shape of a query's tree.
    """
    between = {each.name: each.low + (each.high - each.low) / math.pi for each in sliders}
    moved = {**baseline, **between}
    return [
        baseline,
        moved,
        *({**baseline, each.name: between[each.name]} for each in sliders),
        *({**moved, each.name: each.baseline} for each in sliders),
        *({**start, each.name: each.high} for start in (baseline, moved) for each in sliders),
    ]
