"""Boolean queries: from text to an expression. NOT binds tightest, then AND, then OR."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, NamedTuple, NoReturn

from ranktune.errors import InputError, suggest

MOST_CHARACTERS = 20_000
MOST_DEPTH = 32
MOST_OPERANDS = 1024
MOST_PATTERNS = 32
_SHOWN = 36
"""The characters on either side of a fault."""
_LEXEME = re.compile(
    r"""(?P<bracket>[()])
      | "(?P<quoted>[^"]*)"
      | /(?P<spaced>\w+(?:\ \w+)+)/(?![^\s)])
      | /(?P<regexp>(?!\s)(?:\\.|[^/\\])+)/(?![^\s)])
      | (?P<unclosed>"|/(?=[^\s)]))
      | (?P<operator>AND|OR|NOT)(?![^\s()"])
      | (?P<field>[^\W\d][\w.-]*):
      | (?P<word>[^\s()"]+)""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Operand:
    kind: Literal["words", "wildcard", "regexp"]
    """`words` is one word or a phrase: the analyser decides which."""
    text: str
    field: str | None = None


@dataclass(frozen=True)
class Operation:
    operator: Literal["AND", "OR", "NOT"]
    operands: tuple["Expression", ...]


Expression = Operand | Operation


class _Lexeme(NamedTuple):
    kind: str
    text: str
    start: int


def parse(text: str, fields: Collection[str], implied: str = "OR") -> Expression:
    """`implied` joins operands that stand side by side. An empty query is an OR of nothing."""
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"The query is too long: the limit is {MOST_CHARACTERS:,} characters.")
    return _Parser(text, fields, implied).whole()


class _Parser:
    def __init__(self, text: str, fields: Collection[str], implied: str) -> None:
        self._text, self._fields, self._implied = text, fields, implied
        self._ahead = [_Lexeme("end", "", len(text)), *map(self._lexeme, reversed(_scan(text)))]
        self._operands = self._patterns = 0

    def whole(self) -> Expression:
        if self._next.kind == "end":
            return Operation("OR", ())
        expression = self._joined("OR", None, 0)
        if self._next.kind != "end":
            self._fail(self._next, 'this ")" closes no bracket. Remove it, or add "(" before it')
        return expression

    @property
    def _next(self) -> _Lexeme:
        return self._ahead[-1]

    def _lexeme(self, found: re.Match[str]) -> _Lexeme:
        kind = str(found.lastgroup)
        if kind == "field" and found[kind] not in self._fields:
            following = self._text[found.end() : found.end() + 1]
            kind = "field" if following.strip() else "word"  # As in "Wanted: a recipe".
        text = found[str(found.lastgroup)]
        return _Lexeme(text if kind in ("bracket", "operator") else kind, text, found.start())

    def _joined(self, operator: Literal["AND", "OR"], field: str | None, depth: int) -> Expression:
        operands = []
        while True:
            tighter = operator == "OR"
            operands.append(
                self._joined("AND", field, depth) if tighter else self._single(field, depth)
            )
            kind = self._next.kind
            if kind == operator:
                self._ahead.pop()
            elif kind in ("end", ")", "OR") or (kind != "NOT" and operator != self._implied):
                return operands[0] if len(operands) == 1 else Operation(operator, tuple(operands))

    def _single(self, field: str | None, depth: int) -> Expression:
        lexeme = self._ahead.pop()
        if depth > MOST_DEPTH:
            self._fail(lexeme, f"it is nested too deeply. The limit is {MOST_DEPTH} levels")
        match lexeme.kind:
            case "NOT":
                return Operation("NOT", (self._single(field, depth + 1),))
            case "field":
                if lexeme.text not in self._fields:
                    advice = suggest(lexeme.text, self._fields) + " For plain words, add quotes"
                    self._fail(lexeme, f'there is no text field "{lexeme.text}". {advice}')
                return self._single(lexeme.text, depth + 1)
            case "(":
                inside = self._joined("OR", field, depth + 1)
                if self._ahead.pop().kind != ")":
                    self._fail(lexeme, 'this bracket is never closed. Add ")"')
                return inside
            case "unclosed":
                self._fail(
                    lexeme, f"this {lexeme.text} is never closed. Add another after the term"
                )
            case "end":
                self._fail(lexeme, "it ends where a word is expected. Add one")
            case "AND" | "OR" | ")":
                self._fail(lexeme, f'a word is expected before "{lexeme.text}". Add one')
        return self._operand(lexeme, field)

    def _operand(self, lexeme: _Lexeme, field: str | None) -> Operand:
        self._operands += 1
        if self._operands > MOST_OPERANDS:
            self._fail(lexeme, f"it has too many terms. The limit is {MOST_OPERANDS:,}")
        if lexeme.kind == "regexp":
            operand = Operand("regexp", lexeme.text, field)
        elif lexeme.kind == "word" and "*" in lexeme.text:
            # A question mark is punctuation here, and no wildcard.
            plain = re.sub(r"[?\\]", r"\\\g<0>", lexeme.text.rstrip("?!.,;"))
            operand = Operand("wildcard", re.sub(r"\*+", "*", plain), field)
        else:
            return Operand("words", lexeme.text, field)
        self._patterns += 1
        if self._patterns > MOST_PATTERNS:
            self._fail(lexeme, f"it has too many patterns. The limit is {MOST_PATTERNS}")
        self._check_pattern(lexeme, operand)
        return operand

    def _check_pattern(self, lexeme: _Lexeme, operand: Operand) -> None:
        from ranktune.index.patterns import compile_expression, expression_of

        try:
            compile_expression(expression_of(operand.kind, operand.text))
        except InputError as error:
            self._fail(lexeme, str(error).rstrip("."))

    def _fail(self, lexeme: _Lexeme, problem: str) -> NoReturn:
        first = max(lexeme.start - _SHOWN, 0)
        shown = self._text[first : lexeme.start + _SHOWN]
        line = "".join(letter if letter.isprintable() else " " for letter in shown)
        raise InputError(
            f"Boolean query, character {lexeme.start + 1}: {problem}.\n"
            f"  {line}\n  {' ' * (lexeme.start - first)}^"
        )


def _scan(text: str) -> list[re.Match[str]]:
    """Nothing after an unclosed mark matters, and seeking each one's partner would be slow."""
    found = []
    for each in _LEXEME.finditer(text):
        found.append(each)
        if each.lastgroup == "unclosed":
            break
    return found
