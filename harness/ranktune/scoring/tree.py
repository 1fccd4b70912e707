"""The scoring tree as the engine runs it: rewritten, with every boost pushed into the leaves."""

from collections.abc import Iterator
from dataclasses import dataclass

from ranktune.index.keys import Key
from ranktune.scoring.combiners import Combiner
from ranktune.scoring.similarity import Similarity
from ranktune.scoring.values import Value


@dataclass(frozen=True, slots=True)
class Leaf:
    key: Key
    similarity: Similarity
    parameters: tuple[Value, ...] = ()
    boost: Value = 1.0


@dataclass(frozen=True, slots=True)
class Branch:
    """Matches where all of `must` and `filter`, none of `must_not` and enough of `should` do.

    The matching children of `must`, then of `should`, are folded. With no `must` or `filter`, at
    least one `should` has to match, so a branch with no children matches nothing.
    """

    combiner: Combiner
    should: tuple["Node", ...] = ()
    must: tuple["Node", ...] = ()
    filter: tuple["Node", ...] = ()
    must_not: tuple["Node", ...] = ()
    minimum_should_match: int = 0
    parameter: Value = 0.0
    exact_when: Value = 0.0
    """The result rounds to float32 unless this is 1.

    A constant 1 keeps a function's double. A boost here stands for a sum that the engine flattens
    into its parent at a boost of 1, which spares the sweep a case for each such boost.
    """

    @property
    def needed(self) -> int:
        """How many of `should` have to match."""
        return max(self.minimum_should_match, 0 if self.must or self.filter else 1)

    @property
    def children(self) -> tuple["Node", ...]:
        return self.must + self.should + self.filter + self.must_not


Node = Leaf | Branch


@dataclass(frozen=True, slots=True)
class SortKey:
    key: Key | None
    """Documents go by this key's `freq`; None stands for the score."""
    descending: bool
    missing_first: bool = False


BY_SCORE = SortKey(None, descending=True)


@dataclass(frozen=True, slots=True)
class Rescore:
    window: int
    """This many of each shard's best hits take the score of `inside`, and the rest of `outside`.

    A shard collects only as many as the window or the page holds, and sorts them by the new scores.
    Both trees hold the first query, and match as it does.
    """
    inside: Node
    outside: Node


@dataclass(frozen=True, slots=True)
class Plan:
    """One query, ready to score, with whatever reorders its hits. Ties fall by ordinal."""

    root: Node
    min_score: Value | None = None
    sort: tuple[SortKey, ...] = (BY_SCORE,)
    collapse: Key | None = None
    """Of the hits with equal `freq` under this key, or with none, only the first stays."""
    rescore: Rescore | None = None

    @property
    def trees(self) -> tuple[Node, ...]:
        rescore = self.rescore
        return (self.root, rescore.inside, rescore.outside) if rescore else (self.root,)

    @property
    def reorders(self) -> bool:
        """Whether one hit's place can depend on more than how it compares with each other."""
        return not (self.min_score is None and self.collapse is None and self.rescore is None)

    def keys(self) -> Iterator[Key]:
        for tree in self.trees:
            yield from (leaf.key for leaf in leaves(tree))
        yield from (order.key for order in self.sort if order.key is not None)
        if self.collapse is not None:
            yield self.collapse


def leaves(node: Node) -> Iterator[Leaf]:
    if isinstance(node, Leaf):
        yield node
    else:
        for child in node.children:
            yield from leaves(child)
