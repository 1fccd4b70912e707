"""An index on an engine: the user's, which is only read, or a scratch one of ours."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import orjson

from ranktune.collection.types import Hit
from ranktune.engine.bodies import (
    Json,
    flat_settings,
    portable,
    similarity_update,
    updated,
)
from ranktune.engine.client import Engine, Params, path_of
from ranktune.engine.failures import RefusedError, RejectedQueryError
from ranktune.engine.owner import LOADING
from ranktune.engine.reopening import update_static_settings
from ranktune.engine.view import View
from ranktune.errors import EngineError, InputError, suggest
from ranktune.index.schema import is_true

_SEARCHES_A_BATCH = 100
_HITS_A_BATCH = 20_000
_DOCUMENTS_A_SEARCH = 500
_NUMBERED = {"stored_fields": "_none_", "seq_no_primary_term": True}
_FOR_DISPLAY = {
    *("aggs", "aggregations", "highlight", "suggest", "explain", "profile", "from"),
    *("fields", "docvalue_fields", "script_fields", "stored_fields"),
}


class EngineIndex:
    def __init__(
        self,
        engine: Engine,
        name: str,
        bodies: Mapping[str, Json],
        url_params: Mapping[str, str] | None = None,
        owned: bool = False,
    ) -> None:
        self.engine = engine if owned else replace(engine, read_only=True)
        self.name = name
        self.owned = owned
        self.url_params = dict(url_params or {})
        self.bodies = dict(bodies)
        """The create-index body of each concrete index behind the name."""
        self.view = View(self.engine, name, self.url_params)
        self.loaded_ids: list[str] | None = None
        """Where ranktune loaded one shard: the id of each document, by its `_seq_no`."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.view.close()

    def plain(self) -> Self:
        """The same view of the same shards, without URL parameters such as `search_type`."""
        plain = copy.copy(self)
        plain.view = self.view.plain()
        return plain

    def body(self) -> Json:
        """Settings and mappings as a create-index body; of the last index, if there are several."""
        return copy.deepcopy(self.bodies[max(self.bodies)])

    def request(self, method: str, endpoint: str, body: Any = None, params: Params = None) -> Any:
        """A request to an endpoint of this index, such as `_analyze`. It is outside the view."""
        return self.engine.request(method, path_of(self.name, endpoint), body, params)

    def responses(
        self, bodies: Sequence[Json], keep: Sequence[str] = (), batch: int = _SEARCHES_A_BATCH
    ) -> list[Json]:
        """Each search's whole answer, from the view. `keep` trims it, as `filter_path` does."""
        batches = self.engine.limits.map(
            lambda first: self.view.many(bodies[first : first + batch], keep, first),
            range(0, len(bodies), batch),
        )
        return [answer for answers in batches for answer in answers]

    def search(self, bodies: Sequence[Json], size: int) -> list[list[Hit]]:
        """Each search's first hits, in the engine's order."""
        lean = [_only_hits(body, size) for body in bodies]
        # Reading `_id` unpacks the stored document, which costs several times the search itself.
        ids = None if b'"inner_hits"' in orjson.dumps(lean, default=str) else self.loaded_ids
        if ids:
            lean = [body | _NUMBERED for body in lean]
        keep = ("hits.hits._seq_no" if ids else "hits.hits._id", "hits.hits._score")
        batch = max(1, min(_SEARCHES_A_BATCH, _HITS_A_BATCH // max(size, 1)))
        try:
            answers = self.responses(lean, keep, batch)
        except RefusedError as error:
            if error.status != 400:
                raise
            raise RejectedQueryError(error.reason, error.position) from error
        return [
            [Hit(ids[hit["_seq_no"]] if ids else hit["_id"], hit["_score"] or 0.0) for hit in hits]
            for hits in map(hits_of, answers)
        ]

    def documents(self, ids: Iterable[str]) -> dict[str, Json]:
        """The stored fields of those that exist. A search, since `_mget` knows no view or alias."""
        wanted = list(dict.fromkeys(ids))
        size = _DOCUMENTS_A_SEARCH
        bodies = [
            {"query": {"ids": {"values": wanted[at : at + size]}}, "size": size * 2}
            for at in range(0, len(wanted), size)
        ]
        answers = self.responses(bodies, ("hits.hits._id", "hits.hits._source"), batch=1)
        return {hit["_id"]: hit.get("_source", {}) for answer in answers for hit in hits_of(answer)}

    def set_similarities(self, definitions: Mapping[str, Mapping[str, Any]]) -> None:
        if not self.owned:
            raise EngineError(f"{self.name} is your index, so its similarity is left as it is.")
        if update := similarity_update(flat_settings(self.body().get("settings", {})), definitions):
            try:
                update_static_settings(self.engine, ",".join(self.bodies), update)
            except RefusedError as error:
                if error.status != 400:
                    raise
                raise InputError(f"The engine refuses the similarity: {error.reason}.") from error
            self.bodies |= {name: updated(body, update) for name, body in self.bodies.items()}


def open_index(
    engine: Engine, name: str, url_params: Mapping[str, str] | None = None
) -> EngineIndex:
    """A user's index or alias, as it is at this moment. Close it to release that view."""
    described = describe(engine, name)
    if closed := [concrete for concrete, about in described.items() if is_closed(about)]:
        raise EngineError(f"The index {closed[0]} is closed. Open it: POST /{closed[0]}/_open")
    if any(LOADING in about["mappings"].get("_meta", ()) for about in described.values()):
        raise InputError(f"{name} is not whole. Wait for the run that fills it, or run that again.")
    bodies = {concrete: portable(about) for concrete, about in described.items()}
    index = EngineIndex(engine, name, bodies, url_params)
    index.view.freeze()
    return index


def describe(engine: Engine, name: str) -> dict[str, Json]:
    """The settings, mappings and aliases of each concrete index behind a name."""
    try:
        found: dict[str, Json] = engine.request("GET", path_of(name))
    except RefusedError as error:
        if error.status not in (400, 404):
            raise
        found = {}
    if not found or name.startswith("_") or not name.strip("."):
        raise InputError(f'{engine.url} has no index "{name}". {_nearest(engine, name)}'.strip())
    return found


def is_closed(described: Json) -> bool:
    return is_true(flat_settings(described["settings"]).get("index.verified_before_close"))


def hits_of(answer: Json) -> list[Json]:
    """`filter_path` leaves out an empty list, and its parent too."""
    hits: list[Json] = answer.get("hits", {}).get("hits", [])
    return hits


def _nearest(engine: Engine, name: str) -> str:
    try:
        listed = engine.request("GET", "/_alias")
    except RefusedError:
        return ""
    names = {*listed, *(alias for about in listed.values() for alias in about.get("aliases", ()))}
    return suggest(name, sorted(known for known in names if not known.startswith(".")))


def _only_hits(body: Json, size: int) -> Json:
    lean = {key: value for key, value in body.items() if key not in _FOR_DISPLAY}
    if "sort" in lean:
        lean["track_scores"] = True
    return lean | {"size": size, "_source": False, "track_total_hits": False}
