"""Creating an index and filling it, in corpus order and with nothing lost."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import orjson

from ranktune.collection.types import Document
from ranktune.engine.bodies import METADATA_FIELDS, Json, flat_settings
from ranktune.engine.client import Engine, path_of
from ranktune.engine.failures import RefusedError, TransientError, failure, reason_of
from ranktune.errors import EngineError, InputError
from ranktune.progress import task

Batch = list[tuple[str, bytes]]
_FIRST_BATCH_BYTES = 256 * 1024
_BATCH_BYTES = 4 * 1024 * 1024


def loading_settings(engine: Engine) -> Json:
    """Ties fall in index order. One writer keeps that the corpus's, unless segments merge."""
    if engine.serverless:
        return {}
    settings = {
        "index.refresh_interval": "-1",
        "index.translog.durability": "async",
        "index.merge.policy.segments_per_tier": 10_000,
    }
    if engine.dialect.product == "opensearch" and engine.dialect.version >= (2, 1):
        settings["index.merge_on_flush.enabled"] = False
    return settings


def create_index(engine: Engine, name: str, body: Json, settings: Json) -> None:
    """`settings` win over the body's."""
    merged = {**body, "settings": flat_settings(body.get("settings", {})) | settings}
    try:
        created = engine.request("PUT", path_of(name), merged)
    except RefusedError as error:
        if error.status != 400 or error.kinds & {
            "resource_already_exists_exception",
            "validation_exception",
        }:
            raise
        raise InputError(
            f"{engine.description} refuses the index's definition: {error.reason}. "
            "Mend the analyser, similarity or mapping that it names."
        ) from error
    if not created.get("shards_acknowledged", True):
        raise EngineError(f"The shards of {name} did not start. Check the cluster's disk space.")


def fill(
    engine: Engine, name: str, documents: Iterable[Document], total: int | None = None
) -> list[str] | None:
    """Send the documents and make them searchable. The next batch is read while one is indexed.

    Returns the ids in order if each document's `_seq_no` is its place there, as on one shard.
    """
    ids: list[str] = []
    sent: list[Future[bool]] = []
    with task("Loading the corpus", total) as advance, ThreadPoolExecutor(1) as writer:
        for batch in _batches(documents):
            if sent:
                sent[-1].result()
            sent.append(writer.submit(_send, engine, name, batch, len(ids)))
            ids += (identifier for identifier, _ in batch)
            advance(len(batch))
        numbered = [each.result() for each in sent]
        check_count(engine, name, len(ids))
    return ids if all(numbered) else None


def check_count(engine: Engine, name: str, expected: int) -> None:
    def attempt() -> None:
        engine.attempt("POST", path_of(name, "_refresh"))
        found = engine.attempt("GET", path_of(name, "_count"))["count"]
        if found != expected:
            raise TransientError(
                f"{name} on {engine.url} holds {found:,} documents, not {expected:,}. Check the "
                "cluster's health, and whether an ingest pipeline drops documents."
            )

    engine.limits.retrying(attempt)


def _batches(documents: Iterable[Document]) -> Iterator[Batch]:
    batch: Batch = []
    size, limit = 0, _FIRST_BATCH_BYTES
    for document in documents:
        lines = _lines(document)
        batch.append((document.id, lines))
        size += len(lines)
        if size >= limit:
            yield batch
            batch, size, limit = [], 0, min(limit * 4, _BATCH_BYTES)
    if batch:
        yield batch


def _lines(document: Document) -> bytes:
    identifier, fields = document
    if not METADATA_FIELDS.isdisjoint(fields):
        fields = {name: value for name, value in fields.items() if name not in METADATA_FIELDS}
    source = orjson.dumps(fields, default=str, option=orjson.OPT_SERIALIZE_NUMPY)
    # `create`, because a batch that is sent twice must not leave deleted copies in the statistics.
    return b'{"create":{"_id":%b}}\n%b\n' % (orjson.dumps(identifier), source)


def _send(engine: Engine, name: str, batch: Batch, first: int) -> bool:
    """Whether the documents got the sequence numbers from `first` on."""
    waiting = batch

    def attempt() -> bool:
        nonlocal waiting
        lines = b"".join(lines for _, lines in waiting)
        params = {"filter_path": "error,items.*.status,items.*._seq_no,items.*.error"}
        answer = engine.attempt("POST", path_of(name, "_bulk"), lines, params)
        items = [next(iter(item.values())) for item in answer.get("items", ())]
        if len(items) != len(waiting):
            raise TransientError(f"{engine.url} answered for only some documents of a batch.")
        if all(item["status"] == 409 for item in items):
            return False  # The batch arrived before, and only its answer was lost.
        failed = [
            (sent, item) for sent, item in zip(waiting, items, strict=True) if "error" in item
        ]
        errors = [_item_error(engine, sent[0], item) for sent, item in failed]
        waiting = [sent for sent, _ in failed]
        if errors:
            raise min(errors, key=lambda error: isinstance(error, TransientError))
        return [item.get("_seq_no") for item in items] == list(range(first, first + len(batch)))

    return engine.limits.retrying(attempt)


def _item_error(engine: Engine, identifier: str, item: dict[str, Any]) -> Exception:
    if item["status"] == 400:
        return InputError(
            f'The engine refuses the document "{identifier}": {reason_of(item["error"])}. '
            "Mend the document, or give the field another type with --mapping."
        )
    return failure(f'Loading "{identifier}" into {engine.url}', item["status"], item["error"])
