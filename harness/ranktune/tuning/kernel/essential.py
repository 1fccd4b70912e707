"""The leaves that can lift a document to a given score. A document with none of them is not read.

This is Turtle and Flood's MaxScore, for any tree and for a range of settings.
"""

import math
from collections.abc import Callable

from ranktune.scoring.combiners import DIS_MAX, SUM
from ranktune.scoring.tree import Leaf, Node
from ranktune.scoring.values import Value

_MARGIN = 1 + 2.0**-12
"""Covers the rounding that `_ceiling` leaves out."""


def spare_leaves(
    root: Node,
    ceilings: dict[Leaf, float],
    floor: float,
    greatest: Callable[[Value], float],
) -> set[Leaf]:
    """Leaves that, even all together, stay below `floor`. Those first in `ceilings` go first."""
    spare: dict[Leaf, float] = {}
    for leaf, ceiling in ceilings.items():
        highest = _ceiling(root, spare | {leaf: ceiling}, greatest)
        if highest is None or highest * _MARGIN < floor:
            spare[leaf] = ceiling
    return set(spare)


def _ceiling(
    node: Node, present: dict[Leaf, float], greatest: Callable[[Value], float]
) -> float | None:
    """The most that a document with only these leaves can score; None if it cannot match."""
    if isinstance(node, Leaf):
        return present.get(node)
    must, should, filters = (
        [top for child in children if (top := _ceiling(child, present, greatest)) is not None]
        for children in (node.must, node.should, node.filter)
    )
    if len(must + filters) < len(node.must + node.filter) or len(should) < node.needed:
        return None
    combiner, parameter = node.combiner, greatest(node.parameter)
    # Under other combiners, a child that fails to match can raise the score.
    if math.inf in must or (should and combiner.fold not in (SUM.fold, DIS_MAX.fold)):
        return math.inf
    main, rest, arity = combiner.start, 0.0, len(node.must + node.should)
    for top in must + should:
        main, rest = combiner.fold(main, rest, top, parameter)
    top = float(combiner.finish(main, rest, arity - len(must + should), arity, parameter))
    return math.inf if math.isnan(top) else top
