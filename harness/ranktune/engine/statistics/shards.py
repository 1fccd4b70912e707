"""Searching one shard at a time, inside the index's consistent view."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ranktune.engine.bodies import Json, flat_settings
from ranktune.engine.client import Engine, Params
from ranktune.engine.index import EngineIndex, hits_of
from ranktune.engine.view import View
from ranktune.errors import NotReplayableError

IN_INDEX_ORDER = ["_doc", "_seq_no"]
"""A hit's first sort value places it in the shard, and its second can find it again."""
BARE_HITS = {"sort": IN_INDEX_ORDER, "stored_fields": "_none_"}
_LARGEST_PAGE = 10_000
_SEARCHES_A_BATCH = 100


@dataclass(frozen=True, eq=False)
class Shard:
    engine: Engine
    index: str
    number: int
    preference: str
    view: View
    page: int
    """The most hits that one search may ask for."""
    slice: Json | None = None
    shares_name: bool = False
    """True where the view covers other indices too."""

    def search(self, body: Json, keep: Sequence[str], params: Params = None) -> Json:
        return self.view.one(self._narrowed(body), keep, params)

    def searches(self, bodies: Sequence[Json], keep: Sequence[str]) -> list[Json]:
        narrowed = [self._narrowed(body) for body in bodies]
        return [
            answer
            for start in range(0, len(narrowed), _SEARCHES_A_BATCH)
            for answer in self.view.many(narrowed[start : start + _SEARCHES_A_BATCH], keep)
        ]

    def pages(
        self, body: Json, parts: Sequence[str] = (), params: Params = None
    ) -> Iterator[list[Json]]:
        """Every hit in index order, with its sort values and these other parts."""
        body = {**BARE_HITS, "size": self.page, **body}
        while hits := hits_of(self.search(body, hit_parts(*parts), params)):
            yield hits
            if len(hits) < body["size"]:
                return
            body = body | {"search_after": hits[-1]["sort"]}

    def _narrowed(self, body: Json) -> Json:
        body = {"track_total_hits": False, "query": {"match_all": {}}, **body}
        if self.slice:
            body["slice"] = self.slice
        if self.shares_name:
            body["query"] = filtered(body["query"], {"term": {"_index": self.index}})
        return body


def filtered(query: Json, condition: Json | None) -> Json:
    """The same scores, for fewer documents."""
    return {"bool": {"must": query, "filter": condition}} if condition else query


def hit_parts(*parts: str) -> list[str]:
    return [f"hits.hits.{part}" for part in ("sort", *parts)]


def list_shards(index: EngineIndex) -> list[Shard]:
    """In the order in which the engine breaks ties: by shard number, then by index name."""
    settings = {name: flat_settings(b.get("settings", {})) for name, b in index.bodies.items()}
    counts = {name: int(flat.get("index.number_of_shards", 1)) for name, flat in settings.items()}
    windows = (int(flat.get("index.max_result_window", 10_000)) for flat in settings.values())
    page = min(_LARGEST_PAGE, *windows)
    copies = _copies(index, sum(counts.values()))

    shards = []
    for place, (number, name, node) in enumerate(copies):
        preference = f"_shards:{number}" + (f"|_prefer_nodes:{node}" if node else "")
        # Without the user's search type, so that each shard scores by its own statistics; and
        # uncached, since these answers would push the user's own out of the request cache.
        params = {"request_cache": "false"} | ({} if index.view.pit else {"preference": preference})
        view = View(index.engine, index.name, params)
        view.pit = index.view.pit
        # A point in time takes no preference, but as many slices as shards are the shards.
        # Elasticsearch counts those of the whole search, and OpenSearch those of each index.
        elastic = index.engine.dialect.product == "elasticsearch"
        id_, most = (place, len(copies)) if elastic else (number, counts[name])
        part = {"id": id_, "max": most} if view.pit and most > 1 else None
        shared = len(counts) > 1
        shards.append(Shard(index.engine, name, number, preference, view, page, part, shared))
    return shards


def _copies(index: EngineIndex, count: int) -> list[tuple[int, str, str | None]]:
    """Each shard's number, its index, and the node to keep to, as replicas number differently."""
    if index.engine.serverless:
        if len(index.bodies) > 1:
            raise NotReplayableError("Serverless does not tell the shards of several indices.")
        count = index.view.one({"size": 0}, ["_shards"])["_shards"]["total"]
        return [(number, max(index.bodies), None) for number in range(count)]
    if count == 1 and (index.owned or index.view.pit):
        return [(0, max(index.bodies), None)]
    # Routing, in the URL or in an alias, leaves shards out.
    chosen = {k: v for k, v in index.url_params.items() if k in ("routing", "preference")}
    listed = index.request("GET", "_search_shards", params={"preference": "ranktune"} | chosen)
    return sorted((one["shard"], one["index"], one["node"]) for one, *_ in listed["shards"])
