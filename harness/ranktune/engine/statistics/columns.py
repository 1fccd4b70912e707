"""The keys that are the same for every query: a field's values, its lengths, all documents."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from ranktune.engine.bodies import Json
from ranktune.engine.statistics.layout import Layout
from ranktune.engine.statistics.matches import DOCUMENTS_A_FILTER, Matches, Wanted, read_matches
from ranktune.engine.statistics.shards import filtered
from ranktune.engine.statistics.solving import LENGTHS
from ranktune.engine.statistics.terms import Terms
from ranktune.errors import NotReplayableError
from ranktune.index.keys import Everything, Lengths, Numbers, Order, Term
from ranktune.index.postings import Ordinals, Postings
from ranktune.index.schema import DATE_TYPES, NUMBER_TYPES, Field, Schema

ColumnKey = Numbers | Order | Lengths | Everything
_NUMERIC = NUMBER_TYPES | DATE_TYPES | {"boolean", "unsigned_long", "token_count"}
_TEXTUAL = {"keyword", "constant_keyword", "text", "wildcard"}


class Columns:
    def __init__(
        self, layout: Layout, schema: Schema, terms: Terms, within: Ordinals | None = None
    ) -> None:
        """With `within`, only those documents are read."""
        self._layout, self._schema, self._terms = layout, schema, terms
        self._parts: list[Sequence[Ordinals | None]] = [[None]] * len(layout.shards)
        if within is not None:
            self._parts = [
                [
                    docs[at : at + DOCUMENTS_A_FILTER]
                    for at in range(0, len(docs), DOCUMENTS_A_FILTER)
                ]
                for docs in layout.split(within)
            ]

    def postings(self, key: ColumnKey) -> Postings:
        if isinstance(key, Everything):
            return Postings.of(self._docs(self._matches({"match_all": {}})))
        if isinstance(key, Order) and key.field == "_id":
            docs = self.postings(Everything()).docs
            return Postings.of(docs, _places(self._layout.ids(docs.tolist())))
        field = self._schema.field(key.field)
        if isinstance(key, Lengths) and field:
            return self._lengths(field)
        if isinstance(key, Order) and field:
            docs, values = self._values(field, _NUMERIC | _TEXTUAL, key.greatest)
            return Postings.of(docs, _places(values))
        # The features of a `rank_features` field are not mapped one by one.
        holder = field or self._schema.field(key.field.rpartition(".")[0])
        if holder and holder.type in ("rank_feature", "rank_features"):
            matches = self._matches({"rank_feature": {"field": key.field, "linear": {}}})
            return Postings.of(self._docs(matches), np.concatenate([m.scores for m in matches]))
        if field is None:
            return Postings.of([])
        docs, values = self._values(field, _NUMERIC, greatest=False)
        numbers = np.array(values, dtype=np.float64)
        return Postings.of(docs, np.floor(numbers) if field.type in DATE_TYPES else numbers)

    def _lengths(self, field: Field) -> Postings:
        any_term = Term(field.name, "-")
        self._terms.prepare([any_term])
        matches = self._matches({"exists": {"field": field.name}})
        codes = []
        for reader, own in zip(self._terms.readers(field.name), matches, strict=True):
            reader.count_lengths(own.docs)
            codes.append(reader.codes[own.docs])
        lengths = LENGTHS[np.concatenate(codes)]
        docs = self._docs(matches)[lengths > 0]
        return Postings.of(docs, 1.0, lengths[lengths > 0], self._terms.statistics(any_term))

    def _matches(self, query: Json) -> list[Matches]:
        return [
            Matches.join(
                read_matches(documents, [Wanted(query, documents.size, None)], part)
                for part in parts
            )
            for documents, parts in zip(self._layout.shards, self._parts, strict=True)
        ]

    def _docs(self, matches: list[Matches]) -> Ordinals:
        return self._layout.join(own.docs for own in matches)

    def _values(
        self, field: Field, types: set[str] | frozenset[str], greatest: bool
    ) -> tuple[Ordinals, list[Any]]:
        if field.type not in types:
            raise NotReplayableError(
                f"The values of {field.name}, a {field.type} field, cannot be read."
            )
        docs, values = [np.empty(0, dtype=np.int32)], []
        for page, hits in self._pages(field):
            docs.append(page)
            # The engine lists a document's values in ascending order.
            values += [hit["fields"][field.name][-1 if greatest else 0] for hit in hits]
        # Dates come as text, with nanoseconds as a fraction.
        return np.concatenate(docs), [*map(Decimal, values)] if field.type in DATE_TYPES else values

    def _pages(self, field: Field) -> Iterator[tuple[Ordinals, list[Json]]]:
        spelling = {"format": "epoch_millis"} if field.type in DATE_TYPES else {}
        layout = self._layout
        for documents, start, parts in zip(layout.shards, layout.starts, self._parts, strict=False):
            for part in parts:
                only = None if part is None else documents.only(part)
                body = {
                    "query": filtered({"exists": {"field": field.name}}, only),
                    "docvalue_fields": [{"field": field.name, **spelling}],
                }
                for hits in documents.shard.pages(body, ["fields"]):
                    valued = [hit for hit in hits if "fields" in hit]
                    yield documents.of_hits(valued) + start, valued


def _places(values: list[Any]) -> list[int]:
    """Python orders text by code point, which is the order of the engine's UTF-8 bytes."""
    place = {value: place for place, value in enumerate(sorted(set(values)))}
    return [place[value] for value in values]
