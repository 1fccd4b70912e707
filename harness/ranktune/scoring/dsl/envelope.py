"""Finding the search body in a file: bare, copied from a console, or inside a wrapper."""

import json
import re
from dataclasses import dataclass, field, replace
from typing import Any

from ranktune.errors import InputError, suggest
from ranktune.scoring.dsl import jsontext
from ranktune.scoring.dsl.jsontext import Object, Span

MAX_CHARACTERS = 1_000_000
_CONSOLE_LINES = re.compile(r"(?:\s*+(?:#|(?:GET|POST|PUT) )[^\n]*\n)*+\s*")
_WRAPPERS = ("template", "script", "source", "inline")


@dataclass(frozen=True)
class Envelope:
    """A template's source, and the file around it."""

    place: str
    file: str
    span: Span
    source: str
    quoted: bool = False
    """The file holds the source as a JSON string."""
    defaults: dict[str, Any] = field(default_factory=dict)
    stored_id: str | None = None
    """Set when the file only names a template that the engine stores."""

    def around(self, source: str) -> str:
        """The file with another source in it."""
        if self.quoted and self.file.startswith('"""', self.span.start):
            source = f'"""{source}"""'
        elif self.quoted:
            source = json.dumps(source, ensure_ascii=False)
        return self.file[: self.span.start] + source + self.file[self.span.end :]

    def error(self, problem: object, offset: int) -> InputError:
        line = self.file.count("\n", 0, self.span.start) + 1
        if not self.quoted or self.file.startswith('"""', self.span.start):
            line += self.source.count("\n", 0, offset)
        return InputError(f"{self.place} line {line}: {problem}.")


def open_envelope(text: str, place: str, template_id: str | None = None) -> Envelope:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{place} is over the limit of {MAX_CHARACTERS:,} characters.")
    if re.search(jsontext.MARKER, text):
        raise InputError(f"{place} holds a private-use character above U+FFFFF. Remove it.")
    heading = _CONSOLE_LINES.match(text)
    start = heading.end() if heading else 0
    envelope = Envelope(place, text, Span(start, len(text)), text[start:])
    try:
        parsed = jsontext.parse(" " * start + text[start:])
    except jsontext.TemplateSyntaxError:
        return envelope  # Mustache is not JSON until it is expanded; faults are reported then.
    if isinstance(parsed, dict) and "templates" in parsed:
        parsed = parsed["templates"]
    if isinstance(parsed, list):
        parsed = _chosen(parsed, place, template_id)
    return _unwrapped(parsed, envelope)


def _chosen(entries: list[Any], place: str, template_id: str | None) -> Any:
    named = {str(each["id"]): each for each in entries if isinstance(each, dict) and "id" in each}
    if template_id in named:
        return named[template_id]
    if template_id is None and len(entries) == 1:
        return entries[0]
    if not named:
        raise InputError(f'{place} is a list, not a search body such as {{"query": ...}}.')
    if template_id is None:
        raise InputError(f"{place} holds several templates. Add --template-id: {', '.join(named)}.")
    raise InputError(f'{place} has no template "{template_id}". {suggest(template_id, named)}')


def _unwrapped(parsed: Any, envelope: Envelope) -> Envelope:
    if not isinstance(parsed, Object):
        return envelope
    if isinstance(parsed.get("params"), dict):
        envelope = replace(envelope, defaults={**envelope.defaults, **parsed["params"]})
    # Search Relevance Workbench keeps the whole body as a string under `query`.
    wrappers = (*_WRAPPERS, "query") if isinstance(parsed.get("query"), str) else _WRAPPERS
    key = next((key for key in wrappers if key in parsed), None)
    if key is None:
        return replace(envelope, stored_id=str(parsed["id"])) if "id" in parsed else envelope
    span = parsed.spans[key]
    if isinstance(parsed[key], str):
        return replace(envelope, span=span, source=parsed[key], quoted=True)
    inner = replace(envelope, span=span, source=envelope.file[span.start : span.end])
    return _unwrapped(parsed[key], inner)
