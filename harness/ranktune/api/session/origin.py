"""What a result was made from, so that it can be made again."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from ranktune.collection.digests import judgments_digest, queries_digest
from ranktune.collection.types import Collection
from ranktune.options import Options

if TYPE_CHECKING:
    from ranktune.engine.client import Engine


def origin_of(
    options: Options, collection: Collection, engine: "Engine | None", fields: Sequence[str]
) -> dict[str, Any]:
    corpus = collection.corpus if options.index is None else None
    return {
        "ranktune": version("ranktune"),
        "engine": engine.description if engine else "embedded",
        "index": options.index,
        "fields": list(fields),
        "analyzer": options.analyzer,
        "model": options.model,
        "corpus": corpus.digest() if corpus else None,
        "queries": queries_digest(collection.queries),
        "judgments": judgments_digest(collection.judgments),
        "split": collection.split,
        "metric_style": options.metric_style,
        "seed": options.seed,
        "now": options.now,
    }
