"""JSON as the engine and its console take it, parsed with the place of every value.

The standard parser gives no places, and writing a setting back needs them.
"""

import json
import re
from typing import Any, NamedTuple

MAX_DEPTH = 128
FIRST_MARKER = 0x100000
"""Characters from here up, all for private use, stand for placeholders."""
MARKER = "[\U00100000-\U0010ffff]"

COMMENT = r"//[^\n]*|/\*.*?\*/"
STRING = r'""".*?"""|"(?:[^"\\\n]|\\.)*+"'
_GAP = re.compile(rf"(?:\s+|{COMMENT})*+", re.DOTALL)
_TOKEN = re.compile(rf'{STRING}|[^\s"{{}}\[\]:,/]+|.|$', re.DOTALL)


class TemplateSyntaxError(ValueError):
    def __init__(self, problem: str, offset: int) -> None:
        super().__init__(problem)
        self.offset = offset


class Span(NamedTuple):
    start: int
    end: int


class Object(dict[Any, Any]):
    start: int
    spans: dict[Any, Span]


class Array(list[Any]):
    spans: list[Span]


class Bare(str):
    """Text with a placeholder in it and no quotes around it."""


def parse(text: str) -> Any:
    parser = _Parser(text)
    value = parser.value(0)
    if parser.token:
        raise parser.expected("the end of the template")
    return value


def decode(token: str) -> str:
    return token[3:-3] if token.startswith('"""') else str(json.loads(token, strict=False))


class _Parser:
    def __init__(self, text: str) -> None:
        self.text, self.token, self.start, self.previous_end = text, "", 0, 0
        self.advance()

    def advance(self) -> None:
        self.previous_end = self.start + len(self.token)
        gap = _GAP.match(self.text, self.previous_end)
        token = gap and _TOKEN.match(self.text, gap.end())
        if token:
            self.start, self.token = token.start(), token[0]

    def expected(self, what: str) -> TemplateSyntaxError:
        found = re.sub(MARKER, "{{...}}", self.token[:30]) or "the end"
        if self.token == '"':
            found = "a string with no closing quote"
        return TemplateSyntaxError(f"expected {what}, but found {found}", self.start)

    def take(self, token: str) -> bool:
        taken = self.token == token
        if taken:
            self.advance()
        return taken

    def refuse_closing(self, after_comma: bool) -> None:
        if after_comma and self.token in ("}", "]"):
            problem = f"JSON allows no comma before {self.token}. Remove it"
            raise TemplateSyntaxError(problem, self.previous_end - 1)

    def value(self, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise TemplateSyntaxError(f"it nests deeper than the limit of {MAX_DEPTH}", self.start)
        if self.token == "{":
            return self.object(depth)
        return self.array(depth) if self.token == "[" else self.scalar()

    def scalar(self) -> Any:
        try:
            if self.token.startswith('"'):
                value: Any = decode(self.token)
                value.encode()
            elif re.search(MARKER, self.token):
                value = Bare(self.token)
            else:
                value = json.loads(self.token)
                json.dumps(value, allow_nan=False)
        except ValueError:
            raise self.expected("a JSON value") from None
        self.advance()
        return value

    def object(self, depth: int) -> Object:
        parsed = Object()
        parsed.start, parsed.spans = self.start, {}
        self.advance()
        while not self.take("}"):
            if parsed and not self.take(","):
                raise self.expected("a comma or }")
            self.refuse_closing(after_comma=bool(parsed))
            if not self.token.startswith('"'):
                raise self.expected('a name in straight double quotes (")')
            named_at, key = self.start, self.scalar()
            if key in parsed:
                raise TemplateSyntaxError(f'"{key}" is given twice in one object', named_at)
            if not self.take(":"):
                raise self.expected("a colon")
            start, parsed[key] = self.start, self.value(depth + 1)
            parsed.spans[key] = Span(start, self.previous_end)
        return parsed

    def array(self, depth: int) -> Array:
        parsed = Array()
        parsed.spans = []
        self.advance()
        while not self.take("]"):
            if parsed and not self.take(","):
                raise self.expected("a comma or ]")
            self.refuse_closing(after_comma=bool(parsed))
            start = self.start
            parsed.append(self.value(depth + 1))
            parsed.spans.append(Span(start, self.previous_end))
        return parsed
