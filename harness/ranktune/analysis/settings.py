"""The pipeline options as index settings, which the engine and the embedded index both read."""

from typing import Any

from ranktune.analysis.builtin import RECIPES, Definition, Recipe
from ranktune.errors import InputError, suggest
from ranktune.options import Options

_NAME = "pipeline"
_SEARCH = "_search"


def analysis_settings(options: Options) -> tuple[str, dict[str, Any]]:
    """The analyser's name, and the `analysis` settings that declare it, if it needs any."""
    base = options.analyzer or "standard"
    files = (options.stopwords, options.vocabulary, options.stems, options.synonyms)
    if all(file is None for file in files):
        return base, {}
    if base not in RECIPES:
        raise InputError(
            "--stopwords, --vocabulary, --stems and --synonyms cannot be added to the analyser "
            f'"{base}". {suggest(base, RECIPES)} For another, declare it in --mapping.'
        )
    recipe = RECIPES[base]
    filters = {f"{_NAME}_{name}": each for name, each in _filters(recipe, options).items()}
    chains = {_NAME: [name for name in filters if name != f"{_NAME}_synonyms"]}
    if options.synonyms is not None:
        chains[_NAME + _SEARCH] = list(filters)
    analyzers = {
        name: {"type": "custom", "tokenizer": recipe.tokenizer, "filter": chain}
        for name, chain in chains.items()
    }
    return _NAME, {"analyzer": analyzers, "filter": filters}


def field_analyzers(name: str, analysis: dict[str, Any]) -> dict[str, str]:
    """The part of a text field's mapping that puts the result of `analysis_settings` to use."""
    if name + _SEARCH in analysis.get("analyzer", {}):
        return {"analyzer": name, "search_analyzer": name + _SEARCH}
    return {"analyzer": name}


def _filters(recipe: Recipe, options: Options) -> dict[str, Definition]:
    from ranktune.analysis import wordlists
    from ranktune.analysis.analyzer import Analyzer
    from ranktune.analysis.sastrawi import sastrawi_roots

    plain = Analyzer(recipe.tokenizer, recipe.normalise)
    filters = {str(each.get("language", each["type"])): each for each in recipe.normalise}
    # Synonyms come before the stop list: after it, the engine refuses a rule with a stop word.
    if options.synonyms is not None:
        rules = wordlists.read_synonyms(options.synonyms, plain)
        filters["synonyms"] = {"type": "synonym_graph", "synonyms": rules}
    stopwords: str | list[str] | None = recipe.stopwords
    if options.stopwords is not None:
        stopwords = wordlists.read_stopwords(options.stopwords, plain)
    if stopwords:
        filters["stop"] = {"type": "stop", "stopwords": stopwords}
    if options.vocabulary is not None:
        words = wordlists.read_vocabulary(options.vocabulary, plain)
        filters["vocabulary"] = {"type": "keep", "keep_words": words}
    if options.stems is not None:
        if isinstance(options.stems, str) and options.stems == "sastrawi":
            roots = sastrawi_roots(options, plain)
        else:
            roots = wordlists.read_stems(options.stems, plain)
        filters["stems"] = {"type": "stemmer_override", "rules": _override_rules(roots)}
    if recipe.stemmer:
        filters["stemmer"] = {"type": "stemmer", "language": recipe.stemmer}
    return filters


def _override_rules(roots: dict[str, str]) -> list[str]:
    families: dict[str, list[str]] = {}
    for form, root in sorted(roots.items()):
        families.setdefault(root, []).append(form)
    return [f"{', '.join(forms)} => {root}" for root, forms in families.items()]
