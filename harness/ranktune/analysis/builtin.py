"""The engine's built-in analysers, each rebuilt from a tokeniser and filters."""

from typing import Any, NamedTuple

Definition = dict[str, Any]
"""A tokeniser or a token filter, as it is written in an index's `analysis` settings."""

LOWERCASE: Definition = {"type": "lowercase"}


class Recipe(NamedTuple):
    tokenizer: str
    normalise: tuple[Definition, ...] = ()
    stopwords: str | None = None
    stemmer: str | None = None

    def filters(self, stopwords: str | list[str] | None = None) -> list[Definition]:
        """`stopwords` replaces the analyser's own list."""
        filters = list(self.normalise)
        if words := self.stopwords if stopwords is None else stopwords:
            filters.append({"type": "stop", "stopwords": words})
        if self.stemmer:
            filters.append({"type": "stemmer", "language": self.stemmer})
        return filters


RECIPES = {
    "standard": Recipe("standard", (LOWERCASE,)),
    "whitespace": Recipe("whitespace"),
    "english": Recipe(
        "standard",
        ({"type": "stemmer", "language": "possessive_english"}, LOWERCASE),
        "_english_",
        "english",
    ),
    "indonesian": Recipe("standard", (LOWERCASE,), "_indonesian_", "indonesian"),
    "simple": Recipe("letter", (LOWERCASE,)),
    "stop": Recipe("letter", (LOWERCASE,), "_english_"),
    "keyword": Recipe("keyword"),
}
