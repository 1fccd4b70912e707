"""A plan flattened into tables that compiled code can walk."""

from itertools import pairwise
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ranktune.index.postings import Ordinals, Postings
from ranktune.scoring.evidence import Evidence
from ranktune.scoring.similarity import Similarity
from ranktune.scoring.tree import Branch, Leaf, Node, Plan
from ranktune.scoring.values import Value, names_in
from ranktune.tuning.kernel.routines import branch_routine, leaf_routine
from ranktune.tuning.kernel.traits import (
    is_additive,
    is_bounded,
    level_of,
    summed_leaves,
    sums_leaves,
)

Names = frozenset[str]
Item = TypeVar("Item")
EVERY_NAME = 0
"""The scope of whole settings."""
PREPARED = 4
"""A leaf's prepared numbers. For bounds, its rounding error follows them."""


class PostingsRow(NamedTuple):
    """Postings by address."""

    size: int
    docs: int
    kinds: int
    wide_kinds: int
    kind_count: int
    freq: int
    length: int


class Row(NamedTuple):
    """One node. A leaf has postings; a branch has edges."""

    routine: int
    scope: int
    first: int
    """The slot of a leaf's first parameter, or of a branch's parameter."""
    second: int
    """The slot of a leaf's second parameter, or of a branch's `exact_when`."""
    third: int = 0
    boost: int = 0
    is_leaf: int = 0
    orderly: int = 0
    parameters: int = 0
    size: int = 0
    docs: int = 0
    kinds: int = 0
    wide_kinds: int = 0
    kind_count: int = 0
    freq: int = 0
    length: int = 0
    edges: int = 0
    must: int = 0
    should: int = 0
    filter: int = 0
    must_not: int = 0
    needed: int = 0
    additive: int = 0
    """A child that fails to match never raises the score."""
    sums_leaves: int = 0
    """It adds up leaves, of which any one will do."""


ROW = np.dtype([(name, np.int64) for name in Row._fields])


class Tables(NamedTuple):
    nodes: NDArray[Any]
    """A `Row` each, children before their parent."""
    edges: NDArray[np.int64]
    """A child's node, and the link from its scope to its parent's."""
    roots: NDArray[np.int64]
    """The same for each of the plan's trees, linked to whole settings."""
    prepared: NDArray[np.float64]
    """By node and shard."""
    bounding: NDArray[np.float64]
    """The same for bounds, with the rounding error, once a `Box` has filled it in."""
    shard_starts: NDArray[np.int32]
    screened: NDArray[np.int64]
    """The first tree's nodes, less the leaves that only `sums_leaves` branches read."""
    uses: NDArray[np.int64]
    """By node: the first tree scores at most the sum of its leaves, each this many times.

    All 0 where that does not hold.
    """


class Program(NamedTuple):
    plan: Plan
    tables: Tables
    leaves: list[tuple[int, Leaf]]
    bounded: bool
    """Whether the first tree's scores have bounds."""
    min_score_slot: int
    level_slot: int
    """Unless -1, bounds are on scores times (1 + this value), which changes no order.

    Plain BM25 falls steeply with k1 for every document alike, and that would loosen its bounds.
    """


class Numbering(dict[Item, int], Generic[Item]):
    def __missing__(self, item: Item) -> int:
        return self.setdefault(item, len(self))


class Catalogue:
    """What the programs of all queries share, so that settings are laid out once for them all.

    A scope is the set of parameters on which a node depends: the node is worked out once for each
    distinct choice of those, however many settings share it. A slot is a value laid out over a
    scope's lanes, and a link leads from a parent's lanes to its child's.
    """

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.scopes: Numbering[Names | None] = Numbering({None: EVERY_NAME})
        self.slots: Numbering[tuple[int, Value]] = Numbering()
        self.links: Numbering[tuple[int, int]] = Numbering()
        self._leaves: dict[Leaf, tuple[Row, Names, list[tuple[float, ...]]]] = {}

    def leaf(self, leaf: Leaf) -> tuple[Row, Names, list[tuple[float, ...]]]:
        """Its row, the parameters that it depends on, and its prepared numbers by shard."""
        if known := self._leaves.get(leaf):
            return known
        postings = self.evidence[leaf.key]
        names = names_in(leaf.boost).union(*map(names_in, leaf.parameters))
        scope = self.scopes[names]
        padded = (*leaf.parameters, leaf.boost, leaf.boost, leaf.boost)[:3]
        first, second, third, boost = (self.slots[scope, value] for value in (*padded, leaf.boost))
        row = Row(
            *(leaf_routine(leaf.similarity.score).address, scope, first, second, third, boost),
            is_leaf=True,
            orderly=leaf.similarity.orderly,
            parameters=len(leaf.parameters),
            **postings_row(postings)._asdict(),
        )
        prepared = prepared_numbers(leaf.similarity, postings, self.evidence.source.shard_starts)
        self._leaves[leaf] = row, names, prepared
        return row, names, prepared


