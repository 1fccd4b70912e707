"""The Boolean models. They share the syntax, and differ in how operands and operators score."""

import math
import re
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import orjson

from ranktune.analysis.filters import lowercase
from ranktune.collection.types import Query
from ranktune.errors import InputError
from ranktune.index.keys import Clause, Everything, Key, Phrase, Term
from ranktune.index.schema import Schema
from ranktune.index.source import Source, Token
from ranktune.scoring.arithmetic import CONSTANT
from ranktune.scoring.classic.base import WholeQuery
from ranktune.scoring.classic.pnorm import COMPLEMENT, P_AND, P_OR
from ranktune.scoring.classic.syntax import MOST_OPERANDS, Expression, Operand, Operation, parse
from ranktune.scoring.classic.weights import SAVOY, BestWeight, Weighted
from ranktune.scoring.columns import Column, Constant
from ranktune.scoring.combiners import DIS_MAX, MINIMUM, SUM
from ranktune.scoring.ranking import Knob
from ranktune.scoring.settings import Case
from ranktune.scoring.similarity import Range
from ranktune.scoring.tree import Branch, Leaf, Node, Plan
from ranktune.scoring.values import Parameter, Scalar, Setting

_EVERYTHING = Leaf(Everything(), Constant())
_NOTHING = Branch(SUM)
_P = Range("p", 2.0, low=1.0, sweep="1,1.25,1.5,2,3,5,9,inf")
_Reading = tuple[tuple[str, ...], tuple[int, ...]]
"""Terms and their positions."""


@dataclass(frozen=True)
class _BooleanSyntax(WholeQuery):
    schema: Schema

    @property
    def knobs(self) -> Mapping[str, Knob]:
        return {"operator": Knob("operator", "or")}

    def expression(self, query: Query, implied: Scalar) -> Expression:
        if str(implied).upper() not in ("AND", "OR"):
            raise InputError(f'operator = {implied} is not known. Use "and" or "or".')
        names = [name for name, f in self.schema.fields.items() if f.is_text or f.type == "keyword"]
        try:
            return parse(query.text, names, str(implied).upper())
        except InputError as error:
            place = f"Query {query.id}: " if query.id not in ("", query.text) else ""
            raise InputError(f"{place}{error}") from error

    def plans(self, queries: Sequence[Query], source: Source, case: Case) -> list[Plan]:
        return [self.plan(query, self._root(query, source, case)) for query in queries]

    def _root(self, query: Query, source: Source, case: Case) -> Node:
        return self._lower(self.expression(query, case.pin("operator")), source, case) or _NOTHING

    def _lower(self, expression: Expression, source: Source, case: Case) -> Node | None:
        """None for a part that is all stop words."""
        if isinstance(expression, Operand):
            fields = (expression.field,) if expression.field else self.fields
            leaves = tuple(self._leaves(expression, fields, source))
            return Branch(DIS_MAX, leaves) if len(leaves) > 1 else next(iter(leaves), None)
        lowered = (self._lower(operand, source, case) for operand in expression.operands)
        nodes = tuple(filter(None, lowered))
        if expression.operator == "NOT" or len(nodes) > 1:
            return self._operation(expression.operator, nodes, case)
        return next(iter(nodes), None)

    @abstractmethod
    def _leaves(self, operand: Operand, fields: tuple[str, ...], source: Source) -> Iterator[Leaf]:
        """The ways in which a document can hold the operand."""

    @abstractmethod
    def _operation(self, operator: str, nodes: tuple[Node, ...], case: Case) -> Node | None: ...

    def _readings(self, operand: Operand, field: str, source: Source) -> list[_Reading]:
        """One, unless there are synonyms."""
        [tokens] = source.analyze(self.schema.fields[field].quote_analyzer, [operand.text])
        readings = list(islice(_paths(tokens), MOST_OPERANDS + 1))
        if len(readings) > MOST_OPERANDS:
            raise InputError(f'Synonyms give "{operand.text}" too many readings. Shorten it.')
        return readings

    def _pattern(self, operand: Operand, field: str, source: Source) -> str:
        """A pattern is not stemmed, but it is lower-cased where the field is."""
        [tokens] = source.analyze(self.schema.fields[field].search_analyzer, ["Qq"])
        keeps_case = any(token.text == "Qq" for token in tokens)
        return operand.text if keeps_case else lowercase(operand.text)


