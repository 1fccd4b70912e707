"""An index for the user to keep: whole and with no mark of ours, or not there at all."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ranktune.engine.bodies import Json, flat_settings
from ranktune.engine.bulk import create_index, loading_settings
from ranktune.engine.client import Engine, path_of
from ranktune.engine.failures import RefusedError
from ranktune.engine.owner import LOADING, own_mark
from ranktune.engine.scratch import delete_index, remove_abandoned
from ranktune.errors import EngineError, InputError


@contextmanager
def lasting_index(engine: Engine, name: str, body: Json) -> Iterator[None]:
    """A new index for the block to fill. Until the block ends it is marked as unfinished."""
    remove_abandoned(engine, name, LOADING)
    if _meta_of(engine, name) is not None:
        raise InputError(
            f'{engine.url} has an index "{name}" already, and ranktune never replaces one. '
            "Choose another name with --index, or delete that one yourself."
        )
    settings, mappings = flat_settings(body.get("settings", {})), body.get("mappings", {})
    mark, hurried = own_mark(name), loading_settings(engine)
    marked = {"settings": settings, "mappings": {**mappings, "_meta": {LOADING: mark}}}
    try:
        try:
            create_index(engine, name, marked, hurried)
        except RefusedError:
            if not _is_marked(engine, name, mark):  # Else it is ours, from a request sent twice.
                raise
        yield
        if hurried:
            usual = {key: settings.get(key) for key in hurried}
            engine.request("PUT", path_of(name, "_settings"), usual)
            engine.request("POST", path_of(name, "_flush"))
        # Aliases come last, so that nobody searches half an index.
        aliases = body.get("aliases", {}).items()
        if actions := [{"add": {"index": name, "alias": each, **how}} for each, how in aliases]:
            engine.request("POST", "/_aliases", {"actions": actions})
        engine.request("PUT", path_of(name, "_mapping"), {"_meta": mappings.get("_meta", {})})
    except BaseException:
        with suppress(EngineError):
            if _is_marked(engine, name, mark):
                delete_index(engine, name)
        raise


def _is_marked(engine: Engine, name: str, mark: Json) -> bool:
    return (_meta_of(engine, name) or {}).get(LOADING) == mark


def _meta_of(engine: Engine, name: str) -> Json | None:
    """None if the name is free."""
    try:
        found = engine.request("GET", path_of(name, "_mapping"))
    except RefusedError as error:
        if error.status != 404:
            raise
        return None
    meta: Json = found.get(name, {}).get("mappings", {}).get("_meta", {})
    return meta
