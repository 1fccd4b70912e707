"""What can be said of a tree's scores without working any out. Each trait allows a shortcut."""

from functools import cache

from ranktune.scoring.combiners import DIS_MAX, SUM, Combiner
from ranktune.scoring.similarity import Similarity
from ranktune.scoring.tree import Branch, Leaf, Node
from ranktune.scoring.values import Value


def is_additive(combiner: Combiner) -> bool:
    return combiner.subadditive and combiner.fold in (SUM.fold, DIS_MAX.fold)


def sums_leaves(node: Branch) -> bool:
    is_sum = node.combiner.subadditive and node.combiner.fold is SUM.fold
    any_will_do = node.needed == 1 and len(node.should) == len(node.children)
    return is_sum and any_will_do and all(isinstance(child, Leaf) for child in node.should)


def summed_leaves(node: Node) -> list[Leaf] | None:
    """Leaves whose sum the score never exceeds, if there are such."""
    if isinstance(node, Leaf):
        return [node]
    parts = [summed_leaves(child) for child in node.must + node.should]
    if not node.combiner.subadditive or None in parts:
        return None
    return [leaf for part in parts for leaf in part or ()]


def level_of(node: Node) -> Value | None:
    """The first parameter of all the leaves, if the whole tree grows in proportion to them."""
    if isinstance(node, Leaf):
        return node.parameters[0] if _levelled(node.similarity) else None
    levels = set(map(level_of, node.must + node.should))
    return levels.pop() if node.combiner.subadditive and len(levels) == 1 else None


@cache
def _levelled(similarity: Similarity) -> bool:
    return similarity.levelled() is not None


def is_bounded(node: Node) -> bool:
    if isinstance(node, Leaf):
        return node.similarity.monotone
    return node.combiner.monotone and all(map(is_bounded, node.must + node.should))
