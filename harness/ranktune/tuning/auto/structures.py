"""The structures worth trying on a collection, and which changes depend on which."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import product

from ranktune.scoring.values import Scalar
from ranktune.tuning.auto.joined import GRAMS, PAIRS
from ranktune.tuning.auto.procedure import Changes
from ranktune.tuning.space import STRUCTURE_NAMES

JOINED = "joined"
LONG_STOP_LIST = "function words"
SIGNALS = ("phrase.boost", "popularity.weight", "recency.weight")
"""The knobs of clauses that the default query has only while they are above 0."""
VIEWS = {f"{view}.boost": view for view in (PAIRS, GRAMS)}
"""The knobs of the joined field's multi-fields."""
PER_FIELD = "per_field"
"""Marks a structure in which one field has its own k1 and b. It is no change in itself."""

_DFR_PARTS = ("basic_model", "after_effect")
_MODEL_PARAMETERS = ("k1", "b", "c", "z", "mu", "lambda", "delta", *_DFR_PARTS)
_MODELS: tuple[dict[str, Scalar], ...] = (
    {"model": "bm25"},
    {"model": "dfr"},
    {"model": "dfr", "basic_model": "ine"},
)
_OTHER_MODELS: tuple[dict[str, Scalar], ...] = (
    {"model": "lm-jm"},
    {"model": "lm-dirichlet"},
    {"model": "dfr", "after_effect": "l"},
)
_LEAST_MATCHING = ("2<50%", "2<75%")


@dataclass(frozen=True)
class Survey:
    """What there is to work with. None of it comes from the judgments."""

    today: dict[str, Scalar]
    """The baseline's value for each of the structure names."""
    fields: tuple[str, ...]
    """The baseline's text fields and any others that hold prose, the longest last."""
    more_fields: tuple[str, ...]
    """Those others."""
    joined: str | None
    """The name for the joined field, if the shape can be built."""
    views: dict[str, str]
    """Those of `VIEWS` that the engine has the analysers for."""
    language: str | None
    short_queries: bool
    """Whether a document is likely to hold a whole query as a phrase."""
    popularity: str | None
    recency: str | None
    query_types: tuple[str, ...]
    """Besides today's. A user's template has none, and keeps its shape."""

    @property
    def shortest(self) -> str:
        """Of the baseline's fields, the one most likely to want a k1 and b of its own."""
        return next(field for field in self.fields if field not in self.more_fields)

    @property
    def rescoring(self) -> dict[str, str]:
        """The knobs of the joined shape's rescore, each with the field that it weighs."""
        views = {knob: f"{self.joined}.{view}" for knob, view in self.views.items()}
        return {f"{field}.boost": field for field in self.fields[:-1]} | views


def structures(survey: Survey, frozen: Collection[str]) -> list[Changes]:
    """The baseline's first. A small budget takes the first few, so each kind of change is early."""
    pipelines: list[dict[str, Scalar]] = [{}]
    if survey.language == "english" and not survey.today["stopwords"]:
        pipelines.append({"analyzer": "english", "stopwords": LONG_STOP_LIST})
    if survey.language:
        pipelines.append({"analyzer": survey.language})
    shapes: list[dict[str, Scalar]] = [{}, {"query_type": JOINED}] if survey.joined else [{}]
    ranked = [
        (p + m + s, pipeline | model | shape)
        for (p, pipeline), (m, model), (s, shape) in product(
            enumerate(pipelines), enumerate([{}, *_MODELS]), enumerate(shapes)
        )
    ]
    variants: list[dict[str, Scalar]] = [{"query_type": kind} for kind in survey.query_types]
    # The joined shape is ten times the work of another, so these go with today's shape alone.
    variants += _OTHER_MODELS
    if survey.more_fields:
        variants.append({"fields": ",".join(survey.fields)})
    ranked += [
        (p + 3, pipeline | variant)
        for (p, pipeline), variant in product(enumerate(pipelines), variants)
    ]
    if survey.query_types and survey.today["model"] == "bm25":
        ranked.append((4, {PER_FIELD: survey.shortest}))
    if survey.today["query_type"]:
        ranked += [(5, {"minimum_should_match": least}) for least in _LEAST_MATCHING]
    found = dict.fromkeys(
        changes_of({name: value for name, value in each.items() if value != survey.today.get(name)})
        for _, each in sorted(ranked, key=lambda pair: pair[0])
    )
    return [each for each in found if not any(name in frozen for name, _ in each)]


def changes_of(values: dict[str, Scalar]) -> Changes:
    return tuple(sorted(values.items()))


def structure_of(candidate: Changes, survey: Survey) -> Changes:
    """The part of a candidate that takes a ranking of its own."""
    names = (*STRUCTURE_NAMES, *_DFR_PARTS)
    found = {name: value for name, value in candidate if name in names}
    if any(name in per_field_knobs(survey.shortest) for name, _ in candidate):
        found[PER_FIELD] = survey.shortest
    return changes_of(found)


def changes_similarity(structure: Changes) -> bool:
    return any(name in ("model", PER_FIELD, *_DFR_PARTS) for name, _ in structure)


def per_field_knobs(field: str) -> tuple[str, str]:
    return f"{field}.k1", f"{field}.b"


def undone(candidate: Changes) -> dict[str, Changes]:
    return {
        name: tuple(each for each in candidate if not _needs(each[0], name))
        for name, _ in candidate
    }


def _needs(change: str, other: str) -> bool:
    """Whether a change has no meaning, or another, once the other is undone."""
    match other:
        case "analyzer":
            return change in (other, "stopwords")
        case "model":
            return change == other or change.rpartition(".")[2] in _MODEL_PARAMETERS
        case "query_type" | "fields":
            weighs = change == "tie_breaker" or change.endswith(".boost")
            return change == other or (weighs and change not in SIGNALS)
        case _:
            return change == other
