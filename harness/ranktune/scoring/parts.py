"""Scores of a few documents taken apart into one share a leaf, so that the shares add up."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ranktune.index.keys import Everything
from ranktune.index.postings import Ordinals
from ranktune.scoring.arithmetic import BOOST_MODES
from ranktune.scoring.combiners import DIS_MAX, MINIMUM, PRODUCT, SUM
from ranktune.scoring.evidence import Evidence
from ranktune.scoring.tree import Branch, Leaf, Node, leaves
from ranktune.scoring.values import Setting, resolve

Floats = NDArray[np.float64]


class Parts(NamedTuple):
    """Each matrix has a row a leaf and a column a document."""

    leaves: list[Leaf]
    shares: Floats
    """What the leaf adds to the score: less than its own where a better field outweighs it."""
    freq: Floats
    length: Floats


def take_apart(root: Node, evidence: Evidence, setting: Setting, docs: Ordinals) -> Parts:
    found = list(leaves(root))
    freq, length = np.zeros((2, len(found), len(docs)))
    matches = np.zeros(freq.shape, dtype=bool)
    for row, leaf in enumerate(found):
        if len(postings := evidence[leaf.key]):
            at = postings.docs.searchsorted(docs)
            matches[row] = postings.docs.take(at, mode="clip") == docs
            kinds = postings.kinds.take(at, mode="clip")
            freq[row], length[row] = postings.freq.take(kinds), postings.length.take(kinds)
    parts = Parts(found, np.zeros(freq.shape), freq, length)
    with np.errstate(all="ignore"):
        _score_leaves(parts, matches, evidence, setting, docs)
        _Sharing(parts, matches, setting).visit(root)
    return parts


def _score_leaves(
    parts: Parts, matches: NDArray[np.bool_], evidence: Evidence, setting: Setting, docs: Ordinals
) -> None:
    """Leaves that differ only in their term go through the formula together."""
    alike: defaultdict[Any, list[int]] = defaultdict(list)
    for row in np.flatnonzero(matches.any(axis=1)).tolist():
        leaf = parts.leaves[row]
        alike[leaf.similarity, leaf.parameters, leaf.boost].append(row)
    shards = evidence.source.shard_starts.searchsorted(docs, side="right") - 1
    for (similarity, values, boost), rows in alike.items():
        parameters = tuple(resolve(value, setting) for value in values)
        for shard in set(shards.tolist()):
            inside = matches[rows] & (shards == shard)
            here = [row for row, any_ in zip(rows, inside.any(axis=1), strict=True) if any_]
            if not here:
                continue
            statistics = (evidence[parts.leaves[row].key].of_shard(shard) for row in here)
            prepared = np.array(list(map(similarity.prepare, statistics)))
            scores = similarity.score(
                tuple(prepared.T[:, :, np.newaxis]),
                parameters,
                resolve(boost, setting),
                parts.freq[here],
                parts.length[here],
            )
            parts.shares[here] += np.where(matches[here] & (shards == shard), scores, 0.0)


class _Sharing:
    """Walks the tree in the order of its leaves, and scales each child's rows to what it adds."""

    def __init__(self, parts: Parts, matches: NDArray[np.bool_], setting: Setting) -> None:
        self._parts, self._matches, self._setting = parts, matches, setting
        self._row = 0

    def visit(self, node: Node) -> NDArray[np.bool_]:
        """Which documents the node matches."""
        if isinstance(node, Leaf):
            self._row += 1
            matches: NDArray[np.bool_] = self._matches[self._row - 1]
            return matches
        shares = self._parts.shares
        edges, matched = [self._row], np.zeros((len(node.children), shares.shape[1]), dtype=bool)
        for place, child in enumerate(node.children):
            matched[place] = self.visit(child)
            edges.append(self._row)
        arity = len(node.must) + len(node.should)
        matches = branch_matches(node, matched)
        shares[edges[arity] : self._row] = 0
        if arity and node.combiner is not SUM:
            rows = [
                slice(start, stop) for start, stop in zip(edges[:arity], edges[1:], strict=False)
            ]
            self._rescale(node, rows, matched[:arity])
        if node.filter and node.combiner is not SUM:
            filters = slice(edges[arity], edges[arity + len(node.filter)])
            self._credit_filters(node, filters, matched[:arity].sum(axis=0) == 0)
        shares[edges[0] : self._row, ~matches] = 0
        return matches

    def _rescale(self, branch: Branch, rows: Sequence[slice], matched: NDArray[np.bool_]) -> None:
        shares = self._parts.shares
        own = np.array([shares[span].sum(axis=0) for span in rows])
        added = _added(branch, own, matched, float(resolve(branch.parameter, self._setting)))
        for place, span in enumerate(rows):
            if place and branch.combiner in (PRODUCT, BOOST_MODES["multiply"]):
                self._discount_constants(span)
            total = shares[span].sum(axis=0)
            even = 1 / max(span.stop - span.start, 1)
            shares[span] = added[place] * np.where(total != 0, shares[span] / total, even)

    def _credit_filters(self, branch: Branch, rows: slice, alone: NDArray[np.bool_]) -> None:
        """A score that no child gives, such as a constant one, goes to the filters that match."""
        combiner, arity = branch.combiner, float(len(branch.must + branch.should))
        parameter = float(resolve(branch.parameter, self._setting))
        score = combiner.finish(np.float64(combiner.start), 0.0, arity, arity, parameter)
        carriers = self._matches[rows] & alone
        self._parts.shares[rows] = np.where(carriers, score / carriers.sum(axis=0), 0)

    def _discount_constants(self, span: slice) -> None:
        """In a factor such as 1 + popularity, it is the popularity that changes the score."""
        for row in range(span.start, span.stop):
            if isinstance(self._parts.leaves[row].key, Everything):
                self._parts.shares[row] *= 1e-12


