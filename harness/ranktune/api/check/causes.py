"""Why an engine's scores differ from a textbook's: each rule's measured effect."""

from collections.abc import Iterator
from dataclasses import replace

from ranktune.api.check.findings import SHARD_CURE, Finding
from ranktune.api.check.reckoning import Effect, Reckoning
from ranktune.engine.statistics.counted import Rules
from ranktune.errors import InputError, NotReplayableError
from ranktune.index.lengths import stored_length
from ranktune.index.source import Dialect
from ranktune.scoring.bm25 import BM25
from ranktune.scoring.tree import leaves

_WITH_FACTOR = Dialect("opensearch", (2, 19), (9, 12))
_WITHOUT_FACTOR = Dialect("opensearch", (3, 5), (10, 3))
_QUERIES_NAMED = 5


def peculiarities(reckoning: Reckoning) -> Iterator[Finding]:
    """What the reference reproduces, and a count by hand would not."""
    for cause in (_shards, _one_byte_lengths, _stacked_tokens, _k1_factor):
        yield from cause(reckoning)


def _effect(reckoning: Reckoning, changed: Rules) -> Effect:
    return Effect.between(reckoning.hits(reckoning.rules), reckoning.hits(changed))


def _shards(reckoning: Reckoning) -> Iterator[Finding]:
    source = reckoning.counts.source
    if len(source.layout.shards) == 1 or source.sums_statistics:
        return
    if effect := _effect(reckoning, replace(reckoning.rules, one_shard=True)):
        message = (
            f"Each of the {len(source.layout.shards)} shards has its own df, N and avgdl. The "
            f"whole index's would change {effect}. {SHARD_CURE}"
        )
        yield Finding(cause="shard_statistics", message=message, effect=effect.to_dict())


def _one_byte_lengths(reckoning: Reckoning) -> Iterator[Finding]:
    rounded = [
        (int(lost.max()), name, int(inverted.lengths[lost.argmax()]))
        for name, shards in reckoning.counts.fields.items()
        for inverted in shards
        if (lost := inverted.lengths - stored_length(inverted.lengths)).any()
    ]
    if rounded and (effect := _effect(reckoning, replace(reckoning.rules, exact_lengths=True))):
        lost_most, name, length = max(rounded)
        message = (
            f"The engine keeps a length in one byte, rounding down above 40: {length:,} tokens of "
            f"{name} count as {length - lost_most:,}. Exact lengths would change {effect}."
        )
        yield Finding(cause="one_byte_lengths", message=message, effect=effect.to_dict())


def _stacked_tokens(reckoning: Reckoning) -> Iterator[Finding]:
    counts = reckoning.counts
    surplus = {
        name: sum(len(each.places) for each in shards) / length - 1
        for name, shards in counts.fields.items()
        if (length := sum(int(each.lengths.sum()) for each in shards))
    }
    if not (stacked := [f"{name} {share:.1%}" for name, share in surplus.items() if share > 0]):
        return
    message = (
        "Tokens stacked at one position, such as index-time synonyms, count in avgdl but in no "
        f"document's length, so avgdl is above the mean length ({', '.join(stacked)})."
    )
    finding = Finding(cause="synonyms_in_avgdl", message=message)
    if counts.whole:
        effect = Effect.between(
            reckoning.hits(Rules()), reckoning.hits(Rules(stacked_in_average=False))
        )
        finding["message"] += f" Leaving them out would change {effect}."
        finding["effect"] = effect.to_dict()
    finding["message"] += " Synonyms applied at search time avoid this."
    yield finding


def _k1_factor(reckoning: Reckoning) -> Iterator[Finding]:
    dialect = reckoning.counts.source.dialect
    models = {leaf.similarity for plan in reckoning.plans for leaf in leaves(plan.root)}
    if not any(isinstance(model, BM25) and model.type_name == "BM25" for model in models):
        return
    if dialect.legacy_bm25:
        other = _WITHOUT_FACTOR
        opening = "These scores carry BM25's (k1 + 1) factor, which OpenSearch 3 drops. There,"
    else:
        other = _WITH_FACTOR
        opening = "These scores lack BM25's (k1 + 1) factor. On OpenSearch 2 or Elasticsearch,"
    try:
        effect = _effect(reckoning, replace(reckoning.rules, dialect=other))
    except (NotReplayableError, InputError):
        return  # The other engine has no such query.
    outcome = "no query's top 10 would change"
    if effect.reordered:
        named = ", ".join(effect.reordered[:_QUERIES_NAMED])
        more = ", ..." if len(effect.reordered) > _QUERIES_NAMED else ""
        outcome = (
            f"{effect.pages} would change ({named}{more}). On OpenSearch 3, the similarity type "
            "LegacyBM25 and use_similarity on keyword fields keep the older scores"
        )
    yield Finding(cause="k1_factor", message=f"{opening} {outcome}.", effect=effect.to_dict())
