"""Building an index that stays."""

import os
import re
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from ranktune.api.session.blueprint import for_corpus
from ranktune.api.session.classic import needs_embedded, with_pagerank
from ranktune.collection.loading import corpus_of
from ranktune.collection.profile import profile
from ranktune.config import build_options
from ranktune.engine.bulk import fill
from ranktune.engine.connect import connect
from ranktune.engine.lasting import lasting_index
from ranktune.engine.scratch import PREFIX
from ranktune.errors import InputError
from ranktune.options import Options

_INDEX_NAME = re.compile(r'(?![-_+.])[^\\/*?"<>|\s,#:A-Z]{1,255}')


@dataclass(frozen=True)
class Loaded:
    engine: str
    index: str
    documents: int
    fields: tuple[str, ...]
    """Those that the default query searches."""

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def load(collection: Any = None, *, index: str | None = None, **given: Any) -> Loaded:
    """Load a corpus into a new index, named after the data unless `index` is given."""
    options = build_options({**given, "collection": collection})
    if reason := needs_embedded(options):
        raise InputError(f"{reason.rstrip('.')}, so there is nothing to load.")
    name = index or options.index or _name_from_data(options)
    if not _INDEX_NAME.fullmatch(name) or name.startswith(PREFIX):
        raise InputError(
            f'"{name}" cannot name the index. Give --index a name of lower-case letters, digits '
            f"and hyphens that does not start with {PREFIX}."
        )
    stored = corpus_of(replace(options, index=None))
    if stored is None:
        raise InputError("There is nothing to load. Give --corpus or --collection.")
    corpus = with_pagerank(stored, options)
    count = profile(corpus).count
    with connect(options, lasting=True) as engine:
        blueprint = for_corpus(options, corpus, engine)
        with lasting_index(engine, name, blueprint.body):
            fill(engine, name, corpus, count)
    return Loaded(engine.url, name, count, blueprint.fields)


def _name_from_data(options: Options) -> str:
    data = options.collection if options.corpus is None else options.corpus
    if not isinstance(data, str | os.PathLike):
        return "corpus"
    stem = Path(data).resolve().name.partition(".")[0]
    return re.sub(r"[\W_]+", "-", stem.lower()).strip("-") or "corpus"
