"""Placeholders and Mustache sections, found without putting any value into the text.

Expanding a template settles its sections and leaves one marker character for each placeholder. The
result is parsed as JSON first and filled afterwards, so a query can never become syntax. Offsets
lead back to the source, for writing a setting into it.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ranktune.scoring.dsl.jsontext import FIRST_MARKER, MAX_DEPTH, Span, TemplateSyntaxError

TEXT_NAMES = ("query", "query_string", "SearchText")
MAX_PLACEHOLDERS = 20_000
Lookup = Callable[[str], Any]
"""A name's value, or None."""

_NAME = r"[^\s{}\"#^/!&>=][^{}\"\n]{0,200}?"
_GAP = r"\s{0,40}+"
_TAGS = (
    rf"\{{\{{{_GAP}(?P<defaulted>{_NAME}){_GAP}\}}\}}"
    rf"\{{\{{\^{_GAP}(?P=defaulted){_GAP}\}}\}}(?P<default>[^{{}}\"]*)"
    rf"\{{\{{/{_GAP}(?P=defaulted){_GAP}\}}\}}"
    rf"|\{{\{{#(?P<helper>(?i:toJson|join))(?: delimiter='(?P<delimiter>[^']*)')?\}}\}}"
    rf"{_GAP}(?P<argument>{_NAME}){_GAP}\{{\{{/(?P=helper)[^{{}}]{{0,200}}\}}\}}"
    rf"|\{{\{{{_GAP}(?P<sigil>[#^/]){_GAP}(?P<section>{_NAME}){_GAP}\}}\}}"
    r"|(?P<comment>\{\{![^{}]*\}\})"
    rf"|\{{\{{\{{{_GAP}(?P<unescaped>{_NAME}){_GAP}\}}\}}\}}|\{{\{{&?{_GAP}(?P<plain>{_NAME}){_GAP}\}}\}}"
    r"|%(?P<workbench>SearchText)%|#\$(?P<quepid>\w+)##"
)
_WITHOUT_DOLLARS = re.compile(_TAGS)
_WITH_DOLLARS = re.compile(_TAGS + r"|\$(?P<rre>[A-Za-z_]\w*)")
_NAMING_GROUPS = ("defaulted", "argument", "unescaped", "plain", "workbench", "quepid", "rre")


@dataclass(frozen=True)
class Placeholder:
    name: str
    start: int
    end: int
    default: str | None = None
    """From the idiom `{{size}}{{^size}}10{{/size}}`."""
    delimiter: str | None = None
    """Set by `{{#join}}`."""
    as_json: bool = False


@dataclass
class Section:
    name: str
    inverted: bool
    start: int
    inner_start: int
    inner_end: int = 0
    end: int = 0
    parts: list["Part"] = field(default_factory=list)


Part = range | Placeholder | Section
"""A range is literal text."""


def parse(source: str) -> list[Part]:
    # `$name` also occurs in scripts and prices, so it counts only in a template written that way.
    dollars = re.search(r"(?<!#)\$query\b", source) or not _WITHOUT_DOLLARS.search(source)
    stack, done = [Section("", False, 0, 0)], 0
    for tag in (_WITH_DOLLARS if dollars else _WITHOUT_DOLLARS).finditer(source):
        stack[-1].parts.append(range(done, tag.start()))
        done = tag.end()
        if tag["sigil"] == "/":
            if len(stack) == 1 or stack[-1].name != tag["section"]:
                raise TemplateSyntaxError(f"{tag[0]} closes no open section", tag.start())
            stack[-1].inner_end, stack[-1].end = tag.span()
            stack.pop()
        elif tag["sigil"]:
            if len(stack) > MAX_DEPTH:
                raise TemplateSyntaxError(f"sections nest over {MAX_DEPTH} deep", tag.start())
            stack[-1].parts.append(
                opened := Section(tag["section"], "^" in tag["sigil"], *tag.span())
            )
            stack.append(opened)
        elif not tag["comment"]:
            stack[-1].parts.append(_placeholder(tag))
    if len(stack) > 1:
        raise TemplateSyntaxError(f'the section "{stack[-1].name}" is not closed', stack[-1].start)
    return [*stack[0].parts, range(done, len(source))]


def _placeholder(tag: re.Match[str]) -> Placeholder:
    groups = tag.groupdict()
    name = next(groups[group] for group in _NAMING_GROUPS if groups.get(group))
    helper = (tag["helper"] or "").lower()
    delimiter = (tag["delimiter"] or ",") if helper == "join" else None
    return Placeholder(name, *tag.span(), tag["default"], delimiter, helper == "tojson")


def walk(parts: list[Part]) -> list[Placeholder | Section]:
    found: list[Placeholder | Section] = []
    for part in parts:
        if not isinstance(part, range):
            found += [part, *(walk(part.parts) if isinstance(part, Section) else [])]
    return found


def is_truthy(value: Any) -> bool:
    return value is not None and value is not False and value not in ("", "false", [], ())


class Expansion:
    """A template with its sections settled. Marker `FIRST_MARKER + i` is `placeholders[i]`."""

    def __init__(self, source: str, parts: list[Part], lookup: Lookup) -> None:
        self._source, self._lookup = source, lookup
        self._pieces: list[str] = []
        self._starts, self._origins = [0], list[int]()
        self.placeholders: list[Placeholder] = []
        self._expand(parts, ())
        self.text = "".join(self._pieces)

    def origin(self, offset: int) -> int:
        """Where the character at this offset stands in the source."""
        piece = min(bisect_right(self._starts, offset), len(self._origins)) - 1
        return self._origins[piece] + offset - self._starts[piece] if piece >= 0 else 0

    def source_span(self, start: int, end: int) -> Span:
        if start == end:
            return Span(self.origin(start), self.origin(start))
        marker = ord(self.text[end - 1]) - FIRST_MARKER
        last = self.placeholders[marker].end if marker >= 0 else self.origin(end - 1) + 1
        return Span(self.origin(start), last)

    def _expand(self, parts: list[Part], scopes: tuple[str, ...]) -> None:
        for part in parts:
            if isinstance(part, range):
                self._append(self._source[part.start : part.stop], part.start)
            elif isinstance(part, Placeholder):
                self._append(chr(FIRST_MARKER + len(self.placeholders)), part.start)
                name = self._scoped(part.name, scopes)
                self.placeholders.append(Placeholder(**{**vars(part), "name": name}))
            else:
                self._expand_section(part, scopes)

    def _expand_section(self, section: Section, scopes: tuple[str, ...]) -> None:
        name = self._scoped(section.name, scopes)
        value = self._lookup(name)
        if is_truthy(value) == section.inverted:
            return
        if section.inverted:
            self._expand(section.parts, scopes)
        elif isinstance(value, list | tuple):
            for index in range(len(value)):
                self._expand(section.parts, (f"{name}.{index}", *scopes))
        else:
            self._expand(section.parts, (name, *scopes))

    def _scoped(self, name: str, scopes: tuple[str, ...]) -> str:
        if name == "." and scopes:
            return scopes[0]
        for scope in scopes:
            value = self._lookup(scope)
            if isinstance(value, Mapping) and name.split(".")[0] in value:
                return f"{scope}.{name}"
        return name

    def _append(self, text: str, origin: int) -> None:
        if len(self._pieces) >= MAX_PLACEHOLDERS:
            raise TemplateSyntaxError(f"it expands to over {MAX_PLACEHOLDERS} parts", origin)
        self._pieces.append(text)
        self._origins.append(origin)
        self._starts.append(self._starts[-1] + len(text))
