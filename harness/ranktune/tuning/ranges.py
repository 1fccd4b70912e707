"""The values that `--sweep` gives one knob: `LOW:HIGH:STEP`, or a list."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from ranktune.errors import InputError
from ranktune.scoring.values import Scalar

# The digits are bounded so that exact arithmetic on them stays cheap.
_NUMBER = re.compile(r"[+-]?(\d{1,40}(\.\d{0,40})?|\.\d{1,40})(e[+-]?\d{1,3})?", re.I | re.A)
_LARGEST = float(np.finfo(np.float32).max)


@dataclass(frozen=True)
class Steps:
    """Evenly spaced numbers, each the double nearest to its decimal. Counted without being made."""

    low: Fraction
    step: Fraction
    count: int

    @property
    def ends(self) -> tuple[float, float]:
        return float(self.low), float(self.low + (self.count - 1) * self.step)

    def __iter__(self) -> Iterator[float]:
        scale = math.lcm(self.low.denominator, self.step.denominator)
        low, step = int(self.low * scale), int(self.step * scale)
        return ((low + index * step) / scale for index in range(self.count))


Values = Steps | tuple[Scalar, ...]


def count_of(values: Values) -> int:
    """Unlike `len`, this has no upper limit."""
    return values.count if isinstance(values, Steps) else len(values)


def parse_values(name: str, given: Any, numeric: bool = True) -> Values:
    """From the text of `--sweep`, or from a list. Only a knob that is not `numeric` takes text."""
    if isinstance(given, range) and given and given.step > 0:
        given = f"{given.start}:{given.stop - 1}:{given.step}"
    if isinstance(given, str) and ":" in given and (numeric or is_number(given.split(":")[0])):
        return _steps(name, given)
    if isinstance(given, str):
        given = given.split(",")
    items = [str(item).strip() for item in (given if isinstance(given, Iterable) else [given])]
    if not (items := [item for item in items if item]):
        raise InputError(f"--sweep {name} has no values. Write LOW:HIGH:STEP or A,B,C.")
    if not numeric:
        return tuple(dict.fromkeys(items))
    numbers = (math.inf if item == "inf" else float(_number(name, item)) for item in items)
    return tuple(dict.fromkeys(numbers))


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text.strip()))


def _steps(name: str, text: str) -> Steps:
    place = f"--sweep {name}={_shortened(text)}"
    if "," in text:
        raise InputError(
            f"{place} holds both a colon and a comma. "
            "Write LOW:HIGH:STEP with decimal points, as in 0.5:2:0.1, or a list such as 0.5,1,2."
        )
    if len(parts := text.split(":")) != 3:
        raise InputError(f"{place} is not LOW:HIGH:STEP. Write it as in 0:1:0.1.")
    low, high, step = (_number(name, part.strip()) for part in parts)
    if step <= 0:
        raise InputError(f"{place}: the step must be more than 0.")
    if high < low:
        raise InputError(f"{place} ends before it starts. The order is LOW:HIGH:STEP.")
    if low < high < low + step:
        raise InputError(f"{place}: the step is longer than the range. The order is LOW:HIGH:STEP.")
    return Steps(low, step, (high - low) // step + 1)


def _number(name: str, text: str) -> Fraction:
    if not is_number(text):
        raise InputError(
            f'--sweep {name}: "{_shortened(text)}" is not a number. '
            "Write LOW:HIGH:STEP, as in 0:1:0.1, or a list such as 0.5,1,2."
        )
    if abs(number := Fraction(text)) > _LARGEST:
        raise InputError(f"--sweep {name}: {text} is more than the engine can hold.")
    return number


def _shortened(text: str) -> str:
    return text if len(text) <= 60 else text[:57] + "..."
