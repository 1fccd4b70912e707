"""Spelling correction from the words that the searched fields hold."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from ranktune.analysis.filters import lowercase
from ranktune.collection.types import Query
from ranktune.index.embedded import EmbeddedIndex
from ranktune.index.source import Source
from ranktune.progress import say
from ranktune.scoring.classic.base import search_terms
from ranktune.scoring.classic.rewriting import Rewriting
from ranktune.scoring.settings import Case
from ranktune.scoring.tree import Plan

# What the Boolean syntax gives a meaning is passed over: patterns, field names and operators.
_WORD = re.compile(
    r"(?<![^\s(:])/[^\s/]+/|(?<![^\s(])[^\s(*]*\*\S*|(?<![\w.])[\w.]+:(?=\S)|\b(?:AND|NOT)\b"
    r"|(?<![\w'’])(?P<word>[^\W\d_]{3,})(?![\w'’])"
)
_LONG_WORD = 6
"""From this length a word may be two edits away, as under the engine's `fuzziness: AUTO`."""


@dataclass(frozen=True)
class Spelling(Rewriting):
    _corrected: dict[str, str] = field(default_factory=dict, compare=False)

    def plans(self, queries: Sequence[Query], source: Source, case: Case) -> list[Plan]:
        index = self.embedded(source)

        def correct(found: re.Match[str]) -> str:
            word = found["word"]
            if word and word not in self._corrected:
                self._corrected[word] = self._nearest(word, index)
                if self._corrected[word] != word:
                    changes.append(f"{word} -> {self._corrected[word]}")
            return self._corrected[word] if word else found[0]

        changes: list[str] = []
        corrected = [replace(query, text=_WORD.sub(correct, query.text)) for query in queries]
        if changes:
            more = f", and {len(changes) - 5} more" if changes[5:] else ""
            say(f"Spelling: {', '.join(changes[:5])}{more}.")
        return self.inner.plans(corrected, source, case)

    def _nearest(self, word: str, index: EmbeddedIndex) -> str:
        """The word itself if it finds anything, or is a stop word. Else the fewest edits win,
        and then the most occurrences."""
        for name in self.fields:
            terms = search_terms(index, name, word)
            if not terms or any(term in index.inverted(name).numbers for term in terms):
                return word
        # Words as they are written: a stem such as "librari" is far from a slip such as "libary".
        [written] = index.invert([index.text_of(*self.fields)._replace(analyzer="standard")])
        edits = 1 + (len(word) >= _LONG_WORD)
        near = process.extract(
            lowercase(word), written.terms, scorer=OSA.distance, score_cutoff=edits, limit=None
        )
        counts = np.diff(written.term_starts)
        return min(near, key=lambda found: (found[1], -counts[found[2]]), default=(word,))[0]
