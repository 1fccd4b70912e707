"""An analyser in Python, built from the same settings as the engine's."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ranktune.analysis.builtin import RECIPES, Definition
from ranktune.analysis.filters import WordFilter, listed, unsupported, word_filter
from ranktune.analysis.synonyms import Arc, SynonymGraph
from ranktune.analysis.tokenizers import TOKENIZERS
from ranktune.errors import InputError

NORMALIZER = "normalizer:"
"""Before a name, it asks for a keyword field's normaliser."""


class Analyzer:
    def __init__(self, tokenizer: str, filters: Sequence[Definition] = ()) -> None:
        if tokenizer not in TOKENIZERS:
            raise unsupported(f'the tokeniser "{tokenizer}"')
        self.tokenizer = tokenizer
        self.definitions = list(filters)
        self.tokenize = TOKENIZERS[tokenizer]
        self._filters: list[WordFilter | SynonymGraph] = []
        for definition in filters:
            synonyms = definition["type"] == "synonym_graph"
            self._filters.append(self._graph(definition) if synonyms else word_filter(definition))

    @classmethod
    def named(cls, name: str, settings: Mapping[str, Any]) -> "Analyzer":
        """A built-in analyser, or one that an index declares. `settings` are flat."""
        if name.startswith(NORMALIZER):
            name = name.removeprefix(NORMALIZER)
            declared = _declared(settings, "normalizer", name) or {"filter": [name]}
            declared["tokenizer"] = "keyword"
        else:
            declared = _declared(settings, "analyzer", name)
        builtin = "standard" if name in ("default", "default_search") else name
        kind = declared.pop("type", "custom" if declared else builtin)
        if unknown := set(filter(declared.get, declared)) - {"tokenizer", "filter", "stopwords"}:
            raise unsupported(f'the setting "{min(unknown)}" of the analyser "{name}"')
        if kind == "custom":
            filters = [
                {"type": each, **_declared(settings, "filter", each)}
                for each in listed(declared.get("filter", []))
            ]
            return cls(declared.get("tokenizer", ""), filters)
        if kind not in RECIPES:
            raise unsupported(f'the analyser "{kind}" (it has {", ".join(RECIPES)})')
        return cls(RECIPES[kind].tokenizer, RECIPES[kind].filters(declared.get("stopwords")))

    def __call__(self, text: str) -> list[Arc]:
        *_, (_, tokens) = self.steps(text)
        return [(str(word), at, span) for word, at, span in tokens]

    def steps(self, text: str) -> Iterator[tuple[str, list[Arc]]]:
        """The tokens after each step, with its name."""
        tokens = [(word, position, 1) for position, word in enumerate(self.tokenize(text))]
        yield "tokenise", tokens
        for step in self._filters:
            if isinstance(step, SynonymGraph):
                tokens = step.expand(tokens)
            else:
                changed = zip(step.change([token[0] for token in tokens]), tokens, strict=True)
                tokens = [(word, at, span) for word, (_, at, span) in changed if word is not None]
            yield step.name, tokens

    def terms_of(self, words: list[str]) -> dict[int, str]:
        """The term that each word is indexed as, by its place in the list, unless it is dropped."""
        places: Sequence[int] = range(len(words))
        for step in self._filters:
            if isinstance(step, SynonymGraph):
                raise unsupported("synonyms at index time (--synonyms applies them to queries)")
            changed = step.change(words)
            words = [word for word in changed if word is not None]
            if len(words) < len(places):
                places = [at for at, word in zip(places, changed, strict=True) if word is not None]
        return dict(zip(places, map(str, words), strict=True))

    @property
    def ignores_case(self) -> bool:
        """Whether words are lower-cased before any step that tells the cases apart."""
        names = [step.name for step in self._filters if step.name != "possessives"]
        return names[:1] == ["lowercase"]

    def _graph(self, definition: Definition) -> SynonymGraph:
        if unknown := definition.keys() - {"type", "synonyms", "expand", "updateable"}:
            raise unsupported(f'the setting "{min(unknown)}" of the token filter "synonym_graph"')

        def analyse(phrase: str) -> tuple[str, ...]:
            tokens = self(phrase)
            if not tokens or tokens[-1][1] != len(tokens) - 1:
                raise InputError(f'The synonym "{phrase}" loses words in analysis. Reword it.')
            return tuple(token[0] for token in tokens)

        expand = str(definition.get("expand", True)).lower() == "true"
        return SynonymGraph(definition.get("synonyms", []), analyse, expand)


def _declared(settings: Mapping[str, Any], kind: str, name: str) -> Definition:
    prefix = f"analysis.{kind}.{name}."
    return {key[len(prefix) :]: value for key, value in settings.items() if key.startswith(prefix)}