def prepared_numbers(
    similarity: Similarity, postings: Postings, shard_starts: Ordinals
) -> list[tuple[float, ...]]:
    """By shard, padded. A shard with no posting may have no statistics to prepare."""
    edges = postings.docs.searchsorted(shard_starts).tolist()
    by_shard = (
        similarity.prepare(postings.of_shard(shard)) if start < stop else ()
        for shard, (start, stop) in enumerate(pairwise(edges))
    )
    return [(*numbers, *[0.0] * (PREPARED - len(numbers))) for numbers in by_shard]


def postings_row(postings: Postings) -> PostingsRow:
    return PostingsRow(
        size=len(postings),
        docs=_address(postings.docs, np.int32),
        kinds=_address(postings.kinds, np.uint16, np.int32),
        wide_kinds=int(postings.kinds.itemsize == 4),
        kind_count=len(postings.freq),
        freq=_address(postings.freq, np.float64),
        length=_address(postings.length, np.float64),
    )


def _address(array: NDArray[Any], *dtypes: type) -> int:
    if array.dtype not in dtypes or not array.flags.c_contiguous:
        raise TypeError(f"Postings need a contiguous array of {dtypes}, not of {array.dtype}")
    return int(array.ctypes.data)


def flatten(plan: Plan, catalogue: Catalogue) -> Program:
    rows: list[Row] = []
    edges: list[tuple[int, int]] = []
    leaves: list[tuple[int, Leaf]] = []
    prepared: list[list[tuple[float, ...]]] = []
    seen: dict[int, tuple[int, Names]] = {}

    def visit(node: Node) -> tuple[int, Names]:
        if id(node) not in seen:
            if isinstance(node, Leaf):
                row, names, numbers = catalogue.leaf(node)
                leaves.append((len(rows), node))
                prepared.append(numbers)
            else:
                row, names = branch(node)
            seen[id(node)] = len(rows), names
            rows.append(row)
        return seen[id(node)]

    def link(child: int, scope: int) -> tuple[int, int]:
        return child, catalogue.links[rows[child].scope, scope]

    def branch(node: Branch) -> tuple[Row, Names]:
        children = [visit(child) for child in node.children]
        scoring = len(node.must) + len(node.should)
        own = names_in(node.parameter) | names_in(node.exact_when)
        names = own.union(*(names for _, names in children[:scoring]))
        scope = catalogue.scopes[names]
        row = Row(
            *(branch_routine(node.combiner).address, scope),
            *(catalogue.slots[scope, node.parameter], catalogue.slots[scope, node.exact_when]),
            edges=len(edges),
            must=len(node.must),
            should=len(node.should),
            filter=len(node.filter),
            must_not=len(node.must_not),
            needed=node.needed,
            additive=is_additive(node.combiner),
            sums_leaves=sums_leaves(node),
        )
        edges.extend(link(child, scope) for child, _ in children[:scoring])
        edges.extend((child, 0) for child, _ in children[scoring:])
        return row, names

    roots = [link(visit(tree)[0], EVERY_NAME) for tree in plan.trees]
    shard_starts = np.ascontiguousarray(catalogue.evidence.source.shard_starts, dtype=np.int32)
    numbers = np.zeros((len(rows), len(shard_starts) - 1, PREPARED + 1))
    if leaves:
        numbers[[index for index, _ in leaves], :, :PREPARED] = prepared
    summed = np.array([seen[id(leaf)][0] for leaf in summed_leaves(plan.root) or ()], dtype=np.intp)
    tables = Tables(
        nodes=np.array(rows, dtype=ROW),
        edges=np.array(edges, dtype=np.int64).reshape(-1, 2),
        roots=np.array(roots, dtype=np.int64),
        prepared=numbers,
        bounding=numbers,
        shard_starts=shard_starts.copy(),
        screened=np.array(_screened(rows, edges, roots[0][0]), dtype=np.int64),
        uses=np.bincount(summed, minlength=len(rows)),
    )
    slot = -1 if plan.min_score is None else catalogue.slots[EVERY_NAME, plan.min_score]
    level = level_of(plan.root) if plan.min_score is None else None
    level_slot = -1 if level is None else catalogue.slots[EVERY_NAME, level]
    return Program(plan, tables, leaves, is_bounded(plan.root), slot, level_slot)


def _screened(rows: list[Row], edges: list[tuple[int, int]], root: int) -> list[int]:
    wanted = {root}
    for node in range(root, -1, -1):
        if node in wanted and not (row := rows[node]).sums_leaves:
            count = row.must + row.should + row.filter + row.must_not
            wanted.update(child for child, _ in edges[row.edges : row.edges + count])
    return sorted(wanted)
