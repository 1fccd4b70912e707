"""Rocchio's feedback: a query moves toward relevant documents and away from the others.

The new query is a bag of weighted words, each scored by the ranking that is being rewritten.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ranktune.collection.types import Query
from ranktune.index.embedded import EmbeddedIndex
from ranktune.index.source import Source
from ranktune.index.values import texts_at
from ranktune.progress import say
from ranktune.scoring.arithmetic import SCALE
from ranktune.scoring.classic.rewriting import Rewriting
from ranktune.scoring.classic.vectors import unit
from ranktune.scoring.classic.weights import COSINE
from ranktune.scoring.combiners import SUM
from ranktune.scoring.evidence import Evidence
from ranktune.scoring.ordering import rank
from ranktune.scoring.ranking import Knob
from ranktune.scoring.settings import Case
from ranktune.scoring.similarity import Range
from ranktune.scoring.tree import Branch, Plan

_ALPHA = Range("rocchio.alpha", 1.0)
_BETA = Range("rocchio.beta", 0.75, sweep="0.25,0.75,1.5")
_GAMMA = Range("rocchio.gamma", 0.15)
_TERMS = Range("rocchio.terms", 20, high=1000, sweep="10,20,40")
Marks = Mapping[str, float]
"""Document id to grade: above 0 is relevant."""


@dataclass(frozen=True)
class Rocchio(Rewriting):
    marked: Mapping[str, Marks]
    """By a query's id or text."""
    top_hits: int
    """This many of its first hits stand as relevant for a query with no marks."""
    cosine: bool
    """A cosine model scores a lone word without the query's idf. The others put it in."""
    _unmoved: set[str] = field(default_factory=set, compare=False)

    @property
    def knobs(self) -> Mapping[str, Knob]:
        own = (_ALPHA, _BETA, _GAMMA, _TERMS)
        return {**self.inner.knobs, **{r.name: Knob(r.name, r.default, range=r) for r in own}}

    def plans(self, queries: Sequence[Query], source: Source, case: Case) -> list[Plan]:
        index = self.embedded(source)
        evidence = Evidence(index)
        plans, reported = [], len(self._unmoved)
        for query, plan in zip(queries, self.inner.plans(queries, source, case), strict=True):
            marks = self.marked.get(query.id) or self.marked.get(query.text, {})
            if not marks and self.top_hits:
                # The first hits depend on every parameter.
                setting = {name: case.pin(name) for name in self.inner.knobs}
                hits = rank(plan, evidence, setting, self.top_hits).docs.tolist()
                marks = dict.fromkeys(index.ids(hits), 1.0)
            if weights := self._moved(query.text, marks, index, case):
                words = self.inner.plans([replace(query, text=w) for w in weights], source, case)
                branches = tuple(
                    Branch(SCALE, must=(word.root,), parameter=weight)
                    for word, weight in zip(words, weights.values(), strict=True)
                )
                plan = replace(plan, root=Branch(SUM, branches), rescore=None)
            elif not self.top_hits:
                self._unmoved.add(query.id)
            plans.append(plan)
        if count := len(self._unmoved) - reported:
            say(f"Feedback: {count} of {len(plans)} queries have no marked document in the corpus.")
        return plans

    def _moved(self, text: str, marks: Marks, index: EmbeddedIndex, case: Case) -> dict[str, float]:
        """The words of the new query, with their weights. Empty if there is nothing to move by."""
        documents = index.documents(marks)
        if not documents:
            return {}
        paths, inverted = index.text_of(*self.fields).paths, index.inverted(*self.fields)
        analyzer = index.analyzer(index.field(self.fields[0]).analyzer)
        # A stem may not analyse to itself, so each is asked for by a word that gave it.
        spelled: dict[str, str] = {}
        idfs: dict[str, float] = {}
        weights: dict[str, float] = defaultdict(float)

        def add(text: str, share: float) -> None:
            words = analyzer.tokenize(text)
            terms = analyzer.terms_of(words)
            spelled.update({term: words[at] for at, term in terms.items() if term not in spelled})
            idfs.update(COSINE.idfs(inverted, set(terms.values())))
            for term, weight in unit(dict(Counter(terms.values())), idfs).items():
                weights[term] += share * weight

        add(text, float(case.pin(_ALPHA.name)))
        own = list(weights)
        relevant = [each for each in documents if marks[each] > 0]
        others = [each for each in documents if marks[each] <= 0]
        for ids, pull, sign in ((relevant, _BETA, 1), (others, _GAMMA, -1)):
            for each in ids:
                share = sign * float(case.pin(pull.name)) / len(ids)
                add(" ".join(texts_at(documents[each], paths)), share)
        new = sorted(weights.keys() - own, key=lambda term: (-weights[term], term))
        return {
            spelled[term]: weights[term] / (1.0 if self.cosine else idfs[term])
            for term in own + new[: int(case.pin(_TERMS.name))]
            if weights[term] > 0
        }
