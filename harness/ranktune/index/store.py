"""The embedded index's contents. Each part is made from the corpus when first asked for."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from ranktune.analysis.analyzer import NORMALIZER, Analyzer
from ranktune.analysis.filters import unsupported
from ranktune.collection.types import Corpus, Document
from ranktune.errors import InputError
from ranktune.index.building import FieldBuilder
from ranktune.index.cache import IndexCache
from ranktune.index.inverted import InvertedField
from ranktune.index.postings import Ordinals
from ranktune.index.schema import Field, Schema, is_true
from ranktune.index.values import COLUMN_TYPES, as_stored, sources_of, texts_at, values_at


class Text(NamedTuple):
    """What an inverted field is made from."""

    paths: tuple[str, ...]
    analyzer: str
    gap: int = 100
    frequencies: bool = True
    longest: int | None = None
    """Longer values are left out, as under `ignore_above`."""


class Store:
    def __init__(self, corpus: Corpus, schema: Schema) -> None:
        self.schema = schema
        self._corpus = corpus
        self._cache = IndexCache(corpus.digest())
        self._ids = self._cache.ids()
        self._analyzers: dict[str, Analyzer] = {}
        self._inverted: dict[Text, InvertedField] = {}
        self._by_names: dict[tuple[str, ...], InvertedField] = {}
        self._columns: dict[str, tuple[Ordinals, NDArray[np.float64]]] = {}

    def __len__(self) -> int:
        return len(self._all_ids())

    def ordinals(self, ids: Collection[str]) -> Mapping[str, int]:
        return {each: self._ordinals[each] for each in ids if each in self._ordinals}

    def ids(self, ordinals: Iterable[int]) -> list[str]:
        return list(map(self._all_ids().__getitem__, ordinals))

    def documents(self, ids: Collection[str]) -> dict[str, dict[str, Any]]:
        """The fields of those ids that exist."""
        sources = self._sources
        return {each: orjson.loads(sources[at]) for each, at in self.ordinals(ids).items()}

    def analyzer(self, name: str) -> Analyzer:
        if name not in self._analyzers:
            self._analyzers[name] = Analyzer.named(name, self.schema.settings)
        return self._analyzers[name]

    def text_of(self, *names: str) -> Text:
        """One field, or several read as one text under the first one's analyser."""
        fields = [self.field(name) for name in names]
        for field in fields:
            if not (field.is_text or field.type == "keyword"):
                raise unsupported(f'terms of the type {field.type}, which "{field.name}" has')
        first = fields[0]
        normalizer = first.mapping.get("normalizer")
        return Text(
            tuple(dict.fromkeys(path for each in fields for path in sources_of(each, self.schema))),
            NORMALIZER + normalizer if normalizer else first.analyzer,
            int(first.mapping.get("position_increment_gap", 100)),
            first.index_options != "docs",
            int(first.mapping["ignore_above"]) if "ignore_above" in first.mapping else None,
        )

    def inverted(self, *names: str) -> InvertedField:
        if names not in self._by_names:
            [self._by_names[names]] = self.invert([self.text_of(*names)])
        return self._by_names[names]

    def invert(self, texts: Collection[Text]) -> list[InvertedField]:
        """From memory or from disk, and the rest in one pass."""
        builders = {}
        for text in set(texts) - self._inverted.keys():
            if saved := self._cache.field(self._recipe(text)):
                self._inverted[text] = saved
            else:
                builders[text] = FieldBuilder(self.analyzer(text.analyzer), text.gap)
        for document in self._read() if builders else ():
            for text, builder in builders.items():
                values = texts_at(document.fields, text.paths)
                if text.longest is not None:
                    values = [value for value in values if len(value) <= text.longest]
                builder.add(values)
        while builders:
            text, builder = builders.popitem()
            field = builder.build()
            self._inverted[text] = field if text.frequencies else field.without_frequencies()
            self._cache.save_field(self._recipe(text), self._inverted[text])
        return [self._inverted[text] for text in texts]

    def column(self, name: str) -> tuple[Ordinals, NDArray[np.float64]]:
        """Every number or date in a field, with its document; by document."""
        if name not in self._columns:
            pairs = np.array(list(self._numbers(self.field(name))), dtype=np.float64).reshape(-1, 2)
            self._columns[name] = pairs[:, 0].astype(np.int32), pairs[:, 1]
        return self._columns[name]

    def having(self, name: str) -> Sequence[int] | Ordinals:
        """The documents with a value in this field, even one that gives no token."""
        field = self.field(name)
        if field.type in COLUMN_TYPES:
            return self.column(name)[0]
        if field.type == "keyword":
            return self.inverted(name).matrix.docs
        paths = sources_of(field, self.schema)
        return [at for at, each in enumerate(self._read()) if texts_at(each.fields, paths)]

    def field(self, name: str) -> Field:
        field = self.schema.field(name)
        if field is None:
            raise unsupported(f'dynamic mapping, which the undeclared field "{name}" needs')
        return field

    def _numbers(self, field: Field) -> Iterator[tuple[int, float]]:
        paths = sources_of(field, self.schema)
        for ordinal, document in enumerate(self._read()):
            for value in (found for path in paths for found in values_at(document.fields, path)):
                try:
                    if value != "":
                        yield ordinal, as_stored(field, value)
                except (ValueError, OverflowError) as error:
                    if not is_true(field.mapping.get("ignore_malformed")):
                        raise InputError(
                            f'Document {document.id}: "{value}" in "{field.name}" cannot be read '
                            f"as a {field.type}. Correct the value, or the type in --mapping."
                        ) from error

    def _recipe(self, text: Text) -> tuple[Any, ...]:
        analyzer = self.analyzer(text.analyzer)
        return *text, analyzer.tokenizer, analyzer.definitions

    def _read(self) -> Iterator[Document]:
        ids = []
        for document in self._corpus:
            ids.append(document.id)
            yield document
        if self._ids is None:
            self._ids = ids
            self._cache.save_ids(ids)

    def _all_ids(self) -> list[str]:
        return [each.id for each in self._read()] if self._ids is None else self._ids

    @cached_property
    def _ordinals(self) -> dict[str, int]:
        return dict(zip(self._all_ids(), count()))

    @cached_property
    def _sources(self) -> list[bytes]:
        # orjson's own result keeps a buffer of a kilobyte or more, however short the text.
        return [bytes(memoryview(orjson.dumps(each.fields, str))) for each in self._read()]
