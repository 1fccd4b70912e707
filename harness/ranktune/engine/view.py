"""One consistent view of an index, and searches of it that are whole or an error."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import orjson

from ranktune.engine.bodies import Json
from ranktune.engine.client import Engine, Params, path_of
from ranktune.engine.failures import RefusedError, TransientError, whole_answer
from ranktune.engine.snapshot import PointInTime
from ranktune.progress import say

_CHOOSE_SHARDS = ("preference", "routing", "expand_wildcards")
_FIT_A_BATCH = {*_CHOOSE_SHARDS, "search_type", "request_cache"}
_STATUS = ("status", "pit_id", "error", "timed_out", "_shards.failed", "_shards.failures")
_COUNTS = ("_shards.total", "_shards.successful")


class View:
    """A point in time where the index may change under us, else the index itself."""

    def __init__(self, engine: Engine, name: str, url_params: Mapping[str, str]) -> None:
        self._engine = engine
        self._name = name
        self._url_params = dict(url_params)
        self.pit: PointInTime | None = None

    def freeze(self) -> None:
        chosen = {k: v for k, v in self._url_params.items() if k in _CHOOSE_SHARDS}
        try:
            self.pit = PointInTime(self._engine, self._name, chosen)
        except RefusedError as error:
            # The same copy of each shard every time, since replicas differ in their statistics.
            self._url_params.setdefault("preference", "ranktune")
            say(f"No point in time ({error.reason}), so writes to {self._name} may move scores.")
        else:
            self._url_params = {k: v for k, v in self._url_params.items() if k not in chosen}

    def plain(self) -> "View":
        plain = copy.copy(self)
        plain._url_params = {k: v for k, v in self._url_params.items() if k in _CHOOSE_SHARDS}
        return plain

    def close(self) -> None:
        if self.pit:
            self.pit.close()

    def one(self, body: Json, keep: Sequence[str] = (), params: Params = None) -> Json:
        """One `_search`. `keep` names the parts of the answer to send, as in `filter_path`."""
        path = "/_search" if self.pit else path_of(self._name, "_search")
        params = {**self._url_params, **(params or {}), **_filter("", keep)}

        def attempt() -> Json:
            return self._whole(self._engine.attempt("POST", path, self._pinned(body), params))

        return self._engine.limits.retrying(attempt)

    def many(self, bodies: Sequence[Json], keep: Sequence[str] = (), first: int = 0) -> list[Json]:
        """One `_msearch`, of which only the searches that fail are sent again.

        A `RefusedError` has the `position` of its search, counted from `first`.
        """
        answers: dict[int, Json] = {}

        def attempt() -> list[Json]:
            waiting = [place for place in range(len(bodies)) if place not in answers]
            setback = None
            for place, answer in zip(waiting, self._send(bodies, waiting, keep), strict=True):
                try:
                    answers[place] = self._whole(answer)
                except TransientError as error:
                    setback = error
                except RefusedError as error:
                    error.position = first + place
                    raise
            if setback:
                raise setback
            return [answers[place] for place in range(len(bodies))]

        if self._url_params.keys() <= _FIT_A_BATCH and len(bodies) > 1:
            # A body that does not parse fails the whole batch, which does not say whose it was.
            try:
                return self._engine.limits.retrying(attempt)
            except RefusedError as error:
                if error.status not in (400, 403, 413):
                    raise
        for place, body in enumerate(bodies):
            try:
                answers[place] = answers.get(place) or self.one(body, keep)
            except RefusedError as error:
                error.position = first + place
                raise
        return [answers[place] for place in range(len(bodies))]

    def _send(self, bodies: Sequence[Json], places: list[int], keep: Sequence[str]) -> list[Json]:
        style = orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY
        header = orjson.dumps(self._url_params, option=style)
        lines = b"".join(
            header + orjson.dumps(self._pinned(bodies[p]), option=style) for p in places
        )
        path = "/_msearch" if self.pit else path_of(self._name, "_msearch")
        params = {"max_concurrent_searches": self._engine.limits.concurrency}
        answer = self._engine.attempt("POST", path, lines, params | _filter("responses.", keep))
        responses: list[Json] = answer.get("responses", []) if isinstance(answer, dict) else []
        if len(responses) != len(places):
            raise TransientError(f"{self._engine.url} answered only some searches of a batch.")
        return responses

    def _pinned(self, body: Json) -> Json:
        return self.pit.pin(body) if self.pit else body

    def _whole(self, answer: Json) -> Json:
        place = f"A search of {self._name} on {self._engine.url}"
        whole = whole_answer(place, answer)
        if self.pit:
            self.pit.follow(whole)
        return whole


def _filter(prefix: str, keep: Sequence[str]) -> dict[str, Any]:
    if not keep:
        return {}
    paths = [prefix + path for path in (*keep, *_STATUS, *_COUNTS)]
    return {"filter_path": ",".join(dict.fromkeys([*paths, "error"]))}
