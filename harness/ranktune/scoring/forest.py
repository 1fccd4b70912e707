"""Many queries scored for one setting at a time, quickly enough to follow a slider.

What matches never depends on the numbers, so it is settled once. Each score then has a slot in
one table, and like nodes of all the queries are worked out together. The sweep kernel is built
for the opposite case, one query under many settings.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ranktune.index.postings import Ordinals
from ranktune.scoring.combiners import Combiner
from ranktune.scoring.evidence import Evidence
from ranktune.scoring.ordering import arrange
from ranktune.scoring.parts import branch_matches
from ranktune.scoring.reference import Scored
from ranktune.scoring.similarity import Similarity
from ranktune.scoring.tree import BY_SCORE, Branch, Leaf, Node, Plan
from ranktune.scoring.values import Setting, Value, names_in, resolve

Slots = NDArray[np.intp]
Table = NDArray[np.float64]
Step = Callable[[Table, Setting], None]


class _Laid(NamedTuple):
    docs: Ordinals
    slots: Slots
    height: int
    rounded: bool
    """Its scores are float32 under every setting."""


class _Rows(NamedTuple):
    """A branch's documents that need a fold, with their matching children's slots in order."""

    out: Slots
    counts: Slots
    operands: Slots
    missing: Table
    arity: Table


class Forest:
    """For the settings of one case."""

    def __init__(self, plans: Sequence[Plan], evidence: Evidence, setting: Setting) -> None:
        self._plans, self._evidence, self._setting, self._size = plans, evidence, setting, 0
        self._leaves: dict[Leaf, _Laid] = {}
        self._kinds: defaultdict[Any, list[tuple[Slots, Table]]] = defaultdict(list)
        self._rows: defaultdict[Any, list[_Rows]] = defaultdict(list)
        self._trees = [[self._lay(tree, root=True) for tree in plan.trees] for plan in plans]
        self._steps = [_leaf_step(kinds, *alike) for alike, kinds in self._kinds.items()]
        for alike in sorted(self._rows, key=lambda alike: alike[0]):
            self._steps.append(_branch_step(self._rows[alike], *alike[1:]))
        self._table = np.empty(self._size)
        self._latest = [np.empty(0, dtype=np.intp)] * len(plans)
        del self._leaves, self._kinds, self._rows

    def pages(self, setting: Setting, depth: int) -> list[Scored]:
        """Each query's first hits, exactly as the reference scorer gives them."""
        with np.errstate(all="ignore"):
            for step in self._steps:
                step(self._table, setting)
        rounded = self._table.astype(np.float32)
        return [self._page(query, rounded, setting, depth) for query in range(len(self._plans))]

    def _page(self, query: int, table: NDArray[np.float32], setting: Setting, depth: int) -> Scored:
        plan, trees, latest = self._plans[query], self._trees[query], self._latest[query]
        if plan.reorders or plan.sort != (BY_SCORE,):
            scored = [Scored(tree.docs, self._table.take(tree.slots)) for tree in trees]
            return arrange(plan, self._evidence, setting, scored, depth)
        # No hit scores less than the worst of the last page does now, which leaves few to sort.
        scores = table.take(trees[0].slots)
        floor = min(scores.take(latest).tolist()) if len(latest) >= depth > 0 else -np.inf
        kept = (scores >= floor).nonzero()[0]
        self._latest[query] = top = kept.take((-scores.take(kept)).argsort(kind="stable")[:depth])
        return Scored(trees[0].docs.take(top), scores.take(top).astype(np.float64))

    def _reserve(self, count: int) -> Slots:
        self._size += count
        return np.arange(self._size - count, self._size)

    def _lay(self, node: Node, root: bool = False) -> _Laid:
        if isinstance(node, Branch):
            return self._lay_branch(node, root)
        if node not in self._leaves:
            self._leaves[node] = self._lay_leaf(node)
        return self._leaves[node]

    def _lay_leaf(self, leaf: Leaf) -> _Laid:
        postings, rounded = self._evidence[leaf.key], True
        slots = np.empty(len(postings), dtype=np.intp)
        edges = postings.docs.searchsorted(self._evidence.source.shard_starts).tolist()
        for shard, (start, stop) in enumerate(zip(edges, edges[1:], strict=False)):
            if start < stop:
                prepared = leaf.similarity.prepare(postings.of_shard(shard))
                inputs = np.empty((2 + len(prepared), len(postings.freq)))
                inputs[:2], inputs[2:].T[:] = (postings.freq, postings.length), prepared
                out = self._reserve(len(postings.freq))
                slots[start:stop] = out[postings.kinds[start:stop]]
                alike = leaf.similarity, leaf.parameters, leaf.boost
                self._kinds[alike].append((out, inputs))
                with np.errstate(all="ignore"):
                    rounded = _formula(*alike, inputs[:, :1], self._setting).dtype == np.float32
        return _Laid(postings.docs, slots, 0, rounded)

    def _lay_branch(self, branch: Branch, root: bool) -> _Laid:
        children = [self._lay(child) for child in branch.children]
        everyone = np.concatenate([np.empty(0, np.int32), *(child.docs for child in children)])
        docs, places = np.unique(everyone, return_inverse=True)
        operands = np.full((len(children), len(docs)), -1)
        for row, child in zip(operands, children, strict=True):
            row[places[: len(child.docs)]], places = child.slots, places[len(child.docs) :]
        arity, matches = (
            len(branch.must) + len(branch.should),
            branch_matches(branch, operands >= 0),
        )
        operands = operands[:arity, matches]
        counts, slots = (operands >= 0).sum(axis=0), operands.max(axis=0, initial=-1)

        # Most documents match one child only, and can then share that child's slot.
        passes = branch.combiner.subadditive and (root or all(c.rounded for c in children[:arity]))
        folded = (counts != 1) | (not passes)
        slots[folded] = out = self._reserve(int(folded.sum()))
        by_document, counts = operands[:, folded].T, counts[folded]
        arities = np.full(len(out), float(arity))
        height = 1 + max((child.height for child in children), default=0)
        self._rows[height, branch.combiner, branch.parameter, branch.exact_when].append(
            _Rows(out, counts, by_document[by_document >= 0], arities - counts, arities)
        )
        rounded = not names_in(branch.exact_when) and resolve(branch.exact_when, {}) != 1
        return _Laid(docs[matches], slots, height, rounded)


