"""An index that a session searches, with the statistics that have been read from it."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from ranktune.collection.profile import profile
from ranktune.collection.types import Corpus
from ranktune.engine.bodies import flat_settings, without
from ranktune.index.source import Source
from ranktune.options import Options
from ranktune.scoring.evidence import Evidence

if TYPE_CHECKING:
    from ranktune.engine.client import Engine
    from ranktune.engine.index import EngineIndex
    from ranktune.index.embedded import EmbeddedIndex


class Holding:
    def __init__(self, store: "EngineIndex | EmbeddedIndex", embedded: bool) -> None:
        self._store = cast(Any, store)
        self.index: EngineIndex | None = None if embedded else self._store
        self.stack = ExitStack()
        self._copies: list[tuple[dict[str, Any], Holding]] = []

    @cached_property
    def evidence(self) -> Evidence:
        if self.index is None:
            return Evidence(self._store)
        from ranktune.engine.statistics.source import EngineSource

        source = EngineSource(self.index)
        self.stack.callback(source.close)
        return Evidence(source)

    @property
    def source(self) -> Source:
        return self.evidence.source

    def copy(self, body: dict[str, Any]) -> "Holding":
        """A scratch copy of an engine's index, made once, that lasts as long as this holding."""
        from ranktune.engine.copying import scratch_copy

        assert self.index is not None
        for built_from, copy in self._copies:
            if differ_only_in_similarity(built_from, body):
                return copy
        copy = Holding(self.stack.enter_context(scratch_copy(self.index, body)), embedded=False)
        self.stack.enter_context(copy.stack)
        self._copies.append((body, copy))
        return copy

    def documents(self, ids: Collection[str]) -> dict[str, dict[str, Any]]:
        return dict(self._store.documents(ids))


@contextmanager
def hold_corpus(
    corpus: Corpus, body: dict[str, Any], engine: "Engine | None", options: Options
) -> Iterator[Holding]:
    """In a scratch index on the engine, or with no engine in the embedded index."""
    if engine is None:
        from ranktune.index.embedded import open_embedded

        yield Holding(open_embedded(corpus, body), embedded=True)
        return
    from ranktune.engine.scratch import scratch_index

    with scratch_index(engine, body, corpus, options.url_param, profile(corpus).count) as index:
        holding = Holding(index, embedded=False)
        with holding.stack:
            yield holding


@contextmanager
def hold_index(name: str, engine: "Engine", options: Options) -> Iterator[Holding]:
    from ranktune.engine.index import open_index

    with open_index(engine, name, options.url_param) as index:
        holding = Holding(index, embedded=False)
        with holding.stack:
            yield holding


def differ_only_in_similarity(one: dict[str, Any], other: dict[str, Any]) -> bool:
    """Then one index serves both bodies, since definitions can change without a reindex."""

    def fixed(body: dict[str, Any]) -> tuple[Any, ...]:
        settings = flat_settings(body.get("settings", {}))
        overlaps = {key: value for key, value in settings.items() if "discount_overlaps" in key}
        return body.get("mappings"), without(settings, ("similarity",)), overlaps

    return fixed(one) == fixed(other)
