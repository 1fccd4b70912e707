"""What to build and how to rank, worked out and checked before any engine is needed."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ranktune.api.session.rankings import build_ranking
from ranktune.collection.loading import read_corpus
from ranktune.collection.profile import profile
from ranktune.collection.types import Corpus
from ranktune.engine.definition import index_body, search_fields, searchable
from ranktune.errors import InputError, suggest
from ranktune.index.schema import Schema
from ranktune.options import Options
from ranktune.scoring.ranking import Knob, Ranking
from ranktune.scoring.values import Scalar
from ranktune.tuning.ranges import is_number

if TYPE_CHECKING:
    from ranktune.engine.client import Engine
    from ranktune.engine.index import EngineIndex

_SAMPLE = 200
_BUILD_OPTIONS = ("analyzer", "mapping", "stopwords", "vocabulary", "stems", "synonyms", "links")


@dataclass(frozen=True)
class Blueprint:
    body: dict[str, Any]
    """A create-index body: for a corpus, one that holds the baseline."""
    fields: tuple[str, ...]
    ranking: Ranking
    baseline: dict[str, Scalar]
    schema: Schema
    """What the ranking was built from. The body may hold more similarities, for the baseline."""


def for_corpus(options: Options, corpus: Corpus, engine: "Engine | None") -> Blueprint:
    body, fields = index_body(options, profile(corpus))
    schema = Schema.from_body(body)
    ranking = build_ranking(options, schema, fields, engine)
    baseline = baseline_of(ranking.knobs, options.set)
    return Blueprint(ranking.configure(body, baseline), fields, ranking, baseline, schema)


def for_index(options: Options, index: "EngineIndex") -> Blueprint:
    body = index.body()
    schema = Schema.from_body(body)
    names_its_own = options.fields or options.template is not None or options.template_id
    prose = [] if names_its_own else _prose_fields(index, schema)
    fields = search_fields(options, [*schema.fields, *schema.aliases], prose, "index")
    ranking = build_ranking(options, schema, fields, index.engine)
    return Blueprint(body, fields, ranking, baseline_of(ranking.knobs, options.set), schema)


def check_index_options(options: Options) -> None:
    if given := [name for name in _BUILD_OPTIONS if getattr(options, name) is not None]:
        raise InputError(
            f"--{given[0]} shapes a new index, and --index {options.index} is only read. "
            "Leave it out, or give --corpus in place of --index."
        )


def baseline_of(knobs: Mapping[str, Knob], given: Mapping[str, Any]) -> dict[str, Scalar]:
    """Today's values, with those of `--set` in their place."""
    baseline = {name: knob.baseline for name, knob in knobs.items()}
    for name, value in given.items():
        if name not in knobs:
            raise InputError(f'--set: there is no parameter "{name}". {suggest(name, knobs)}')
        baseline[name] = _checked(knobs[name], str(value).strip())
    return baseline


def _checked(knob: Knob, text: str) -> Scalar:
    if knob.range is None:
        return float(text) if is_number(text) and not isinstance(knob.baseline, str) else text
    infinite = text.lower() in ("inf", "infinity") and "inf" in knob.range.sweep
    if not infinite and not (is_number(text) and math.isfinite(float(text))):
        raise InputError(f'--set {knob.name}: "{text}" is not a number. Write it as in 0.75.')
    knob.range.check(float(text), knob.name)
    return float(text)


def _prose_fields(index: "EngineIndex", schema: Schema) -> list[str]:
    sample = index.search([{"query": {"match_all": {}}}], _SAMPLE)[0]
    if not sample:
        raise InputError(f"The index {index.name} holds no documents. Check --index.")
    documents = index.documents(hit.id for hit in sample)
    rows = [{**fields, "_id": doc} for doc, fields in documents.items()]
    return searchable(profile(read_corpus(rows, "_id")).prose_fields, schema)
