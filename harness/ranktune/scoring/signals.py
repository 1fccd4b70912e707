"""Columns worked out from a stored number: `field_value_factor`, decay and `rank_feature`."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ranktune.index.keys import Derived, Everything, Key, Numbers
from ranktune.index.postings import Ordinals, Postings

Values = NDArray[np.float64]

MODIFIERS: Mapping[str, Callable[[Values], Values]] = {
    "none": lambda x: x,
    "log": np.log10,
    "log1p": lambda x: np.log10(x + 1),
    "log2p": lambda x: np.log10(x + 2),
    "ln": np.log,
    "ln1p": np.log1p,
    "ln2p": lambda x: np.log1p(x + 1),
    "square": np.square,
    "sqrt": np.sqrt,
    "reciprocal": lambda x: 1 / x,
}
DECAYS = ("gauss", "exp", "linear")
FEATURE_FUNCTIONS = ("saturation", "log", "sigmoid", "linear")
_DROPPED_BITS = 15
"""A rank feature keeps only the high bits of its float32."""


@dataclass(frozen=True)
class FieldValue(Derived):
    field: str
    factor: float
    modifier: str
    missing: float | None

    def __str__(self) -> str:
        value = self.field if self.factor == 1 else f"{self.factor:g} * {self.field}"
        return value if self.modifier == "none" else f"{self.modifier}({value})"

    def inputs(self) -> Sequence[Key]:
        return [Numbers(self.field), Everything()]

    def derive(self, inputs: Sequence[Postings], shard_starts: Ordinals) -> Postings:
        values = _for_all(inputs, math.nan if self.missing is None else self.missing)
        with np.errstate(all="ignore"):
            values = MODIFIERS[self.modifier](values * self.factor)
        # The engine fails a search that reaches one of the others, so no ranking holds them.
        usable = np.isfinite(values) & (values >= 0)
        return Postings.of(inputs[1].docs[usable], values[usable])


@dataclass(frozen=True)
class Decay(Derived):
    field: str
    shape: str
    origin: float
    scale: float
    offset: float
    decay: float

    def __str__(self) -> str:
        return f"{self.shape} decay of {self.field}"

    def inputs(self) -> Sequence[Key]:
        return [Numbers(self.field), Everything()]

    def derive(self, inputs: Sequence[Postings], shard_starts: Ordinals) -> Postings:
        distance = np.maximum(0, abs(_for_all(inputs, self.origin) - self.origin) - self.offset)
        if self.shape == "gauss":
            values = np.exp(0.5 * distance**2 / (0.5 * self.scale**2 / math.log(self.decay)))
        elif self.shape == "exp":
            values = np.exp(math.log(self.decay) / self.scale * distance)
        else:
            reach = self.scale / (1 - self.decay)
            values = np.maximum(0, (reach - distance) / reach)
        return Postings.of(inputs[1].docs, values)


@dataclass(frozen=True)
class Feature(Derived):
    """A `rank_feature` score at a boost of 1, before its last rounding."""

    field: str
    function: str
    parameter: float | None = None
    """The pivot or, for `log`, the scaling factor. None is each shard's default pivot."""
    exponent: float = 1.0

    def __str__(self) -> str:
        return f"{self.function} of {self.field}"

    def inputs(self) -> Sequence[Key]:
        return [Numbers(self.field)]

    def derive(self, inputs: Sequence[Postings], shard_starts: Ordinals) -> Postings:
        docs, stored = inputs[0].docs, inputs[0].freq[inputs[0].kinds].astype(np.float32)
        values = stored.astype(np.float64)
        if self.parameter is None:
            parameter = _default_pivots(stored, docs.searchsorted(shard_starts))
        else:
            parameter = np.full(len(docs), self.parameter, dtype=np.float32)
        if self.function == "saturation":
            values[:] = 1 - parameter / (stored + parameter)
        elif self.function == "log":
            values = np.log((parameter + stored).astype(np.float64))
        elif self.function == "sigmoid":
            raised = parameter.astype(np.float64) ** self.exponent
            values = 1 - raised / (values**self.exponent + raised)
        return Postings.of(docs, values)


def _default_pivots(stored: NDArray[np.float32], edges: NDArray[np.intp]) -> NDArray[np.float32]:
    """Roughly the geometric mean: the mean of the stored bits, shard by shard."""
    bits = stored.view(np.int32) >> _DROPPED_BITS
    for start, stop in zip(edges, edges[1:], strict=False):
        if start < stop:
            bits[start:stop] = int(np.float32(bits[start:stop].mean(dtype=np.float64)))
    return (bits << _DROPPED_BITS).view(np.float32)


def _for_all(inputs: Sequence[Postings], missing: float) -> Values:
    numbers, everything = inputs
    values = np.full(len(everything), missing)
    values[everything.docs.searchsorted(numbers.docs)] = numbers.freq[numbers.kinds]
    return values
