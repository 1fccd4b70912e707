"""What an index's settings and counts alone say about its scores."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NotRequired, TypedDict

from ranktune.errors import NotReplayableError
from ranktune.index.schema import Schema

if TYPE_CHECKING:
    from ranktune.api.session.session import Session
    from ranktune.engine.statistics.source import EngineSource

SHARD_CURE = "Search with search_type=dfs_query_then_fetch, or reindex into one shard."
DELETION_CURE = (
    "Reindex, or let a minute pass and then flush and force-merge with only_expunge_deletes."
)
_NOTICEABLE_DELETIONS = 0.01


class Finding(TypedDict):
    cause: str
    message: str
    effect: NotRequired[dict[str, Any]]
    """How far it moves scores and rankings, where that was measured."""


def index_findings(session: "Session") -> list[Finding]:
    """Those that cost a request at most."""
    if session.index is None:
        return []
    from ranktune.engine.failures import RefusedError
    from ranktune.engine.statistics.source import EngineSource

    assert isinstance(session.source, EngineSource)
    findings = list(setting_findings(session))
    # A sweep on the engine needs no statistics, and must not be lost for want of them.
    with suppress(RefusedError, NotReplayableError):
        findings += _count_findings(session.source)
    return findings


def _count_findings(source: "EngineSource") -> Iterator[Finding]:
    if (shards := len(source.layout.shards)) > 1 and not source.sums_statistics:
        message = f"Each of the {shards} shards scores by its own statistics. {SHARD_CURE}"
        yield Finding(cause="shard_statistics", message=message)
    live, deleted = (0, 0) if source.index.owned else live_and_deleted(source)
    if deleted > _NOTICEABLE_DELETIONS * live:
        message = f"{deletions_text(source)}, so scores will drift as segments merge."
        yield Finding(cause="deleted_documents", message=message)


def live_and_deleted(source: "EngineSource") -> tuple[int, int]:
    live, deleted = map(sum, zip(*source.document_counts, strict=True))
    return live, deleted


def deletions_text(source: "EngineSource") -> str:
    live, deleted = live_and_deleted(source)
    # As a share, since the engine counts each nested object as a document.
    counts = f" ({deleted / (live + deleted):.1%} of the index)" if deleted else ""
    return f"Deleted or overwritten documents{counts} still count in df, N and avgdl"


def setting_findings(session: "Session") -> Iterator[Finding]:
    """Similarity settings that do nothing."""
    assert session.index is not None
    bodies = [session.index_body] if session.index.owned else session.index.bodies.values()
    messages = {
        message: cause
        for schema in map(Schema.from_body, bodies)
        for cause, message in _idle_settings(schema, list(session.ranking.fields))
    }
    return (Finding(cause=cause, message=message) for message, cause in messages.items())


def _idle_settings(schema: Schema, searched: list[str]) -> Iterator[tuple[str, str]]:
    fields = [field for field in map(schema.field, searched) if field and field.type == "text"]
    templates = schema.body.get("mappings", {}).get("dynamic_templates", [])
    used = {field.similarity for field in schema.fields.values()} | {"default"}
    used |= {
        each.get("mapping", {}).get("similarity") for one in templates for each in one.values()
    }
    for name in sorted(schema.similarities.keys() - used):
        yield (
            "unused_similarity",
            f'No field uses the similarity "{name}", so it does nothing. Name it "default", or '
            f'reindex with "similarity": "{name}" in the mapping of each field that should.',
        )
    pinned = [field.name for field in fields if field.similarity == "BM25"]
    if pinned and "default" in schema.similarities:
        yield (
            "unused_similarity",
            f'The similarity "default" does not reach {", ".join(pinned)}: the mapping names the '
            'built-in "BM25", which stays at k1 = 1.2 and b = 0.75. Reindex without that name.',
        )
    if flat := [field.name for field in fields if not field.norms]:
        yield (
            "no_lengths",
            f"Norms are off for {', '.join(flat)}, so every document there has length 1 and b "
            "cannot tell long from short. Reindex with norms to tune it.",
        )
    if once := [field.name for field in fields if field.index_options == "docs"]:
        yield (
            "no_frequencies",
            f"With index_options: docs, every frequency in {', '.join(once)} is 1, so k1 cannot "
            "reward repetition. Reindex with freqs or positions to tune it.",
        )
