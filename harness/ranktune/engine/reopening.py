"""Changing static settings, which means closing the index for a moment."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from ranktune.engine.client import Engine, path_of
from ranktune.errors import EngineError


class Request(NamedTuple):
    method: str
    path: str
    body: Any = None
    params: dict[str, Any] | None = None


def reopening_requests(engine: Engine, name: str, update: dict[str, Any]) -> list[Request]:
    if not update:
        return [Request("POST", path_of(name, "_open"))]
    if engine.serverless:
        return [Request("PUT", path_of(name, "_settings"), update, {"reopen": "true"})]
    return [
        Request("POST", path_of(name, "_close"), None, {"wait_for_active_shards": "0"}),
        Request("PUT", path_of(name, "_settings"), update),
        Request("POST", path_of(name, "_open")),
    ]


def update_static_settings(engine: Engine, name: str, update: dict[str, Any]) -> None:
    """The last request, which opens the index, is sent whatever becomes of the others."""
    # Ctrl-C reaches only the main thread. An open sent while a close is under way does nothing.
    with ThreadPoolExecutor(1) as uninterrupted:
        uninterrupted.submit(_send, engine, name, reopening_requests(engine, name, update)).result()


def _send(engine: Engine, name: str, requests: list[Request]) -> None:
    *changes, opening = requests
    try:
        for request in changes:
            if not engine.request(*request).get("acknowledged"):
                raise EngineError(f"{engine.url} did not acknowledge {request.path} in time.")
    finally:
        try:
            opened = engine.request(*opening)
        except EngineError as error:
            raise EngineError(
                f"{error} {name} may still be closed: send {opening.method} {opening.path}."
            ) from error
    if not opened.get("shards_acknowledged", True):
        raise EngineError(f"{name} is open, but its shards have not started. Check its health.")
