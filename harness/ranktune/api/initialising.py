"""Writing `ranktune.toml`."""

import os
from contextlib import suppress
from dataclasses import Field, dataclass, fields, replace
from pathlib import Path
from typing import Any

import tomli_w

from ranktune.api.keywords import checked_keywords
from ranktune.api.session.blueprint import for_corpus
from ranktune.api.session.classic import with_pagerank
from ranktune.api.session.rankings import NeedsEngineError
from ranktune.collection.folders import member
from ranktune.collection.loading import load_collection
from ranktune.config import CONFIG_NAME, build_options, plain
from ranktune.engine.urls import public_address
from ranktune.errors import InputError
from ranktune.evaluation.measures import parse_measures
from ranktune.options import Options
from ranktune.progress import say
from ranktune.storage import write_file
from ranktune.tuning.space import build_space

_HEADING = """\
# Options for every ranktune command run in this folder. Flags win over them.
# Paths start from this file. Passwords and keys belong in the environment.
"""
_EXAMPLES: dict[str, Any] = {
    "corpus": "documents.jsonl",
    "qrels": "ratings.csv",
    "engine": "http://localhost:9200",
    "analyzer": "english",
    "template": "search.json",
    "metric": "nDCG@10",
}


@dataclass(frozen=True)
class Initialised:
    path: Path
    options: dict[str, Any]

    def to_dict(self) -> dict[str, Any]:
        return {"path": str(self.path), "options": self.options}


@checked_keywords
def init(
    collection: Any = None, *, path: str | Path = CONFIG_NAME, force: bool = False, **given: Any
) -> Initialised:
    """Check these options against the data, and save them. `force` replaces an earlier file."""
    path = Path(path)
    if path.exists() and not force:
        raise InputError(f"{path} exists already. Edit it, or add --force to write it anew.")
    options = build_options({**given, "collection": collection})
    has_data = options.collection is not None or options.corpus is not None or options.index
    if not has_data and member(path.parent, "corpus"):
        options = replace(options, collection=path.parent)
    options, defaults = _checked(options), Options()
    saved = {}
    for option in fields(Options):
        if (value := getattr(options, option.name)) is not None:
            text = _saved(option, value, path.parent)
            if value != getattr(defaults, option.name):
                saved[option.name.replace("_", "-")] = text
    covered = {*saved, *(("corpus", "qrels") if "collection" in saved else ())}
    hints = tomli_w.dumps({name: each for name, each in _EXAMPLES.items() if name not in covered})
    commented = "".join(f"# {line}\n" for line in hints.splitlines())
    write_file(path, "\n".join(filter(None, [_HEADING, commented, tomli_w.dumps(saved)])))
    return Initialised(path, saved)


def _checked(options: Options) -> Options:
    """With the choice of fields made now, so that it does not drift as the corpus grows."""
    parse_measures(options.metric, options.metric_style)
    corpus = load_collection(options, judged=bool(options.qrels)).corpus
    if corpus is None or options.index:
        return options
    with suppress(NeedsEngineError):
        blueprint = for_corpus(options, with_pagerank(corpus, options), None)
        build_space(blueprint.ranking.knobs, blueprint.baseline, options)
        if options.template is None:
            return replace(options, fields=options.fields or blueprint.fields)
    return options


def _saved(option: Field[Any], value: Any, folder: Path) -> Any:
    if isinstance(value, tuple):
        return [_saved(option, item, folder) for item in value]
    if option.metadata.get("pairs"):
        return {name: plain(each) for name, each in value.items()}
    if not isinstance(value, str | os.PathLike | int | float):
        raise InputError(
            f"A file cannot hold a {type(value).__name__}. Give {option.name} as text."
        )
    if option.name == "engine":
        if "@" in str(value):
            say("The credentials were left out. Set RANKTUNE_USERNAME and RANKTUNE_PASSWORD.")
        return public_address(str(value))
    if option.metadata.get("path") and (option.name, value) != ("stems", "sastrawi"):
        given = Path(str(value))
        inside = given.resolve().is_relative_to(folder.resolve())
        if inside or not given.is_absolute():
            given = Path(os.path.relpath(given.resolve(), folder.resolve()))
        return given.as_posix()
    return value
