"""A page of hits with each score by term and field, as the report and the lab show it."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ranktune.collection.types import Hit
from ranktune.index.keys import Clause, Derived, EmbeddedOnly, Key, Phrase, Term
from ranktune.scoring.classic.rewriting import Unrounded
from ranktune.scoring.evidence import Evidence
from ranktune.scoring.explanation import label
from ranktune.scoring.parts import Parts, take_apart
from ranktune.scoring.tree import Plan
from ranktune.scoring.values import Setting

_LARGEST_PARTS = 12
_LONGEST_LABEL = 80
_NEGLIGIBLE = 1e-7

Part = tuple[str, str, float]
"""A term, its field, and what it adds to the score."""


def break_down(
    plan: Plan,
    evidence: Evidence,
    setting: Setting,
    hits: Sequence[Hit],
    ordinals: Mapping[str, int],
) -> list[list[Part]]:
    """Each hit's parts, largest first. A hit whose parts would not add up to its score has none."""
    docs = np.array([ordinals.get(hit.id, 0) for hit in hits], dtype=np.int32)
    scores = np.array([hit.score for hit in hits], dtype=np.float64)
    pages: list[list[Part]] = [[] for _ in hits]
    for tree in plan.trees if hits else ():
        parts = take_apart(tree, evidence, setting, docs)
        agrees = np.abs(parts.shares.sum(axis=0) - scores) <= 1e-4 * np.abs(scores)
        for place, listed in enumerate(_listed(parts)):
            if agrees[place] and not pages[place]:
                pages[place] = listed
    return pages


def _listed(parts: Parts) -> list[list[Part]]:
    labels = [label_of(leaf.key) for leaf in parts.leaves]
    sizes = np.abs(parts.shares)
    orders = np.argsort(-sizes, axis=0, kind="stable").T.tolist()
    counts = (sizes > _NEGLIGIBLE * sizes.sum(axis=0)).sum(axis=0).tolist()
    pages = []
    for shares, order, count in zip(parts.shares.T.round(4).tolist(), orders, counts, strict=True):
        page = [(*labels[row], shares[row]) for row in order[:count]]
        if len(rest := page[_LARGEST_PARTS:]) > 1:
            page[_LARGEST_PARTS:] = [(f"{len(rest)} more", "", round(sum(p[2] for p in rest), 4))]
        pages.append(page)
    return pages


@lru_cache(maxsize=4096)
def label_of(key: Key) -> tuple[str, str]:
    """What a key looks for, and where."""
    spelled = label(key.key if isinstance(key, Unrounded) else key)
    field, colon, text = spelled.partition(":")
    if colon and is_text(key) and not isinstance(key, Clause):
        return text[:_LONGEST_LABEL], field
    return spelled[:_LONGEST_LABEL], ""


def is_text(key: Any) -> bool:
    """Whether a key matches by words, not by a stored value."""
    if isinstance(key, Derived):
        return any(map(is_text, key.inputs()))
    return isinstance(key, Term | Phrase | Clause | EmbeddedOnly)
