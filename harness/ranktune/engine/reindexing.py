"""Copying an index's documents into another, inside the cluster."""

import time
from contextlib import suppress
from dataclasses import replace

from ranktune.engine.bodies import Json
from ranktune.engine.bulk import check_count
from ranktune.engine.client import Engine, path_of
from ranktune.engine.failures import TransientError, reason_of
from ranktune.errors import EngineError, InputError
from ranktune.index.schema import is_true
from ranktune.progress import Advance, task

# After this the copy goes on as a task, since proxies cut long requests.
_DIRECT_SECONDS = 5
_POLL_SECONDS = 1


def check_copyable(name: str, body: Json) -> None:
    source = body["mappings"].get("_source", {})
    if not is_true(source.get("enabled", True)) or source.get("includes") or source.get("excludes"):
        raise InputError(
            f"{name} does not keep whole documents in _source, so a copy of it would lose fields. "
            "Build the new index from your own data."
        )


def reindex_body(source: str, target: str) -> Json:
    return {
        "conflicts": "proceed",
        "source": {"index": source},
        # The documents have been through their ingest pipeline already.
        "dest": {"index": target, "op_type": "create", "pipeline": "_none"},
    }


def reindex(engine: Engine, source: str, target: str) -> None:
    """Each document keeps its routing, and its order within its shard."""
    body = reindex_body(source, target)
    brief = replace(engine, limits=replace(engine.limits, timeout=_DIRECT_SECONDS))
    total = engine.request("GET", path_of(source, "_count"))["count"]

    def attempt() -> int:
        try:
            answer = brief.attempt("POST", "/_reindex", body)
        except TransientError:
            if not (running := _tasks(engine, target)):
                raise
            return _await(engine, target, running, advance)
        if answer["failures"] or answer["timed_out"]:
            raise EngineError(f"Copying {source} failed: {reason_of(answer['failures'])}.")
        return int(answer["total"])

    with task(f"Copying {source}", total) as advance:
        try:
            copied = engine.limits.retrying(attempt)
        except BaseException:
            cancel_reindexing(engine, target)
            raise
        check_count(engine, target, copied or total)


def cancel_reindexing(engine: Engine, target: str) -> None:
    """A task that outlived its target would create the index anew."""
    once = replace(engine, limits=replace(engine.limits, retries=0))
    with suppress(EngineError):
        for name in _tasks(once, target):
            once.request("POST", f"/_tasks/{name}/_cancel", None, {"wait_for_completion": True})


def _await(engine: Engine, target: str, running: dict[str, Json], advance: Advance) -> int:
    total = done = 0
    while running:
        status = next(iter(running.values()))["status"]
        advance(status["created"] - done)
        total, done = status["total"], status["created"]
        time.sleep(_POLL_SECONDS)
        running = _tasks(engine, target)
    return total


def _tasks(engine: Engine, target: str) -> dict[str, Json]:
    params = {"actions": "*reindex", "detailed": True}
    nodes = engine.request("GET", "/_tasks", None, params).get("nodes", {}).values()
    return {
        name: about
        for node in nodes
        for name, about in node["tasks"].items()
        if f" to [{target}]" in about.get("description", "")
    }
