"""Postings for a pool of candidates for each query, where all of them cannot be read.

Each query's keys are its own, so it sees all that there is to know of its candidates and nothing
of any other document.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from ranktune.engine.statistics.field_reader import TextKey
from ranktune.engine.statistics.matches import Matches
from ranktune.engine.statistics.source import EngineSource, refusals_explained
from ranktune.index.keys import Clause, Derived, EmbeddedOnly, Key, StoredKey
from ranktune.index.postings import Ordinals, Postings
from ranktune.progress import task
from ranktune.scoring.tree import Leaf, Node, Plan

_QUERIES_A_BATCH = 10


@dataclass(frozen=True)
class InPool(EmbeddedOnly):
    """A stored key, for one query's candidates only. No engine answers it; `PoolSource` does."""

    query: str
    key: StoredKey


@dataclass(frozen=True)
class DerivedInPool(Derived):
    query: str
    key: Derived

    def inputs(self) -> Sequence[Key]:
        return [_pooled_key(self.query, key) for key in self.key.inputs()]

    def derive(self, inputs: Sequence[Postings], shard_starts: Ordinals) -> Postings:
        return self.key.derive(inputs, shard_starts)


def pooled_plan(query: str, plan: Plan) -> Plan:
    """The same plan, over this query's pool."""

    def tree(node: Node) -> Node:
        if isinstance(node, Leaf):
            return replace(node, key=_pooled_key(query, node.key))
        must, should, filters, must_not = (
            tuple(map(tree, children))
            for children in (node.must, node.should, node.filter, node.must_not)
        )
        return replace(node, must=must, should=should, filter=filters, must_not=must_not)

    rescore = plan.rescore
    return replace(
        plan,
        root=tree(plan.root),
        sort=tuple(replace(by, key=by.key and _pooled_key(query, by.key)) for by in plan.sort),
        collapse=plan.collapse and _pooled_key(query, plan.collapse),
        rescore=rescore
        and replace(rescore, inside=tree(rescore.inside), outside=tree(rescore.outside)),
    )


def _pooled_key(query: str, key: Key) -> Key:
    return DerivedInPool(query, key) if isinstance(key, Derived) else InPool(query, key)


class PoolSource(EngineSource):
    def __init__(self, whole: EngineSource, pools: Mapping[str, Ordinals]) -> None:
        """`pools` holds each query's candidates, ascending."""
        super().__init__(whole.index)
        self.layout, self.terms, self.schema = whole.layout, whole.terms, whole.schema
        self._pools = pools

    def postings(self, keys: Collection[StoredKey]) -> Mapping[StoredKey, Postings]:
        by_query: dict[str, list[InPool]] = defaultdict(list)
        shared: list[InPool] = []
        for key in keys:
            assert isinstance(key, InPool)
            (by_query[key.query] if isinstance(key.key, TextKey | Clause) else shared).append(key)
        groups = list(by_query.values())
        batches = [
            groups[at : at + _QUERIES_A_BATCH] for at in range(0, len(groups), _QUERIES_A_BATCH)
        ]
        with refusals_explained(), task("Reading the pool", len(groups)) as advance:
            self.terms.prepare(k.key for k in chain(*groups) if isinstance(k.key, TextKey))

            def read(batch: list[list[InPool]]) -> list[tuple[InPool, Postings]]:
                found = [*self._texts(batch), *self._clauses(batch)]
                advance(len(batch))
                return found

            return dict(chain(*self.layout.limits.map(read, batches), self._shared(shared)))

    def _texts(self, groups: list[list[InPool]]) -> Iterator[tuple[InPool, Postings]]:
        """One search for each query and shard, and then one solving for them all."""
        asked: dict[InPool, TextKey] = {}
        parts = []
        for group in groups:
            own = {key: key.key for key in group if isinstance(key.key, TextKey)}
            within = self.layout.split(self._pools[group[0].query])
            found = self.layout.matches([self.terms.wanted(key) for key in own.values()], within)
            parts.append([each._replace(asked=each.asked + len(asked)) for each in found])
            asked |= own
        by_shard = [Matches.join(part) for part in zip(*parts, strict=True)]
        return zip(asked, self.terms.postings(list(asked.values()), by_shard), strict=True)

    def _clauses(self, groups: list[list[InPool]]) -> Iterator[tuple[InPool, Postings]]:
        for group in groups:
            own = {key: key.key for key in group if isinstance(key.key, Clause)}
            within = self.layout.split(self._pools[group[0].query])
            yield from zip(own, self.clauses(list(own.values()), within), strict=True)

    def _shared(self, keys: list[InPool]) -> Iterator[tuple[InPool, Postings]]:
        """A column is read once for all the pools, and then cut for each."""
        if not keys:
            return
        everyone = np.concatenate([self._pools[query] for query in {key.query for key in keys}])
        columns = self.others(list(dict.fromkeys(key.key for key in keys)), everyone)
        for key in keys:
            whole, pool = columns[key.key], self._pools[key.query]
            at = np.flatnonzero(np.isin(whole.docs, pool, kind="table"))
            freq, length = whole.freq[whole.kinds[at]], whole.length[whole.kinds[at]]
            yield key, Postings.of(whole.docs[at], freq, length, whole.statistics)
