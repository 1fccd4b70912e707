"""From the scores of terms and phrases in one field of one shard, to frequencies and lengths.

Each way is tried only for what the one before left open: solving BM25, then the engine's
explanation, then counting the document's tokens.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ranktune.engine.bodies import Json
from ranktune.engine.statistics.documents import Documents
from ranktune.engine.statistics.explanations import facts_of
from ranktune.engine.statistics.matches import Matches, Wanted
from ranktune.engine.statistics.solving import UNKNOWN, Floats, Formula, saturated_frequencies
from ranktune.engine.statistics.term_statistics import FieldStatistics, read_statistics, term_query
from ranktune.engine.statistics.tokens import invert
from ranktune.errors import NotReplayableError
from ranktune.index.keys import Phrase, Term
from ranktune.index.lengths import encode_length
from ranktune.index.postings import Ordinals, ShardStatistics
from ranktune.index.schema import Field, Schema
from ranktune.scoring.bm25 import BM25

TextKey = Term | Phrase
_SOLVING_ROUNDS = 4


def terms_of(key: TextKey) -> tuple[str, ...]:
    return (key.text,) if isinstance(key, Term) else key.terms


class FieldReader:
    def __init__(self, documents: Documents, schema: Schema, field: Field) -> None:
        self._documents, self._schema, self.field = documents, schema, field
        self.known = FieldStatistics({}, {})
        self._formula: Formula | None = None
        self.codes = np.full(documents.size, UNKNOWN if field.norms else 1, dtype=np.int16)
        """Each document's length byte. It is found once, and serves all its terms."""

    def prepare(self, terms: Sequence[str]) -> None:
        """Read these terms' statistics. A scratch index may have a new similarity each time."""
        self.known = known = read_statistics(self._documents.shard, self.field, terms)
        facts, self._formula = known.scoring, None
        if facts.get("k1"):
            longest = next(iter(known.terms.values())).total_length
            legacy = facts.get("boost", 1) != 1
            self._formula = Formula(facts["k1"], facts["b"], legacy, facts["avgdl"], longest)

    def statistics(self, key: TextKey) -> ShardStatistics:
        return tuple(self.known.terms[term] for term in terms_of(key))

    def wanted(self, key: TextKey) -> Wanted:
        most = min(self._documents.size, *(term.doc_freq for term in self.statistics(key)))
        query = self._query(key)
        if isinstance(key, Term) and self._by_intervals:
            query = {"intervals": {self.field.name: {"match": _whole(key.text)}}}
        # A gap in a phrase counts toward the engine's limit on clauses, as a term does.
        return Wanted(query, most, len(query.get("span_near", {}).get("clauses", [query])))

    def solve(self, keys: Sequence[TextKey], matches: Matches) -> Floats:
        """The frequency of each match. Its document's length byte is then in `codes`."""
        idf = self._idf(keys, matches)
        if self._formula and self._formula.b:
            self._solve_lengths(self._formula, idf, matches)
        freq = np.full(len(matches.docs), UNKNOWN, dtype=np.float32)
        unknown = np.flatnonzero(self.codes.take(matches.docs) == UNKNOWN)
        self._explain(keys, matches, self._one_a_document(matches, unknown), freq)
        self.count_lengths(matches.docs[unknown])

        if self.field.index_options == "docs":
            return np.ones_like(freq)
        if self._formula:
            codes = self.codes.take(matches.docs)
            freq = self._formula.frequencies(idf, matches.scores, codes)
        elif self._by_intervals:
            is_term = np.array([isinstance(key, Term) for key in keys])[matches.asked]
            freq = np.where(is_term, saturated_frequencies(matches.scores), freq)
        self._explain(keys, matches, np.flatnonzero(freq == UNKNOWN), freq)
        self._count_frequencies(keys, matches, freq)
        self._explain(keys, matches, self._miscounted(keys, matches, freq), freq)
        return freq

    def count_lengths(self, docs: Ordinals) -> None:
        """Find those of these documents' lengths that no score has shown."""
        docs = np.unique(docs[self.codes[docs] == UNKNOWN])
        if len(docs):
            lengths = invert(self._documents, self._schema, self.field, docs).lengths
            self.codes[docs] = encode_length(lengths)

    @property
    def _by_intervals(self) -> bool:
        """Whether to read frequencies from positions, as the similarity does not give them."""
        return not self._formula and self.field.index_options in ("positions", "offsets")

    def _query(self, key: TextKey) -> Json:
        name = self.field.name
        if len(terms_of(key)) == 1 or isinstance(key, Term):
            return term_query(self.field, terms_of(key)[0])
        # Spans take analysed terms and gaps as they are, which `match_phrase` does not.
        clauses: list[Json] = []
        for place, term in enumerate(key.terms):
            gap = key.positions[place] - key.positions[place - 1] - 1 if place else 0
            if gap < 0:
                raise NotReplayableError(f"A phrase in {name} has two terms at one position.")
            clauses += [{"span_gap": {name: gap}}] * bool(gap) + [{"span_term": {name: term}}]
        return {"span_near": {"clauses": clauses, "slop": 0, "in_order": True}}

    def _idf(self, keys: Sequence[TextKey], matches: Matches) -> Floats:
        idf, counts = np.zeros(len(keys), dtype=np.float32), np.diff(matches.edges(len(keys)))
        for asked in np.flatnonzero(counts).tolist():
            # A span counts a repeated term once.
            distinct = dict.fromkeys(terms_of(keys[asked]))
            idf[asked] = BM25().prepare(tuple(self.known.terms[term] for term in distinct))[0]
        return idf.repeat(counts)

    def _solve_lengths(self, formula: Formula, idf: Floats, matches: Matches) -> None:
        untried = np.flatnonzero(self.codes.take(matches.docs) == UNKNOWN)
        for _ in range(_SOLVING_ROUNDS):
            if not len(untried):
                return
            tried = self._one_a_document(matches, untried)
            codes = formula.lengths(idf[tried], matches.scores[tried])
            self.codes[matches.docs[tried[codes != UNKNOWN]]] = codes[codes != UNKNOWN]
            untried = untried[self.codes[matches.docs[untried]] == UNKNOWN]
            untried = np.setdiff1d(untried, tried, assume_unique=True)

    def _one_a_document(self, matches: Matches, among: NDArray[np.intp]) -> NDArray[np.intp]:
        """Each document's match of the earliest key, so that few keys cover them all."""
        if len(among) < self._documents.size // 16:
            return np.sort(among[np.unique(matches.docs[among], return_index=True)[1]])
        first = np.full(self._documents.size, len(matches.docs))
        np.minimum.at(first, matches.docs[among], among)
        return np.sort(first[first < len(matches.docs)])

    def _explain(
        self, keys: Sequence[TextKey], matches: Matches, places: NDArray[np.intp], freq: Floats
    ) -> None:
        if not self.known.scoring.keys() & {"freq", "dl"}:
            return
        for some in _by_key(matches, places):
            place_of = dict(zip(matches.docs[some].tolist(), some.tolist(), strict=True))
            body = {"query": self._query(keys[matches.asked[some[0]]]), "explain": True}
            for doc, hit in self._documents.fetch(matches.docs[some], body, "_explanation"):
                facts = facts_of(hit["_explanation"])
                freq[place_of[doc]] = facts.get("freq", UNKNOWN)
                if "dl" in facts:
                    self.codes[doc] = encode_length(facts["dl"])

    def _count_frequencies(self, keys: Sequence[TextKey], matches: Matches, freq: Floats) -> None:
        unknown = np.flatnonzero(freq == UNKNOWN)
        if not len(unknown):
            return
        docs = np.unique(matches.docs[unknown])
        counted = invert(self._documents, self._schema, self.field, docs)
        for some in _by_key(matches, unknown):
            key = keys[matches.asked[some[0]]]
            found, counts = counted.occurrences(terms_of(key), getattr(key, "positions", (0,)))
            by_place = np.zeros(len(docs))
            by_place[found] = counts
            freq[some] = by_place[docs.searchsorted(matches.docs[some])]
        if not freq.all():
            raise NotReplayableError(
                f"Neither the similarity of {self.field.name} nor its _source gives frequencies."
            )

    def _miscounted(
        self, keys: Sequence[TextKey], matches: Matches, freq: Floats
    ) -> NDArray[np.intp]:
        """The matches of terms whose frequencies do not add up to the engine's own total."""
        edges = matches.edges(len(keys))
        present = np.flatnonzero(counts := np.diff(edges))
        totals = np.add.reduceat(freq, edges[present], dtype=np.float64)
        wrong = [
            asked
            for asked, total in zip(present.tolist(), totals.tolist(), strict=True)
            if self.known.current and isinstance(key := keys[asked], Term)
            if (term := self.known.terms[key.text]).doc_freq == counts[asked]
            and term.total_freq != total
        ]
        return np.flatnonzero(np.isin(matches.asked, wrong)) if wrong else np.empty(0, np.intp)


def _whole(text: str) -> Json:
    return {"query": text, "analyzer": "keyword"}


def _by_key(matches: Matches, places: NDArray[np.intp]) -> list[NDArray[np.intp]]:
    """Ascending places, divided where the key changes."""
    edges = np.flatnonzero(np.diff(matches.asked[places])) + 1
    return np.split(places, edges) if len(places) else []
