"""Numbers in a scoring tree that stand for a whole column of settings."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

Scalar = float | str
Setting = Mapping[str, Scalar]
"""One value for each parameter."""
Columns = Mapping[str, Any]
"""A `Setting`, or an array of values for each parameter."""


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str


@dataclass(frozen=True, slots=True)
class Product:
    """Nested boosts: one float32 multiplication."""

    left: "Value"
    right: "Value"


@dataclass(frozen=True, slots=True)
class Total:
    """The boosts of merged duplicate clauses: added in double, rounded once."""

    terms: tuple["Value", ...]


Value = float | Parameter | Product | Total


def times(left: Value, right: Value) -> Value:
    if left == 1:
        return right
    if right == 1:
        return left
    product = Product(left, right)
    return product if names_in(product) else float(resolve(product, {}))


def resolve(value: Value, columns: Columns) -> Any:
    """The float32 that the engine would hold: a scalar for a setting, an array for columns."""
    match value:
        case Parameter(name):
            return np.float32(columns[name])
        case Product(left, right):
            return resolve(left, columns) * resolve(right, columns)
        case Total(terms):
            return np.float32(sum(np.float64(resolve(term, columns)) for term in terms))
        case _:
            return np.float32(value)


def names_in(value: Value) -> frozenset[str]:
    match value:
        case Parameter(name):
            return frozenset([name])
        case Product(left, right):
            return names_in(left) | names_in(right)
        case Total(terms):
            return frozenset().union(*map(names_in, terms))
        case _:
            return frozenset()
