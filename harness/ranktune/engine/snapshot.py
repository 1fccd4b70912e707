"""A point in time: an index as it was at one moment, statistics included."""

import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ranktune.engine.client import Engine, path_of
from ranktune.engine.failures import whole_answer
from ranktune.errors import EngineError

_KEEP_ALIVE = "5m"
_RENEWAL_SECONDS = 60


class PointInTime:
    """It is renewed while this process lives, and so expires soon after one that is killed."""

    def __init__(self, engine: Engine, name: str, params: Mapping[str, str]) -> None:
        self._engine = engine
        self._elastic = engine.dialect.product == "elasticsearch"
        self._closed = threading.Event()
        path = path_of(name, "_pit" if self._elastic else "_search/point_in_time")
        # By default OpenSearch leaves out a shard that is down, and no later search says so.
        strict = {} if self._elastic else {"allow_partial_pit_creation": False}
        asked = {**params, **strict, "keep_alive": _KEEP_ALIVE}
        place = f"A search of {name} on {engine.url}"
        opened = engine.limits.retrying(
            lambda: whole_answer(place, engine.attempt("POST", path, None, asked))
        )
        self.id: str = opened["id" if self._elastic else "pit_id"]
        threading.Thread(target=self._renew, daemon=True).start()

    def pin(self, body: Mapping[str, Any]) -> dict[str, Any]:
        return {**body, "pit": {"id": self.id, "keep_alive": _KEEP_ALIVE}}

    def follow(self, answer: Mapping[str, Any]) -> None:
        """Elasticsearch may hand back a new id, which later searches must use."""
        self.id = answer.get("pit_id") or self.id

    def close(self) -> None:
        if self._closed.is_set():
            return
        self._closed.set()
        with suppress(EngineError):
            if self._elastic:
                self._engine.attempt("DELETE", "/_pit", {"id": self.id})
            else:
                self._engine.attempt("DELETE", "/_search/point_in_time", {"pit_id": [self.id]})

    def _renew(self) -> None:
        while not self._closed.wait(_RENEWAL_SECONDS):
            with suppress(EngineError):  # The next real search reports it.
                nothing = self.pin({"size": 0, "track_total_hits": False})
                self.follow(self._engine.attempt("POST", "/_search", nothing))
