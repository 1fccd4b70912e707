"""From analysed text to terms, synonyms and phrases, in one field or blended over several."""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice, product

from ranktune.index.keys import Phrase, Term
from ranktune.index.schema import Field, Schema
from ranktune.index.source import Token
from ranktune.scoring.derived import Blended, Combined, SynonymPhrase, Synonyms
from ranktune.scoring.dsl.context import CannotTakeApartError, Context
from ranktune.scoring.dsl.lucene import Atom, Bool, DisMax, Query, boosted
from ranktune.scoring.values import Value

_MAX_PATHS = 1024
"""The engine's own limit on the clauses of a query."""
_MAX_WORDINGS = 64
_STACKING = frozenset(
    [
        *("synonym", "synonym_graph", "word_delimiter", "word_delimiter_graph", "multiplexer"),
        *("ngram", "edge_ngram", "shingle", "common_grams", "keyword_repeat", "pattern_capture"),
        *("dictionary_decompounder", "hyphenation_decompounder", "hunspell", "phonetic"),
    ]
)
"""The token filters that put several tokens at one position."""


class InField:
    """Makes the queries that tokens stand for in one field."""

    def __init__(self, context: Context, field: Field) -> None:
        self.context, self.field = context, field

    def term(self, text: str) -> Query:
        return self.context.vocabulary.term(self.field, text)

    def synonyms(self, texts: Sequence[str]) -> Query:
        if self.field.type != "text":
            raise CannotTakeApartError
        return Atom(Synonyms(self.field.name, tuple(sorted(texts))), self.field)

    def phrase(self, tokens: Sequence[Token]) -> Query:
        self._check_positions()
        stacks = _stacks(tokens)
        positions = tuple(stack[0].position - tokens[0].position for stack in stacks)
        if len(stacks) == len(tokens):
            terms = tuple(token.text for token in tokens)
            return Atom(Phrase(self.field.name, terms, positions), self.field)
        choices = (dict.fromkeys(token.text for token in stack) for stack in stacks)
        wordings = (Phrase(self.field.name, terms, positions) for terms in product(*choices))
        return self._any_of(wordings, tokens)

    def graph_phrase(self, tokens: Sequence[Token]) -> Query:
        """The engine runs it as spans, which skip matches where two wordings share a word."""
        self._check_positions()
        ends = {token.position + token.position_length for token in tokens}
        if _has_holes(tokens, ends) or len({token.text for token in tokens}) < len(tokens):
            raise CannotTakeApartError
        paths = _paths(tokens, tokens[0].position, max(ends))
        wordings = (Phrase(self.field.name, tuple(path), tuple(range(len(path)))) for path in paths)
        return self._any_of(wordings, tokens)

    def _check_positions(self) -> None:
        if not has_positions(self.field) or self.field.mapping.get("index_phrases"):
            raise CannotTakeApartError

    def _any_of(self, wordings: Iterator[Phrase], tokens: Sequence[Token]) -> Query:
        # Each wording is counted by itself, so two of them must never match at one place.
        stacking = _filter_types(self.context.schema, self.field.analyzer) & _STACKING
        listed = tuple(islice(wordings, _MAX_WORDINGS + 1))
        if stacking or len(listed) > _MAX_WORDINGS or not self.context.pools_phrases(self.field):
            raise CannotTakeApartError
        return Atom(SynonymPhrase(listed, tuple(token.text for token in tokens)), self.field)


class AcrossFields(InField):
    """`cross_fields`: each token is the best of its fields, with blended statistics."""

    def __init__(self, context: Context, fields: Sequence[tuple[Field, Value]], tie: Value) -> None:
        super().__init__(context, fields[0][0])
        self._fields, self._tie = fields, tie
        self._sizes = tuple(context.vocabulary.source.shard_sizes)

    def term(self, text: str) -> Query:
        return self.synonyms([text])

    def synonyms(self, texts: Sequence[str]) -> Query:
        vocabulary = self.context.vocabulary
        pairs = [(field, boost, text) for field, boost in self._fields for text in texts]
        scored = [pair for pair in pairs if vocabulary.is_scored(pair[0])]
        queries = [
            boosted(vocabulary.term(field, text), boost)
            for field, boost, text in pairs
            if not vocabulary.is_scored(field)
        ]
        terms = tuple(Term(field.name, text) for field, _, text in scored)
        blend = [
            boosted(Atom(Blended(terms, index, self._sizes), field, terms[index]), boost)
            for index, (field, boost, _) in enumerate(scored)
        ]
        if blend:
            queries.append(DisMax(blend, self._tie))
        return queries[0] if len(queries) == 1 else DisMax(queries, self._tie)

    def phrase(self, tokens: Sequence[Token]) -> Query:
        phrases = [
            boosted(InField(self.context, field).phrase(tokens), boost)
            for field, boost in self._fields
        ]
        return DisMax(phrases, self._tie)


