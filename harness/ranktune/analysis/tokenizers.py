"""Splitting text into words as the engine's tokenisers do."""

import re
from collections.abc import Callable
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING

from unicode_segmentation_rs import split_word_bounds, unicode_words

if TYPE_CHECKING:
    import regex

Tokenizer = Callable[[str], list[str]]
_LONGEST = 255
"""The engine cuts a longer word into pieces."""
NEVER_IN_A_WORD = b"!#$%&()*+-/<=>?@[\\]^`{|}~"
"""For `standard`, these are as good as spaces."""
PLAIN_WORD = re.compile(f"([A-Za-z0-9]{{1,{_LONGEST}}})[.,;:]?")
"""What `standard` is sure to make one word of."""
# Java's white space: no-break spaces are not in it.
_NOT_SPACE = re.compile(
    "[^\t-\r\x1c- \u1680\u2000-\u2006\u2008-\u200a\u2028\u2029\u205f\u3000]" + f"{{1,{_LONGEST}}}"
)


def standard(text: str) -> list[str]:
    """The words of Unicode's segmentation rules (UAX #29), and emoji."""
    words: list[str] = unicode_words(text) if text.isascii() else _words_of_any_script(text)
    return _cut(words) if len(text) > _LONGEST else words


def whitespace(text: str) -> list[str]:
    return _NOT_SPACE.findall(text)


def letter(text: str) -> list[str]:
    return _cut(["".join(run) for is_letter, run in groupby(text, str.isalpha) if is_letter])


def keyword(text: str) -> list[str]:
    return [text]


TOKENIZERS: dict[str, Tokenizer] = {
    each.__name__: each for each in (standard, whitespace, letter, keyword)
}


def _words_of_any_script(text: str) -> list[str]:
    """The library's own idea of a word takes in ² and ½, and leaves out ® and emoji."""
    word, unspaced = _patterns()
    words: list[str] = []
    for joined, segments in groupby(split_word_bounds(text), lambda s: bool(unspaced.match(s))):
        run = list(segments)
        words += ["".join(run)] if joined else filter(word.match, run)
    return words


@cache
def _patterns() -> tuple["regex.Pattern[str]", "regex.Pattern[str]"]:
    """The start of a word; and of Thai, Lao or Khmer, whose runs the engine keeps whole."""
    import regex

    word = (
        r"\p{WB=ExtendNumLet}*[\p{WB=ALetter}\p{WB=Hebrew_Letter}\p{WB=Numeric}\p{WB=Katakana}]"
        r"|[\p{Han}\p{Hiragana}\p{Extended_Pictographic}★]|\p{WB=Regional_Indicator}{2}"
    )
    return regex.compile(word), regex.compile(r"\p{LB=Complex_Context}")


def _cut(words: list[str]) -> list[str]:
    return [word[at : at + _LONGEST] for word in words for at in range(0, len(word), _LONGEST)]