def branch_matches(branch: Branch, matched: NDArray[np.bool_]) -> NDArray[np.bool_]:
    must, arity = len(branch.must), len(branch.must) + len(branch.should)
    matches: NDArray[np.bool_] = matched[must:arity].sum(axis=0) >= branch.needed
    if len(branch.should) < len(matched):
        forbidden = arity + len(branch.filter)
        matches &= matched[:must].all(axis=0) & matched[arity:forbidden].all(axis=0)
        matches &= ~matched[forbidden:].any(axis=0)
    return matches


def _added(branch: Branch, own: Floats, matched: NDArray[np.bool_], parameter: float) -> Floats:
    """How far each child moves the result when it joins, the decisive one joining first."""
    combiner, columns = branch.combiner, np.arange(own.shape[1])
    sign = -1 if combiner is DIS_MAX else 1 if combiner is MINIMUM else 0
    main, rest = np.full(len(columns), combiner.start), np.zeros(len(columns))
    missing, so_far, added = np.full(len(columns), float(len(own))), rest, np.zeros(own.shape)
    for children in np.argsort(sign * own, axis=0, kind="stable"):
        joins = matched[children, columns]
        folded = combiner.fold(main, rest, own[children, columns], parameter)
        main, rest = np.where(joins, folded[0], main), np.where(joins, folded[1], rest)
        missing = missing - joins
        result = np.where(joins, combiner.finish(main, rest, missing, len(own), parameter), so_far)
        result[~np.isfinite(result)] = 0  # A quotient has no value until its divisor joins.
        added[children, columns], so_far = result - so_far, result
    if len(own) == 2 and combiner in BOOST_MODES.values():
        # The text keeps its own score, and the functions answer for all the rest.
        added[0] = np.where(matched[1], own[0] * (combiner is not BOOST_MODES["replace"]), so_far)
        added[1] = so_far - added[0]
    return added


def scoring_leaves(node: Node) -> Iterator[Leaf]:
    """The leaves that can add to a score, as a filter's cannot unless it is a constant score."""
    if isinstance(node, Leaf):
        yield node
    else:
        for child in node.must + node.should or node.filter:
            yield from scoring_leaves(child)
