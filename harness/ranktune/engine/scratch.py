"""Indices that last for one run. Each is known by its name and by a mark in its mapping."""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace

from ranktune.collection.types import Corpus
from ranktune.engine.bodies import Json, flat_settings, without
from ranktune.engine.bulk import create_index, fill, loading_settings
from ranktune.engine.client import Engine, path_of
from ranktune.engine.failures import RefusedError
from ranktune.engine.index import EngineIndex
from ranktune.engine.owner import is_abandoned, own_mark
from ranktune.engine.reindexing import cancel_reindexing
from ranktune.errors import EngineError
from ranktune.progress import say

PREFIX = "ranktune-scratch-"
# A scratch index joins no lifecycle of the user's, waits for no node of theirs, and has no replica.
_NOT_FOR_SCRATCH = ("lifecycle", "plugins", "opendistro", "routing", "auto_expand_replicas")
_MARK = "ranktune"
_CLEANING_RETRIES = 4


@contextmanager
def scratch_index(
    engine: Engine,
    body: Json,
    corpus: Corpus,
    url_params: Mapping[str, str] | None = None,
    total: int | None = None,
) -> Iterator[EngineIndex]:
    """The corpus in a new index, which is deleted afterwards. `total` is for the progress bar."""
    with empty_scratch(engine, body) as name:
        index = EngineIndex(engine, name, {name: body}, url_params, owned=True)
        index.loaded_ids = fill(engine, name, corpus, total)
        yield index


@contextmanager
def empty_scratch(engine: Engine, body: Json, run: str | None = None) -> Iterator[str]:
    remove_abandoned(engine, f"{PREFIX}*", _MARK)
    run = run or secrets.token_hex(8)
    name = PREFIX + run
    # No aliases: one in the user's body would put these documents into their live searches.
    marked = {
        "settings": without(flat_settings(body.get("settings", {})), _NOT_FOR_SCRATCH),
        "mappings": {**body.get("mappings", {}), "_meta": {_MARK: own_mark(run)}},
    }
    alone = {} if engine.serverless else {"index.number_of_replicas": 0}
    try:
        try:
            create_index(engine, name, marked, loading_settings(engine) | alone)
        except RefusedError as error:
            if error.status == 403:
                error.args = (f"{error} Allow the user to manage indices named {PREFIX}*.",)
            if "resource_already_exists_exception" not in error.kinds:  # Ours, sent twice.
                raise
        yield name
    finally:
        delete_index(engine, name)


def remove_abandoned(engine: Engine, pattern: str, mark_key: str) -> None:
    """Delete the indices under a name or pattern that bear the mark of a killed run."""
    params = {"expand_wildcards": "all", "filter_path": f"error,*.mappings._meta.{mark_key}"}
    with suppress(RefusedError):
        for name, about in engine.request(
            "GET", path_of(pattern, "_mapping"), None, params
        ).items():
            if is_abandoned(about["mappings"]["_meta"][mark_key], name.removeprefix(PREFIX)):
                cancel_reindexing(engine, name)
                delete_index(engine, name)


def delete_index(engine: Engine, name: str) -> None:
    """This runs on the way out, so its own failure must not hide the one before it."""
    limits = replace(engine.limits, retries=min(engine.limits.retries, _CLEANING_RETRIES))
    try:
        replace(engine, limits=limits).request("DELETE", path_of(name))
    except EngineError as error:
        if not (isinstance(error, RefusedError) and error.status in (403, 404)):
            say(f"The index {name} could not be deleted from {engine.url}.")