def _formula(
    similarity: Similarity, values: tuple[Value, ...], boost: Value, inputs: Table, setting: Setting
) -> Any:
    parameters = tuple(resolve(value, setting) for value in values)
    freq, length, *prepared = inputs
    return similarity.score(tuple(prepared), parameters, resolve(boost, setting), freq, length)


def _leaf_step(
    kinds: Sequence[tuple[Slots, Table]],
    similarity: Similarity,
    values: tuple[Value, ...],
    boost: Value,
) -> Step:
    out, inputs = (np.hstack(column) for column in zip(*kinds, strict=True))

    def step(table: Table, setting: Setting) -> None:
        table[out] = _formula(similarity, values, boost, inputs, setting)

    return step


def _branch_step(
    rows: Sequence[_Rows], combiner: Combiner, parameter: Value, exact_when: Value
) -> Step:
    """Documents with the most matching children come first, so each fold covers a prefix."""
    joined = _Rows(*map(np.concatenate, zip(*rows, strict=True)))
    order = np.argsort(-joined.counts, kind="stable")
    counts, starts = joined.counts[order], (np.cumsum(joined.counts) - joined.counts)[order]
    nth = [joined.operands[starts[counts > n] + n] for n in range(counts.max(initial=0))]
    out, missing, arity = joined.out[order], joined.missing[order], joined.arity[order]

    def step(table: Table, setting: Setting) -> None:
        value = np.float64(resolve(parameter, setting))
        main, rest = np.full(len(out), combiner.start), np.zeros(len(out))
        for slots in nth:
            some = slice(len(slots))
            # A fold may hand back its own `main` as the rest, so that is stored first.
            folded, rest[some] = combiner.fold(main[some], rest[some], table.take(slots), value)
            main[some] = folded
        scores = combiner.finish(main, rest, missing, arity, value)
        table[out] = scores if resolve(exact_when, setting) == 1 else scores.astype(np.float32)

    return step
