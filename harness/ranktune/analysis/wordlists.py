"""Reading stop lists, vocabularies, stems and synonyms, spelled as the pipeline will meet them.

`plain` is the analyser up to its lower-casing.
"""

from collections.abc import Iterator
from typing import Any

from ranktune.analysis.analyzer import Analyzer
from ranktune.analysis.synonyms import parse_rule
from ranktune.collection.cells import quoted
from ranktune.collection.detection import is_path, name_of
from ranktune.collection.pairs import read_pairs, read_rows
from ranktune.collection.text import read_lines
from ranktune.errors import InputError
from ranktune.progress import say

_FORMS = ("form", "word", "token", "term", "kata", "kata berimbuhan")
_ROOTS = ("root", "stem", "lemma", "kata dasar", "dasar", "akar")


def read_stopwords(data: Any, plain: Analyzer) -> list[str]:
    """An entry that the tokeniser would split, such as "buku-buku", stops none of its parts."""
    words = sorted({tokens[0] for tokens in _entries(data, plain) if len(tokens) == 1})
    if not words:
        say(f"{name_of(data)} holds no stop words, so none are dropped.")
    return words


def read_vocabulary(data: Any, plain: Analyzer) -> list[str]:
    """An entry that the tokeniser splits, such as "x-ray", keeps all of its parts."""
    words = sorted({token for tokens in _entries(data, plain) for token in tokens})
    if not words:
        raise InputError(f"{name_of(data)} holds no words to keep. Write one on each line.")
    return words


def read_stems(data: Any, plain: Analyzer) -> dict[str, str]:
    roots: dict[str, str] = {}
    unused = []
    for place, *pair in read_pairs(data, _FORMS, _ROOTS):
        forms = _tokens(pair[0], plain)
        [root] = plain.terms_of([pair[1]]).values()
        if len(forms) != 1 or any(mark in forms[0] + root for mark in (",", "=>", "\\")):
            unused.append(f"{quoted(pair[0])} at {place}")
        elif roots.setdefault(forms[0], root) != root:
            raise InputError(
                f"{place}: {quoted(forms[0])} already has the root {quoted(roots[forms[0]])}. "
                "Keep one of the two."
            )
    if not roots:
        raise InputError(f"No form is one token, such as {unused[0]}. Write lines of form,root.")
    if unused:
        say(f"Forms that are not one token go unused: {len(unused):,}, such as {unused[0]}.")
    return roots


def read_synonyms(data: Any, plain: Analyzer) -> list[str]:
    rules = []
    for number, line in read_lines(data) if is_path(data) else enumerate(data, 1):
        if (rule := " ".join(line.split())).strip(",") and not rule.startswith("#"):
            try:
                rules.append(_tidied(rule, plain))
            except InputError as error:
                raise InputError(f"{name_of(data)} line {number}: {error}") from error
    if not rules:
        raise InputError(f'{name_of(data)} holds no synonyms. Write lines such as "tv, telly".')
    return rules


def _tidied(rule: str, plain: Analyzer) -> str:
    left, right = parse_rule(rule)
    if right is None and len(left) == 1:
        raise InputError(f"{quoted(rule)} has no synonym. Put commas between the alternatives.")
    for phrase in left + (right or []):
        if not plain(phrase):
            raise InputError(f"the synonym {quoted(phrase)} holds no word. Remove it.")
    escapes = str.maketrans({mark: "\\" + mark for mark in "\\,=#"})
    sides = filter(None, (left, right))
    return " => ".join(", ".join(phrase.translate(escapes) for phrase in side) for side in sides)


def _entries(data: Any, plain: Analyzer) -> Iterator[list[str]]:
    for place, cells in read_rows(data):
        words = " ".join(cells).split()
        if words[0].startswith("#") and plain.tokenizer != "whitespace":
            continue
        if len(words) > 1:
            shown = quoted(" ".join(words))
            raise InputError(f"{place}: {shown} is more than one word. Write one on each line.")
        yield _tokens(words[0], plain)


def _tokens(text: str, plain: Analyzer) -> list[str]:
    return [token[0] for token in plain(text)]
