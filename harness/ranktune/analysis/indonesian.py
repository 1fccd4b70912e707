"""The engine's Indonesian stemmer (Tala's rules). Snowball's differs on about one word in 130."""

import re
from typing import NamedTuple


class _Affix(NamedTuple):
    pattern: re.Pattern[str]
    leaves: str = ""
    forbids: str = ""
    """The suffixes that cannot come off after this prefix."""


def _affixes(*rules: tuple[str, ...]) -> list[_Affix]:
    return [_Affix(re.compile(pattern), *rest) for pattern, *rest in rules]


_PARTICLES = _affixes(("(?:kah|lah|pun)$",))
_POSSESSIVES = _affixes(("(?:ku|mu|nya)$",))
_FIRST_PREFIXES = _affixes(
    ("^meny(?=[aeiou])", "s", "an"),
    ("^(?:meng|men|mem|me|di|ter)", "", "an"),
    ("^peny(?=[aeiou])", "s", "kan i"),
    ("^pen(?=[aeiou])", "t", "kan i"),
    ("^(?:peng|peny|pen|pem|ke)", "", "kan i"),
)
_SECOND_PREFIXES = _affixes(
    ("^(?:ber|bel(?=ajar$)|be(?=[^aeiou]er))", "", "i"),
    ("^(?:per|pel(?=ajar$))",),
    ("^pe", "", "kan"),
)
_SUFFIXES = dict(zip(("kan", "an", "i"), _affixes(("kan$",), ("an$",), ("(?<!s)i$",)), strict=True))


class _Word:
    def __init__(self, text: str) -> None:
        self.text = text
        self._syllables = sum(map(text.count, "aeiou"))
        self._forbidden: list[str] = []

    def strip(self, affixes: list[_Affix]) -> bool:
        """Take off the first of these that fits, if more than two syllables remain."""
        for affix in affixes if self._syllables > 2 else ():
            if affix.pattern.search(self.text):
                self.text = affix.pattern.sub(affix.leaves, self.text, count=1)
                self._syllables -= 1
                self._forbidden += affix.forbids.split()
                return True
        return False

    def strip_suffix(self) -> bool:
        return self.strip([rule for name, rule in _SUFFIXES.items() if name not in self._forbidden])


def indonesian_stems(words: list[str]) -> list[str]:
    return [_stem(word) for word in words]


def _stem(text: str) -> str:
    word = _Word(text)
    word.strip(_PARTICLES)
    word.strip(_POSSESSIVES)
    if not word.strip(_FIRST_PREFIXES):
        word.strip(_SECOND_PREFIXES)
        word.strip_suffix()
    elif word.strip_suffix():
        word.strip(_SECOND_PREFIXES)
    return word.text
