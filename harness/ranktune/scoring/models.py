"""Similarities by name, and by the definition that an index holds."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from ranktune.errors import InputError, suggest
from ranktune.index.schema import flatten
from ranktune.scoring.bm25 import BM25
from ranktune.scoring.classic.similarities import CLASSIC
from ranktune.scoring.columns import Constant
from ranktune.scoring.dfr import AFTER_EFFECTS, BASIC_MODELS, DFRH2, NORMALIZATIONS
from ranktune.scoring.language_models import Dirichlet, JelinekMercer
from ranktune.scoring.scripted import ScriptedSimilarity
from ranktune.scoring.similarity import Similarity
from ranktune.scoring.trial import fault_in

GROUP = "ranktune.similarities"
BUILT_IN: Mapping[str, Similarity] = {
    "bm25": BM25(),
    "dfr": DFRH2(),
    "lm-dirichlet": Dirichlet(),
    "lm-jm": JelinekMercer(),
    **CLASSIC,
}
_TYPES: Mapping[str, Similarity] = {
    "BM25": BM25(),
    "LegacyBM25": BM25(legacy=True, type_name="LegacyBM25"),
    "LMDirichlet": Dirichlet(),
    "LMJelinekMercer": JelinekMercer(),
    "boolean": Constant(),
}


@dataclass(frozen=True)
class Model:
    """A similarity with a value for each of its parameters."""

    similarity: Similarity
    values: tuple[float, ...]

    @classmethod
    def at_defaults(cls, similarity: Similarity) -> "Model":
        return cls(similarity, tuple(parameter.default for parameter in similarity.parameters))


def model_names() -> list[str]:
    return list(dict.fromkeys([*BUILT_IN, *_plugins()]))


def similarity_named(name: str, others: Iterable[str] = ()) -> Similarity:
    """A built-in or installed similarity. `others` are more names to suggest for a misspelt one."""
    if name in BUILT_IN:
        return BUILT_IN[name]
    if name not in _plugins():
        raise InputError(f'There is no model "{name}". {suggest(name, [*model_names(), *others])}')
    plugin = _plugins()[name]
    try:
        similarity: Similarity = plugin.load()()
    except Exception as error:
        raise InputError(f'The model "{name}" ({plugin.value}) does not load: {error}') from error
    if fault := fault_in(similarity):
        raise InputError(f'The model "{name}" ({plugin.value}) {fault}')
    return similarity


def model_defined(definition: Mapping[str, Any]) -> Model | None:
    """What a flat `index.similarity` definition stands for; None if only the engine knows."""
    kind, prefix = definition.get("type", ""), ""
    if kind == "scripted":
        return _scripted(definition)
    similarity = _TYPES.get(kind)
    if kind == "DFR":
        basic, effect = definition.get("basic_model"), definition.get("after_effect")
        normalization = definition.get("normalization")
        if basic in BASIC_MODELS and effect in AFTER_EFFECTS and normalization in NORMALIZATIONS:
            similarity = NORMALIZATIONS[normalization](basic, effect)
            prefix = f"normalization.{normalization}."
    if similarity is None:
        return None
    values = [definition.get(prefix + each.name, each.default) for each in similarity.parameters]
    try:
        return Model(similarity, tuple(map(float, values)))
    except (TypeError, ValueError) as error:
        raise InputError(f"The similarity {dict(definition)} has a bad number.") from error


def _scripted(definition: Mapping[str, Any]) -> Model | None:
    """A script is known if a model writes that very script for some values."""
    for name in model_names():
        try:
            similarity = similarity_named(name)
        except InputError:
            continue  # Somebody else's broken plug-in is reported when it is asked for by name.
        values = Model.at_defaults(similarity).values
        if isinstance(similarity, ScriptedSimilarity):
            values = similarity.values_in(str(definition.get("script.source", "")))
        form = dict(flatten(similarity.engine_form(values) or {}))
        if form and all(str(definition.get(key)) == str(value) for key, value in form.items()):
            return Model(similarity, values)
    return None


@cache
def _plugins() -> dict[str, EntryPoint]:
    return {plugin.name: plugin for plugin in entry_points(group=GROUP)}
