"""The `synonym_graph` filter: rules in Solr's format, and the graph of tokens that they make."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise

from ranktune.errors import InputError

Words = tuple[str, ...]
Arc = tuple[str, int, int]
"""A token: its text, its position, and how many positions it spans."""


def parse_rule(rule: str) -> tuple[list[str], list[str] | None]:
    """The phrases before `=>` and after it; None for a rule that lists equals."""
    sides = [
        [re.sub(r"\\(.)", r"\1", phrase).strip() for phrase in re.split(r"(?<!\\),", side)]
        for side in re.split(r"(?<!\\)=>", rule)
    ]
    sides = [list(filter(None, side)) for side in sides]
    if len(sides) > 2 or not all(sides):
        raise InputError(f'"{rule}" is not a synonym rule. Write "a, b" or "a, b => c".')
    return sides[0], sides[1] if len(sides) == 2 else None


class SynonymGraph:
    name = "synonyms"

    def __init__(self, rules: Iterable[str], analyse: Callable[[str], Words], expand: bool) -> None:
        """`analyse` is the pipeline up to this filter, through which the rules go too."""
        self._others: dict[Words, dict[Words, None]] = {}
        self._stays: set[Words] = set()
        for rule in rules:
            if rule.strip() and not rule.startswith("#"):
                left, right = parse_rule(rule)
                sources = [analyse(phrase) for phrase in left]
                if right is None and expand:
                    self._add_equals(sources)
                else:
                    self._add(sources, [analyse(phrase) for phrase in right or left[:1]])
        self._longest = max(map(len, self._others), default=0)

    def _add(self, sources: Iterable[Words], targets: Sequence[Words]) -> None:
        for source in sources:
            self._others.setdefault(source, {}).update(dict.fromkeys(targets))

    def _add_equals(self, phrases: list[Words]) -> None:
        self._stays.update(phrases)
        for at, phrase in enumerate(phrases):
            self._add([phrase], phrases[:at] + phrases[at + 1 :])

    def expand(self, tokens: Sequence[Arc]) -> list[Arc]:
        """The longest match wins. Each alternative becomes a path of its own through the graph."""
        words = tuple(token[0] for token in tokens)
        arcs: list[Arc] = []
        at = node = 0
        while at < len(words):
            candidates = (words[at : at + size] for size in range(self._longest, 0, -1))
            if match := next(filter(self._others.__contains__, candidates), None):
                paths = [*self._others[match], *([match] if match in self._stays else [])]
            else:
                node += tokens[at][1] - (tokens[at - 1][1] + 1 if at else 0)
                match = words[at : at + 1]
                paths = [match]
            end = node + 1 + sum(len(path) - 1 for path in paths)
            arcs += sorted(_side_by_side(paths, node, end), key=lambda arc: arc[1])
            at, node = at + len(match), end
        return arcs


def _side_by_side(paths: list[Words], start: int, end: int) -> Iterator[Arc]:
    free = start + 1
    for path in paths:
        nodes = [start, *range(free, free + len(path) - 1), end]
        free += len(path) - 1
        for word, (here, there) in zip(path, pairwise(nodes), strict=True):
            yield word, here, there - here
