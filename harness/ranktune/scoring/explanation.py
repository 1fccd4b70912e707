"""One document's score, taken apart. Every number comes from the reference scorer."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ranktune.index import keys
from ranktune.scoring.arithmetic import CONSTANT, SCALE
from ranktune.scoring.combiners import DIS_MAX
from ranktune.scoring.evidence import Evidence
from ranktune.scoring.ordering import rank
from ranktune.scoring.reference import score
from ranktune.scoring.tree import Branch, Leaf, Node, Plan
from ranktune.scoring.values import Setting, resolve

_PARAMETER_NAMES = {DIS_MAX: "tie_breaker", SCALE: "weight", CONSTANT: "boost"}


@dataclass(frozen=True)
class Explanation:
    description: str
    score: float | None
    """None where the document does not match."""
    details: dict[str, float] = field(default_factory=dict)
    """What went into a term's score, such as freq, dl and idf."""
    children: tuple["Explanation", ...] = ()
    role: str = "should"
    """`should`, `must`, `filter` or `must_not`: what this part is to its parent."""
    key: keys.Key | None = None

    def scoring_leaves(self) -> list["Explanation"]:
        """The terms and columns that match and count towards the score."""
        if self.score is None or self.role in ("filter", "must_not"):
            return []
        below = [leaf for child in self.children for leaf in child.scoring_leaves()]
        return below if self.children else [self]

    def to_dict(self) -> dict[str, Any]:
        return {
            "description": self.description,
            "score": None if self.score is None else short(self.score),
            "role": self.role,
            "details": self.details,
            "children": [child.to_dict() for child in self.children],
        }


def explain(plan: Plan, evidence: Evidence, setting: Setting, ordinal: int) -> Explanation:
    explainer = _Explainer(evidence, setting, ordinal)
    if plan.rescore is None:
        return explainer.node(plan.root, "must")
    inside = explainer.node(plan.rescore.inside, "must")
    hits = rank(plan, evidence, setting, int(evidence.source.shard_starts[-1]))
    rescored = inside.score in hits.scores[hits.docs == ordinal].tolist()
    return inside if rescored else explainer.node(plan.rescore.outside, "must")


def label(key: keys.Key) -> str:
    match key:
        case keys.Term(name, text):
            return f"{name}:{text}"
        case keys.Phrase(name, terms):
            return f'{name}:"{" ".join(terms)}"'
        case keys.Clause(json):
            return json
        case keys.Numbers(name):
            return f"has {name}"
        case keys.Ids(ids):
            return f"_id:{','.join(ids)}"
        case keys.Everything():
            return "every document"
    return str(key)


@dataclass(frozen=True)
class _Explainer:
    evidence: Evidence
    setting: Setting
    ordinal: int

    def node(self, node: Node, role: str) -> Explanation:
        docs, scores = score(node, self.evidence, self.setting)
        found = scores[docs == self.ordinal]
        value = float(found[0]) if len(found) else None
        if isinstance(node, Branch):
            return self._branch(node, role, value)
        details = {} if value is None or role in ("filter", "must_not") else self._inputs(node)
        return Explanation(label(node.key), value, details, (), role, node.key)

    def _branch(self, branch: Branch, role: str, value: float | None) -> Explanation:
        children = tuple(
            self.node(child, name)
            for name in ("must", "should", "filter", "must_not")
            for child in getattr(branch, name)
        )
        details = {}
        if branch.parameter != 0 or branch.combiner is DIS_MAX:
            number = short(resolve(branch.parameter, self.setting))
            if np.isfinite(number):
                details[_PARAMETER_NAMES.get(branch.combiner, "parameter")] = number
        if branch.minimum_should_match > 1:
            details["minimum_should_match"] = branch.minimum_should_match
        return Explanation(branch.combiner.name, value, details, children, role)

    def _inputs(self, leaf: Leaf) -> dict[str, float]:
        postings = self.evidence[leaf.key]
        kind = postings.kinds[postings.docs.searchsorted(self.ordinal)]
        boost = {"boost": short(resolve(leaf.boost, self.setting))}
        if not postings.statistics:
            return {"value": float(postings.freq[kind]), **boost}
        shard = self.evidence.source.shard_starts.searchsorted(self.ordinal, side="right") - 1
        parameters = zip(leaf.similarity.parameters, leaf.parameters, strict=True)
        return {
            "freq": float(postings.freq[kind]),
            getattr(leaf.similarity, "length_name", "dl"): float(postings.length[kind]),
            **leaf.similarity.describe(postings.statistics[shard]),
            **{each.name: short(resolve(value, self.setting)) for each, value in parameters},
            **boost,
        }


def short(number: Any) -> float:
    """The shortest decimal that reads back as the same float32, as the engine prints it."""
    return float(str(np.float32(number)))
