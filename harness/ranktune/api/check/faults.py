"""Why an engine's scores differ from the reference's."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ranktune.api.check.findings import DELETION_CURE, Finding, deletions_text, live_and_deleted
from ranktune.api.check.reckoning import Effect, Reckoning
from ranktune.engine.index import EngineIndex, describe
from ranktune.engine.statistics.candidates import terms_behind
from ranktune.engine.statistics.counted import CountedSource
from ranktune.engine.statistics.explanations import Facts
from ranktune.index.keys import Term
from ranktune.index.postings import Postings
from ranktune.scoring.bm25 import BM25
from ranktune.scoring.derived import Combined
from ranktune.scoring.tree import Leaf, leaves
from ranktune.scoring.values import resolve

_REINDEX = "Its analyser or discount_overlaps changed after documents were indexed. Reindex."


def other_similarities(reckoning: Reckoning) -> Iterator[Finding]:
    """The fields whose parameters, as the engine's explanations give them, are not the claimed."""
    source = reckoning.counts.source
    scored = {
        term: leaf
        for plan in reckoning.plans
        for leaf in leaves(plan.root)
        if leaf.parameters and not isinstance(leaf.key, Combined)
        for term in terms_behind(leaf.key)
    }
    source.terms.prepare(scored)
    for name, leaf in {term.field: leaf for term, leaf in scored.items()}.items():
        indices: dict[str, dict[str, None]] = {}
        for reader, documents in zip(source.terms.readers(name), source.layout.shards, strict=True):
            if gap := _gap(leaf, reader.known.scoring, reckoning):
                indices.setdefault(gap, {})[documents.shard.index] = None
        for gap, where in indices.items():
            cure = "Set it on the index (close, update the settings, open), or correct the claim."
            if len(source.index.bodies) > len(where):
                cure = "The indices behind this name differ. Give them one similarity."
            message = f"In {', '.join(where)}, the engine scores {name} {gap}. {cure}"
            yield Finding(cause="similarity_not_in_effect", message=message)


def other_statistics(reckoning: Reckoning) -> Iterator[Finding]:
    """Why the engine's df, N or avgdl are not those of the documents that a search can see."""
    counts, rules = reckoning.counts, reckoning.rules
    source = counts.source
    engines = reckoning.hits(replace(rules, statistics="engine"))
    if not (effect := Effect.between(reckoning.hits(rules), engines)):
        return
    live, deleted = live_and_deleted(source)
    causes = {}
    if _is_filtered(source.index):
        causes["filtered_documents"] = (
            f"Documents that the alias hides count in df, N and avgdl, which changes {effect}."
        )
    # With no live documents reported, the engine would not tell its counts.
    if deleted or not live:
        causes["deleted_documents"] = (
            f"{deletions_text(source)}, which changes {effect}. {DELETION_CURE}"
        )
    if not causes:
        causes["indexed_tokens"] = (
            f"The index's df, N or avgdl are not those of its documents' tokens. {_REINDEX}"
        )
    for cause, message in causes.items():
        yield Finding(cause=cause, message=message, effect=effect.to_dict())


def _is_filtered(index: EngineIndex) -> bool:
    """Counts would not tell: the engine's include nested objects."""
    described = describe(index.engine, index.name).values()
    return any("filter" in about.get("aliases", {}).get(index.name, ()) for about in described)


def other_tokens(reckoning: Reckoning, query: int, doc: str) -> Finding | None:
    """Whether the index holds another frequency or length for this hit than was counted."""
    source = reckoning.counts.source
    keys = [term for key in reckoning.plans[query].keys() for term in terms_behind(key)]  # noqa: SIM118
    counted = CountedSource(reckoning.counts, reckoning.rules).postings(keys)
    indexed, ordinal = source.postings(keys), source.ordinals([doc])[doc]
    for key in keys:
        ours, theirs = _entry(counted[key], ordinal), _entry(indexed[key], ordinal)
        if ours != theirs:
            message = (
                f"For {_spelled(key)} in document {doc}, the index holds {theirs}, but the "
                f"document's tokens give {ours}. {_REINDEX}"
            )
            return Finding(cause="indexed_tokens", message=message)
    return None


def _gap(leaf: Leaf, facts: Facts, reckoning: Reckoning) -> str | None:
    if not facts:
        return None
    claimed = {
        parameter.name: resolve(value, reckoning.session.baseline)
        for parameter, value in zip(leaf.similarity.parameters, leaf.parameters, strict=True)
    }
    is_bm25 = isinstance(leaf.similarity, BM25)
    if is_bm25 != ("k1" in facts):
        return "by another model than BM25" if is_bm25 else "by BM25, not by the claimed model"
    if wrong := [n for n, v in claimed.items() if n in facts and np.float32(facts[n]) != v]:
        shown = ", ".join(f"{name} = {facts[name]:g}" for name in wrong)
        return f"with {shown}, not {', '.join(f'{claimed[name]:g}' for name in wrong)}"
    if isinstance(leaf.similarity, BM25) and facts["k1"]:
        legacy = facts.get("boost", 1) != 1
        if legacy != leaf.similarity.legacy:
            return f"{'with' if legacy else 'without'} the (k1 + 1) factor"
    return None


def _entry(postings: Postings, doc: int) -> str:
    kinds = postings.kinds[postings.docs == doc]
    if not len(kinds):
        return "no occurrence"
    return f"frequency {postings.freq[kinds[0]]:g} and length {postings.length[kinds[0]]:g}"


def _spelled(term: Term) -> str:
    return f'"{term.text}" in {term.field}'
