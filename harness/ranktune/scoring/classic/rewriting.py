"""Rankings that stand in front of another, and change what it is asked or what it reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ranktune.collection.types import Query
from ranktune.index.embedded import Computed, EmbeddedIndex
from ranktune.index.keys import Key
from ranktune.index.postings import Postings
from ranktune.index.source import Source
from ranktune.scoring.classic.base import PlainRanking
from ranktune.scoring.classic.similarities import ClassicBM25
from ranktune.scoring.explanation import label
from ranktune.scoring.ranking import Knob, Ranking
from ranktune.scoring.settings import Case
from ranktune.scoring.tree import Leaf, Node, Plan


@dataclass(frozen=True)
class Rewriting(PlainRanking):
    inner: Ranking

    @property
    def knobs(self) -> Mapping[str, Knob]:
        return self.inner.knobs


@dataclass(frozen=True)
class Unrounded(Computed):
    """Another key's postings, with exact lengths."""

    key: Key

    def compute(self, index: EmbeddedIndex) -> Postings:
        return index.answer(self.key, exact_lengths=True)

    def __str__(self) -> str:
        return label(self.key)


@dataclass(frozen=True)
class ExactLengths(Rewriting):
    def plans(self, queries: Sequence[Query], source: Source, case: Case) -> list[Plan]:
        plans = self.inner.plans(queries, self.embedded(source), case)
        return list(map(_with_exact_lengths, plans))


def _with_exact_lengths(plan: Plan) -> Plan:
    rescore = plan.rescore and replace(
        plan.rescore,
        inside=_unrounded(plan.rescore.inside),
        outside=_unrounded(plan.rescore.outside),
    )
    return replace(plan, root=_unrounded(plan.root), rescore=rescore)


def _unrounded(node: Node) -> Node:
    if isinstance(node, Leaf):
        reads_lengths = isinstance(node.similarity, ClassicBM25)
        return replace(node, key=Unrounded(node.key)) if reads_lengths else node
    should, must = (tuple(map(_unrounded, nodes)) for nodes in (node.should, node.must))
    return replace(node, should=should, must=must)
