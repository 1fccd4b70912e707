"""The engine's English stemmer: Snowball's `porter`, with Porter's later changes to it."""

import re

import Stemmer  # type: ignore[import-not-found]

_STEP_ONE = "(?:[yi](?:ed|ing)?s?|ies)$"
_VOWEL_THEN_CONSONANT = re.compile("(?:[aeiou]|[^aeiou]y)[^aeiou]")
_LATER_RULE = re.compile(f"(.*)(bl|log){_STEP_ONE}")
_RARE_DOUBLE = re.compile(r"(.*([chjkqvwx])\2)(?:ed|ing)s?$")
_MAY_DIFFER = ("bli", "logi", "cc", "hh", "jj", "kk", "qq", "vv", "ww", "xx")


def porter_stems(words: list[str]) -> list[str]:
    stemmer = Stemmer.Stemmer("porter", 0)  # No cache: callers stem each distinct word once.
    return [
        word
        if len(word) < 3
        else _mend(word, stem, stemmer)
        if stem.endswith(_MAY_DIFFER)
        else stem
        for word, stem in zip(words, stemmer.stemWords(words), strict=True)
    ]


def _mend(word: str, stem: str, stemmer: Stemmer.Stemmer) -> str:
    """Add the rules bli -> ble and logi -> log, and undouble every consonant but l, s and z."""
    if (found := _LATER_RULE.match(word)) and _VOWEL_THEN_CONSONANT.search(found[1]):
        return str(stemmer.stemWord(found[1] + {"bl": "ble", "log": "log"}[found[2]]))
    if (found := _RARE_DOUBLE.match(word)) and found[1] == stem:
        return str(stemmer.stemWord(stem[:-1]))
    return stem
