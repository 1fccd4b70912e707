"""Counting the documents above a judged one, and turning that count into the measure."""

from typing import Any

import numpy as np

from ranktune.tuning.kernel.contest import Rules
from ranktune.tuning.kernel.native import address_of, inner, singles


@inner
def row_address(table: Any, row: int) -> int:
    return int(address_of(table) + 4 * row * table.shape[1])


@inner
def count_above(
    counts: int, theirs: int, mine: int, lanes: int, wins_ties: bool, amount: Any
) -> None:
    """Add `amount` in each lane where their score puts them above. All rows are float32."""
    total, other, own, none = singles(counts), singles(theirs), singles(mine), np.float32(0)
    if wins_ties:
        for i in range(lanes):
            total[i] += amount if other[i] >= own[i] else none
    else:
        for i in range(lanes):
            total[i] += amount if other[i] > own[i] else none


@inner
def worth(rules: Rules, rank: Any, marks: Any) -> Any:
    """What a unit of gain adds at this rank, below documents with these marks."""
    discount = rules.discount[min(np.uint32(rank), np.uint32(len(rules.discount) - 1))]
    if not rules.marked:
        return discount
    if rules.cascade:
        return discount * np.exp(-np.float64(marks))
    return discount * rules.damping[min(np.uint32(marks), np.uint32(len(rules.damping) - 1))]
