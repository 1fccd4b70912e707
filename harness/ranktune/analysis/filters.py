"""Token filters, made from their definitions in an index's settings.

Each sees a word alone, so an index runs it once for each distinct word.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ranktune.analysis.builtin import Definition
from ranktune.analysis.indonesian import indonesian_stems
from ranktune.analysis.porter import porter_stems
from ranktune.analysis.stoplists import STOP_LISTS
from ranktune.errors import NotReplayableError

Words = list[str]
Change = Callable[[Words], Sequence[str | None]]
"""What becomes of each word; None drops it."""
_PLURAL = re.compile(r"(?<=[^ae])(ies)$|(?<=.[^use]|[^iaoe]e)s$")
_POSSESSIVES = tuple(mark + letter for mark in "'’＇" for letter in "sS")


class WordFilter(NamedTuple):
    name: str
    change: Change


class _Root(str):
    """A word that stemmers leave alone."""


def unsupported(what: str) -> NotReplayableError:
    return NotReplayableError(
        f"The embedded engine does not have {what}. Use a real one, as with --engine local."
    )


def word_filter(definition: Definition) -> WordFilter:
    kind = definition["type"]
    if kind not in _FILTERS:
        raise unsupported(f'the token filter "{kind}"')
    make, known = _FILTERS[kind]
    if unknown := definition.keys() - {"type", *known}:
        raise unsupported(f'the setting "{min(unknown)}" of the token filter "{kind}"')
    return make(definition)


def lowercase(word: str) -> str:
    """As Java does it, a character at a time: no final sigma, and no dot left over from İ."""
    return word.lower() if word.isascii() else "".join([letter.lower()[0] for letter in word])


def listed(value: Any) -> list[str]:
    """A setting that is a list, or one text with commas."""
    return [part.strip() for part in value.split(",")] if isinstance(value, str) else list(value)


def _lowercase(definition: Definition) -> WordFilter:
    def lower(words: Words) -> Words:
        return [word if word.islower() else type(word)(lowercase(word)) for word in words]

    return WordFilter("lowercase", lower)


def _stop(definition: Definition) -> WordFilter:
    names = listed(definition.get("stopwords", "_english_"))
    for name in names:
        if len(name) > 2 and name[0] == name[-1] == "_" and name not in STOP_LISTS:
            raise unsupported(f"the stop list {name}")
    stopped = {word for name in names for word in STOP_LISTS.get(name, [name])}
    return WordFilter("stop words", lambda words: [None if w in stopped else w for w in words])


def _keep(definition: Definition) -> WordFilter:
    kept = set(listed(definition.get("keep_words", [])))
    return WordFilter("vocabulary", lambda words: [w if w in kept else None for w in words])


def _override(definition: Definition) -> WordFilter:
    roots: dict[str, str] = {}
    for rule in definition.get("rules", []):
        forms, _, root = rule.partition("=>")
        for form in listed(forms):
            roots.setdefault(form, _Root(root.strip()))
    return WordFilter("dictionary", lambda words: [roots.get(word, word) for word in words])


def _protect(definition: Definition) -> WordFilter:
    kept = set(listed(definition.get("keywords", [])))
    return WordFilter("protect", lambda words: [_Root(w) if w in kept else w for w in words])


def _without_possessive(words: Words) -> Words:
    return [word[:-2] if word.endswith(_POSSESSIVES) else word for word in words]


def _singulars(words: Words) -> Words:
    """Harman's S-stemmer."""
    return [_PLURAL.sub(lambda found: "y" if found[1] else "", word) for word in words]


def _stemmer(definition: Definition) -> WordFilter:
    language = str(definition.get("language", definition.get("name", "english"))).lower()
    if language == "possessive_english":
        return WordFilter("possessives", _without_possessive)
    stemmers = {
        "english": porter_stems,
        "porter": porter_stems,
        "minimal_english": _singulars,
        "indonesian": indonesian_stems,
    }
    if language not in stemmers:
        raise unsupported(f'the stemmer "{language}"')

    def stem(words: Words) -> Words:
        pairs = zip(words, stemmers[language](words), strict=True)
        return [word if type(word) is _Root else stem for word, stem in pairs]

    return WordFilter("stem", stem)


_FILTERS: dict[str, tuple[Callable[[Definition], WordFilter], tuple[str, ...]]] = {
    "lowercase": (_lowercase, ()),
    "stop": (_stop, ("stopwords",)),
    "keep": (_keep, ("keep_words",)),
    "stemmer_override": (_override, ("rules",)),
    "keyword_marker": (_protect, ("keywords",)),
    "stemmer": (_stemmer, ("language", "name")),
    "porter_stem": (_stemmer, ()),
}
