"""From texts to an inverted field, with no Python run for each token.

A text is first cut at ASCII spaces into *chunks*, which no tokeniser's word crosses. Only the
distinct chunks are tokenised, and only their distinct words are filtered and stemmed. NumPy then
spreads the results back over the occurrences.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, count

import numpy as np

from ranktune.analysis.analyzer import Analyzer
from ranktune.analysis.tokenizers import NEVER_IN_A_WORD, PLAIN_WORD
from ranktune.index.inverted import Integers, InvertedField, pack

_DROPPED = -1
_BATCH = 2048
"""Documents a step, so that the arrays between chunks and places stay small."""


class FieldBuilder:
    def __init__(self, analyzer: Analyzer, gap: int = 100) -> None:
        self._analyzer = analyzer
        self._gap = gap
        self._whole = analyzer.tokenizer == "keyword"
        self._standard = analyzer.tokenizer == "standard"
        self._simplify = _simplifying_table(analyzer)
        # Chunk 0 is the gap that keeps a phrase from spanning the values of a list.
        self._numbers: dict[bytes, int] = defaultdict(count(1).__next__)
        self._chunks = array("i")
        self._ends = [0]

    def add(self, values: Sequence[str]) -> None:
        """The next document's values of this field."""
        for later, value in enumerate(values):
            if later and not self._whole:
                self._chunks.append(0)
            text = value.encode(errors="replace").translate(self._simplify)
            chunks = (text,) if self._whole else text.split()
            self._chunks.fromlist(list(map(self._numbers.__getitem__, chunks)))
        self._ends.append(len(self._chunks))

    def build(self) -> InvertedField:
        terms, chunk_terms, sizes = self._analyse_chunks()
        chunk_starts = np.cumsum(sizes) - sizes
        all_chunks, all_ends = np.frombuffer(self._chunks, dtype=np.intc), np.array(self._ends)
        packed, doc_starts, lengths = [np.empty(0, np.int64)], [np.zeros(1, np.int64)], []
        for first in range(0, max(len(all_ends) - 1, 1), _BATCH):
            ends = all_ends[first : first + _BATCH + 1]
            chunks = all_chunks[ends[0] : ends[-1]]
            spans = sizes[chunks]
            starts = np.concatenate(([0], np.cumsum(spans)))
            shift = np.repeat(chunk_starts[chunks] - starts[:-1], spans)
            tokens = chunk_terms[shift + np.arange(starts[-1])]
            kept = np.flatnonzero(tokens != _DROPPED)
            edges, offset = starts[ends - ends[0]], doc_starts[-1][-1]
            packed.append(pack(tokens[kept], kept + offset))
            doc_starts.append(edges[1:] + offset)
            lengths.append(np.diff(kept.searchsorted(edges)))
        return InvertedField.from_packed(
            terms, np.concatenate(packed), np.concatenate(doc_starts), np.concatenate(lengths)
        )

    def _analyse_chunks(self) -> tuple[list[str], Integers, Integers]:
        """The terms; the term at each position of each chunk; and each chunk's size."""
        tokenize = self._analyzer.tokenize
        plain = PLAIN_WORD.fullmatch if self._standard else lambda chunk: None
        tokenized = [
            (found[1],) if (found := plain(chunk)) else tokenize(chunk)
            for chunk in map(bytes.decode, self._numbers)
        ]
        words, word_numbers = _numbered(chain.from_iterable(tokenized))
        kept = self._analyzer.terms_of(words)
        terms, term_numbers = _numbered(kept.values())
        word_terms = np.full(len(words), _DROPPED)
        word_terms[list(kept)] = term_numbers
        chunk_terms = np.concatenate((np.full(self._gap, _DROPPED), word_terms[word_numbers]))
        return terms, chunk_terms, np.array([self._gap, *map(len, tokenized)])


def _simplifying_table(analyzer: Analyzer) -> bytes | None:
    """What can be done to a text's bytes at once, to leave fewer distinct chunks."""
    if analyzer.tokenizer != "standard":
        return None
    table = bytes.maketrans(NEVER_IN_A_WORD, b" " * len(NEVER_IN_A_WORD))
    return table.lower() if analyzer.ignores_case else table


def _numbered(texts: Iterable[str]) -> tuple[list[str], Integers]:
    """The distinct texts, and each text's place among them."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    places = np.fromiter(map(numbers.__getitem__, texts), dtype=np.int64)
    return list(numbers), places
