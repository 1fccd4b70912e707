"""What turning a clause into a query needs to know: the index, its analysers and the case."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from ranktune.index.keys import Term
from ranktune.index.schema import Field, is_true
from ranktune.index.source import Source, Token
from ranktune.scoring.dsl.field_models import FieldModels
from ranktune.scoring.dsl.lucene import Atom, ConstantScore, Query
from ranktune.scoring.dsl.slots import Slot
from ranktune.scoring.settings import Case
from ranktune.scoring.values import Parameter, Value, names_in, resolve


class UnanalysedError(Exception):
    """A text has yet to be analysed. The query is tried again after the next batch."""


class CannotTakeApartError(Exception):
    """This clause is not one that we replay, so it becomes a column."""


class Vocabulary:
    """Tokens and term queries of one source, kept from case to case."""

    def __init__(self, source: Source) -> None:
        self.source, self.schema, self.dialect = source, source.schema, source.dialect
        self._tokens: dict[tuple[str, str], list[Token]] = {}
        self._wanted: dict[str, dict[str, None]] = defaultdict(dict)
        self._terms: dict[tuple[str, str], Query] = {}

    def tokens(self, analyzer: str, text: str) -> list[Token]:
        if analyzer == "keyword":
            return [Token(text, 0)]
        if (analyzer, text) not in self._tokens:
            self._wanted[analyzer][text] = None
            raise UnanalysedError
        return self._tokens[analyzer, text]

    def analyse_wanted(self) -> None:
        while self._wanted:
            analyzer, texts = self._wanted.popitem()
            for text, tokens in zip(texts, self.source.analyze(analyzer, list(texts)), strict=True):
                self._tokens[analyzer, text] = tokens

    def term(self, field: Field, text: str) -> Query:
        query = self._terms.get((field.name, text))
        if query is None:
            query = Atom(Term(field.name, text), field)
            if not self.is_scored(field):
                query = ConstantScore(query)
            self._terms[field.name, text] = query
        return query

    def is_scored(self, field: Field) -> bool:
        """Whether a term of this field goes through a similarity."""
        if field.type == "keyword":
            return self.dialect.scores_keywords or is_true(field.mapping.get("use_similarity"))
        return field.type != "match_only_text"


class Context:
    def __init__(self, vocabulary: Vocabulary, case: Case, models: FieldModels, ours: bool) -> None:
        self.vocabulary, self.schema, self.case = vocabulary, vocabulary.schema, case
        self.models = models
        self.ours = ours
        """We built the index, so it has no deleted documents and takes any similarity."""

    def has_terms(self, field: Field) -> bool:
        """Whether analysed text stands for terms of this field that we can score."""
        return (field.is_text or field.type == "keyword") and self.can_score(field)

    def can_score(self, field: Field) -> bool:
        return (
            field.indexed and field.nested is None and field.similarity not in self.models.unknown
        )

    def pools_phrases(self, field: Field) -> bool:
        scorer = self.models.scorer(field, self.case.pin)
        return scorer is not None and scorer[0].pools_phrases

    def settled(self, number: Value) -> float:
        """A number that shapes a column, so that each of its values needs a case of its own."""
        return float(resolve(number, {name: self.case.pin(name) for name in names_in(number)}))


def value(written: Any) -> Value:
    """A boost, a weight or a tie breaker, which may stay open."""
    return Parameter(written.name) if isinstance(written, Slot) else single(written)


def single(written: Any) -> float:
    """A number that the engine reads as float32."""
    with np.errstate(over="ignore"):
        return float(np.float32(float(written)))


def only(parameters: Mapping[str, Any], known: Collection[str]) -> None:
    """Give up on a clause with a parameter whose effect we do not replay."""
    for key, each in parameters.items():
        if each is None or (key not in known and key not in ("boost", "_name")):
            raise CannotTakeApartError


def listed(written: Any) -> list[Any]:
    """The engine takes one item in place of a list of them."""
    return written if isinstance(written, list) else [written]
