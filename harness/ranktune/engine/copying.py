"""A scratch copy of a user's index, for settings that the original must not see."""

import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from ranktune.engine.bodies import Json, flat_settings, updated
from ranktune.engine.client import path_of
from ranktune.engine.index import EngineIndex, describe
from ranktune.engine.reindexing import check_copyable, reindex
from ranktune.engine.room import check_room
from ranktune.engine.scratch import empty_scratch

_SHARDING = ("number_of_shards", "number_of_routing_shards", "routing_partition_size")
_ALIAS_PARTS = ("filter", "search_routing")


@contextmanager
def scratch_copy(index: EngineIndex, body: Json) -> Iterator[EngineIndex]:
    """The same documents in the same shards, under `body`. Deleted documents are not copied."""
    engine = replace(index.engine, read_only=False)
    for name, original in index.bodies.items():
        check_copyable(name, original)
    check_room(engine, index.name)
    described = describe(engine, index.name)
    run = secrets.token_hex(8)
    bodies: dict[str, Json] = {}
    with ExitStack() as stack:
        # Ties between indices fall by name, so the copies' names sort as the originals' do.
        for number, (source, about) in enumerate(sorted(described.items())):
            own = updated(body, _own_settings(about, engine.serverless))
            name = stack.enter_context(empty_scratch(engine, own, f"{run}-{number:03}"))
            reindex(engine, source, name)
            # Statistics count what an alias's filter hides, so all is copied and then filtered.
            alias = about.get("aliases", {}).get(index.name, {})
            kept = {part: alias[part] for part in _ALIAS_PARTS if part in alias}
            engine.request("PUT", path_of(name, f"_alias/ranktune-copy-{run}"), kept)
            bodies[name] = own
        yield EngineIndex(engine, f"ranktune-copy-{run}", bodies, index.url_params, owned=True)


def _own_settings(described: Json, serverless: bool) -> Json:
    settings = flat_settings(described["settings"])
    own = {f"index.{name}": settings.get(f"index.{name}") for name in _SHARDING}
    own |= {"index.default_pipeline": None, "index.final_pipeline": None}
    # Hidden, so that a search over every index does not meet each document twice.
    return own if serverless else own | {"index.hidden": True}