class AsOneField(InField):
    """`combined_fields`: each token is scored in the weighted sum of its fields."""

    def __init__(
        self, context: Context, weights: dict[str, float], scored_as: Field, required: bool
    ) -> None:
        super().__init__(context, scored_as)
        self._names = tuple(sorted(weights))
        self._weights = tuple(weights[name] for name in self._names)
        self._required = required

    def term(self, text: str) -> Query:
        return self.synonyms([text])

    def synonyms(self, texts: Sequence[str]) -> Query:
        terms = [Atom(Combined(text, self._names, self._weights), self.field) for text in texts]
        if self.context.vocabulary.dialect.product == "opensearch":
            # Even a lone term is a bool there, so minimum_should_match applies to it.
            return Bool(must=terms) if self._required else Bool(terms)
        if len(terms) > 1:
            raise CannotTakeApartError
        return terms[0]

    def phrase(self, tokens: Sequence[Token]) -> Query:
        raise CannotTakeApartError


def has_positions(field: Field) -> bool:
    return field.type == "text" and field.index_options in ("positions", "offsets")


def phrase_query(maker: InField, tokens: Sequence[Token]) -> Query:
    if len(tokens) > 1 and any(token.position_length > 1 for token in tokens):
        return maker.graph_phrase(tokens)
    if tokens[0].position == tokens[-1].position:
        return _at_one_position(maker, tokens)
    return maker.phrase(tokens)


def boolean_query(
    maker: InField, tokens: Sequence[Token], required: bool, graph: bool, phrases: bool
) -> Query:
    """One clause a position. In a `graph`, tokens span positions and paths may be `phrases`."""
    if len(tokens) == 1:
        return maker.term(tokens[0].text)
    if graph and any(token.position_length > 1 for token in tokens):
        clauses = [_segment(maker, part, phrases) for part in _segments(tokens)]
    elif len({token.position for token in tokens}) == len(tokens):
        clauses = [maker.term(token.text) for token in tokens]
    else:
        clauses = [_at_one_position(maker, stack) for stack in _stacks(tokens)]
        if tokens[-1].position == 0:
            return clauses[0]
    return Bool(must=clauses) if required else Bool(clauses)


def reads_as_graph(schema: Schema, analyzer: str) -> bool:
    """Shingles and CJK bigrams span positions too, but the engine does not follow their paths."""
    return not _filter_types(schema, analyzer) & {"shingle", "cjk_bigram"}


def _filter_types(schema: Schema, analyzer: str) -> set[str]:
    names = schema.settings.get(f"analysis.analyzer.{analyzer}.filter", ())
    names = [names] if isinstance(names, str) else names
    return {schema.settings.get(f"analysis.filter.{name}.type", name) for name in names}


def _stacks(tokens: Sequence[Token]) -> list[list[Token]]:
    return [list(stack) for _, stack in groupby(tokens, key=lambda token: token.position)]


def _at_one_position(maker: InField, tokens: Sequence[Token]) -> Query:
    texts = [token.text for token in tokens]
    return maker.term(texts[0]) if len(texts) == 1 else maker.synonyms(texts)


def _segments(tokens: Sequence[Token]) -> list[list[Token]]:
    """The graph, cut at each position that every path goes through."""
    segments: list[list[Token]] = []
    reach = -1
    for token in tokens:
        if token.position >= reach:
            segments.append([])
        segments[-1].append(token)
        reach = max(reach, token.position + token.position_length)
    return segments


def _segment(maker: InField, tokens: Sequence[Token], phrases: bool) -> Query:
    ends = {token.position + token.position_length for token in tokens}
    if len(ends) == 1 and tokens[0].position == tokens[-1].position:
        return _at_one_position(maker, tokens)
    if _has_holes(tokens, ends):
        raise CannotTakeApartError
    choices: list[Query] = []
    for path in _paths(tokens, tokens[0].position, max(ends)):
        if len(choices) == _MAX_PATHS:
            raise CannotTakeApartError
        words = [Token(text, position) for position, text in enumerate(path)]
        as_phrase = phrases and has_positions(maker.field)
        as_terms = boolean_query(maker, words, required=True, graph=False, phrases=False)
        choices.append(phrase_query(maker, words) if as_phrase else as_terms)
    return Bool(choices)


def _has_holes(tokens: Sequence[Token], ends: set[int]) -> bool:
    """Whether a removed stop word left a gap in one of the paths."""
    return {token.position for token in tokens} - ends != {tokens[0].position}


def _paths(tokens: Sequence[Token], start: int, end: int) -> Iterator[list[str]]:
    onward = [token for token in tokens if token.position == start]
    if start == end:
        yield []
    elif not onward:
        raise CannotTakeApartError
    for token in onward:
        for rest in _paths(tokens, start + token.position_length, end):
            yield [token.text, *rest]
