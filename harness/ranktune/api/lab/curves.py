"""How a hit's strongest term would score with more repeats, or in a longer field."""

from typing import Any

import numpy as np

from ranktune.api.details.breakdown import is_text, label_of
from ranktune.scoring.evidence import Evidence
from ranktune.scoring.parts import take_apart
from ranktune.scoring.tree import Plan
from ranktune.scoring.values import Setting, resolve

_POINTS = 40
_REPEATS = 12
_TIMES_AVERAGE = 4


def term_curves(
    plan: Plan, evidence: Evidence, setting: Setting, baseline: Setting, ordinal: int
) -> dict[str, Any] | None:
    """Both curves pass through the document's own frequency and length."""
    parts = take_apart(plan.root, evidence, setting, np.array([ordinal], dtype=np.int32))
    rows = [
        row
        for row, leaf in enumerate(parts.leaves)
        if parts.shares[row, 0] > 0 and is_text(leaf.key) and evidence[leaf.key].statistics
    ]
    if not rows:
        return None
    row = max(rows, key=lambda row: parts.shares[row, 0])
    leaf, freq, length = parts.leaves[row], parts.freq[row, 0], parts.length[row, 0]
    shard = evidence.source.shard_starts.searchsorted(ordinal, side="right") - 1
    statistics = evidence[leaf.key].statistics[shard]
    prepared = tuple(map(np.float64, leaf.similarity.prepare(statistics)))

    def scores(under: Setting, freqs: Any, lengths: Any) -> list[float]:
        parameters = tuple(resolve(value, under) for value in leaf.parameters)
        freqs, lengths = np.broadcast_arrays(freqs, lengths)
        with np.errstate(all="ignore"):
            boost = resolve(leaf.boost, under)
            found = leaf.similarity.score(prepared, parameters, boost, freqs, lengths)
        return list(np.broadcast_to(np.float64(found), freqs.shape).tolist())

    def curve(xs: Any, own: float, freqs: Any, lengths: Any) -> dict[str, Any]:
        now, before = (scores(under, freqs, lengths) for under in (setting, baseline))
        point = [own, *scores(setting, [freq], [length])]
        return {"x": xs.tolist(), "now": now, "baseline": before, "point": point}

    average = statistics[0].total_length / max(statistics[0].doc_count, 1)
    freqs = np.unique(np.linspace(1, max(_REPEATS, freq), _POINTS).round())
    lengths = np.linspace(1, max(_TIMES_AVERAGE * average, length), _POINTS)
    term, field = label_of(leaf.key)
    # A classic vector model keeps its divisor where the others keep a length.
    counts_tokens = not hasattr(leaf.key, "weighting")
    return {
        "term": term,
        "field": field,
        "saturation": curve(freqs, float(freq), freqs, length),
        "length": curve(lengths, float(length), freq, lengths) if counts_tokens else None,
    }
