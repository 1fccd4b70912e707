"""The engine keeps a field's length in one byte: exact up to 40, rounded down above."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

_PLAIN = 24
"""The bytes below this stand for themselves. The rest are floats with a three-bit mantissa."""


def _length_of(byte: int) -> int:
    exponent, mantissa = divmod(byte - _PLAIN, 8)
    return byte if exponent < 1 else _PLAIN + ((8 + mantissa) << (exponent - 1))


_LENGTHS = np.array([_length_of(byte) for byte in range(256)], dtype=np.int64)


def encode_length(length: ArrayLike) -> NDArray[np.int64]:
    return np.asarray(np.searchsorted(_LENGTHS, np.asarray(length), side="right") - 1)


def decode_length(byte: ArrayLike) -> NDArray[np.int64]:
    return np.asarray(_LENGTHS[np.asarray(byte, dtype=np.intp)])


def stored_length(length: ArrayLike) -> NDArray[np.int64]:
    """The length that the engine scores with."""
    return decode_length(encode_length(length))