@dataclass(frozen=True)
class BooleanRanking(_BooleanSyntax):
    """Every match scores 1, so that hits come in corpus order.

    It exports no search body: the engine reads a query alike only once ranktune has rewritten it.
    """

    def request(self, query: Query, setting: Setting) -> dict[str, Any]:
        text = _in_lucene_syntax(self.expression(query, setting["operator"]))
        clause = {"query": text, "fields": [*self.fields], "default_operator": setting["operator"]}
        body: dict[str, Any] = {"query": {"constant_score": {"filter": {"query_string": clause}}}}
        if by := self.sort:
            body["sort"] = [{by.field: "desc" if by.greatest else "asc"}, "_score"]
        if self.exclude_self:
            body["post_filter"] = {"bool": {"must_not": {"ids": {"values": [query.id]}}}}
        return body

    def _root(self, query: Query, source: Source, case: Case) -> Node:
        return Branch(CONSTANT, filter=(super()._root(query, source, case),), parameter=1.0)

    def _leaves(self, operand: Operand, fields: tuple[str, ...], source: Source) -> Iterator[Leaf]:
        for field in fields:
            if operand.kind != "words":
                clause = {operand.kind: {field: self._pattern(operand, field, source)}}
                yield Leaf(Clause(orjson.dumps(clause).decode(), scored=False), Constant())
                continue
            for terms, at in self._readings(operand, field, source):
                key: Key = Phrase(field, terms, at) if terms[1:] else Term(field, terms[0])
                yield Leaf(key, Constant())

    def _operation(self, operator: str, nodes: tuple[Node, ...], case: Case) -> Node:
        if operator == "NOT":
            return Branch(SUM, must=(_EVERYTHING,), must_not=nodes)
        return Branch(MINIMUM, must=nodes) if operator == "AND" else Branch(DIS_MAX, nodes)


@dataclass(frozen=True)
class RankedBoolean(_BooleanSyntax):
    """On Savoy's weights: AND is the least, OR the greatest, and NOT one minus."""

    def _leaves(self, operand: Operand, fields: tuple[str, ...], source: Source) -> Iterator[Leaf]:
        self.embedded(source)
        if operand.kind == "words":
            for terms, positions in self._readings(operand, fields[0], source):
                yield Leaf(Weighted(fields, SAVOY, terms, positions), SAVOY)
        else:
            from ranktune.index.patterns import expression_of

            expression = expression_of(operand.kind, self._pattern(operand, fields[0], source))
            yield Leaf(BestWeight(fields, SAVOY, expression), Column())

    def _operation(self, operator: str, nodes: tuple[Node, ...], case: Case) -> Node | None:
        if operator == "NOT":
            return Branch(COMPLEMENT, nodes, filter=(_EVERYTHING,)) if nodes else None
        return Branch(MINIMUM, must=nodes) if operator == "AND" else Branch(DIS_MAX, nodes)


@dataclass(frozen=True)
class PNorm(RankedBoolean):
    @property
    def knobs(self) -> Mapping[str, Knob]:
        return {**super().knobs, "p": Knob("p", _P.default, range=_P)}

    def _operation(self, operator: str, nodes: tuple[Node, ...], case: Case) -> Node | None:
        p = Parameter("p")
        if operator == "NOT" or case.equals(p, math.inf):
            return super()._operation(operator, nodes, case)
        return Branch(P_AND if operator == "AND" else P_OR, nodes, parameter=p)


def _paths(tokens: list[Token]) -> Iterator[_Reading]:
    """Each way through a graph of tokens. Removed words leave gaps in the positions."""
    leaving: dict[int, list[Token]] = {}
    for token in tokens:
        leaving.setdefault(token.position, []).append(token)
    last = max(leaving, default=-1)
    unfinished: list[tuple[int, int, tuple[str, ...], tuple[int, ...]]] = []
    if tokens:
        unfinished.append((min(leaving), 0, (), ()))
    while unfinished:
        node, position, terms, positions = unfinished.pop()
        if node > last:
            yield terms, positions
        elif node not in leaving:
            unfinished.append((node + 1, position + 1, terms, positions))
        for text, _, span in leaving.get(node, ()):
            unfinished.append((node + span, position + 1, (*terms, text), (*positions, position)))


def _in_lucene_syntax(expression: Expression) -> str:
    """With every bracket written out, since `query_string` gives its operators no precedence."""
    match expression:
        case Operation("NOT", operands):
            return f"(*:* NOT {_in_lucene_syntax(operands[0])})"
        case Operation(operator, operands):
            joined = f" {operator} ".join(map(_in_lucene_syntax, operands))
            return f"({joined})" if operands else '""'
        case Operand(kind, text, field):
            if kind == "words":
                written = '"' + text.replace("\\", "\\\\") + '"'
            elif kind == "wildcard" and text != "*":
                written = re.sub(r"(\\.|[\w*])|.", lambda found: found[1] or f"\\{found[0]}", text)
            else:
                written = f"/{text}/" if kind == "regexp" else "/.*/"
            return field.replace("-", "\\-") + ":" + written if field else written
