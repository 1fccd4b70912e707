"""Writing a setting into a template's own text, with nothing else changed."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator

from ranktune.scoring.dsl.binding import Place
from ranktune.scoring.dsl.jsontext import COMMENT, STRING, Span, decode
from ranktune.scoring.dsl.mustache import Placeholder, Section, is_truthy
from ranktune.scoring.dsl.slots import spell
from ranktune.scoring.dsl.template import Template
from ranktune.scoring.values import Scalar, Setting

Edit = tuple[Span, str]
_CONSOLE_SYNTAX = re.compile(rf"({STRING})|(?<![ \t])[ \t]*+(?:{COMMENT})", re.DOTALL)


def write_back(template: Template, setting: Setting) -> str:
    """The user's file, tuned."""
    edits = [*_literals(template, setting), *_tags(template, setting, portable=False)]
    return template.envelope.around(_apply(template.envelope.source, edits))


def export(template: Template, setting: Setting) -> str:
    """A search body of plain JSON in which `{{query}}` stands for the text."""
    edits = [*_literals(template, setting), *_tags(template, setting, portable=True)]
    text = _CONSOLE_SYNTAX.sub(_plain_json, _apply(template.envelope.source, edits))
    if (span := template.surveyed[0].spans.get("query")) and span.start == span.end:
        return f'{{"query": {text.strip()}}}\n'
    return text


def _plain_json(found: re.Match[str]) -> str:
    string = found[1] or ""
    return json.dumps(decode(string), ensure_ascii=False) if string.startswith('"""') else string


def _literals(template: Template, setting: Setting) -> Iterator[Edit]:
    source = template.envelope.source
    additions: dict[tuple[Span, str], list[str]] = defaultdict(list)
    for name, place in template.places.items():
        knob = template.knobs[name]
        if spell(setting[name]) == spell(knob.baseline):
            continue
        numeric = knob.range is not None
        if place.form == "boost":
            yield place.span, f"^{spell(float(setting[name]))}"
        elif place.form == "value":
            yield place.span, _json(setting[name], numeric and not _is_quoted(source, place))
        else:
            entry = f'"{place.key}": {_json(setting[name], numeric)}'
            additions[place.span, place.short_key].append(entry)
    for ((start, end), short_key), entries in additions.items():
        if short_key:
            yield Span(start, start), f'{{"{short_key}": '
            yield Span(end, end), f", {', '.join(entries)}}}"
        else:
            yield Span(end, end), _leading(entries, source[end:])


def _is_quoted(source: str, place: Place) -> bool:
    return source.startswith('"', place.span.start)


def _leading(entries: list[str], rest: str) -> str:
    """New first keys of an object, laid out like its present first key."""
    if rest.lstrip().startswith("}"):
        return ", ".join(entries)
    indent = rest[: len(rest) - len(rest.lstrip())]
    return "".join(f"{indent}{entry}," if indent else f"{entry}, " for entry in entries)


def _json(value: Scalar, bare: bool) -> str:
    return spell(value) if bare else json.dumps(spell(value), ensure_ascii=False)


def _tags(template: Template, setting: Setting, portable: bool) -> Iterator[Edit]:
    """Fill the placeholders that are knobs. Those of a query's own values stay."""
    unasked = template.defaults.keys() - template.per_query - template.text_names
    values = {name: template.defaults[name] for name in unasked if portable}
    values |= {name: setting[name] for name in template.knobs}
    for tag in template.tags:
        span = Span(tag.start, tag.end)
        if isinstance(tag, Section):
            if tag.name in values and not isinstance(values[tag.name], list | dict):
                yield from _settled(tag, values[tag.name])
        elif tag.name in values:
            knob, source = template.knobs.get(tag.name), template.envelope.source
            if knob and knob.range and source[tag.start - 1] + source[tag.end :][:1] == '""':
                span = Span(tag.start - 1, tag.end + 1)  # A number needs them no longer.
            yield span, _filled(tag, values[tag.name])
        elif portable and tag.name in template.text_names:
            yield span, '"{{query}}"' if tag.as_json else "{{query}}"


def _filled(tag: Placeholder, value: object) -> str:
    if tag.as_json:
        listed = isinstance(value, str) and value.startswith("[")
        return str(value) if listed else json.dumps(value, ensure_ascii=False)
    return json.dumps(spell(value, tag.delimiter or ","), ensure_ascii=False)[1:-1]


def _settled(section: Section, value: object) -> Iterator[Edit]:
    if is_truthy(value) == section.inverted:
        yield Span(section.start, section.end), ""
        return
    yield Span(section.start, section.inner_start), ""
    yield Span(section.inner_end, section.end), ""
    for part in section.parts:
        if isinstance(part, Placeholder) and part.name == ".":
            yield Span(part.start, part.end), _filled(part, value)


def _apply(source: str, edits: list[Edit]) -> str:
    pieces, done = [], 0
    for (start, end), text in sorted(edits, key=lambda edit: edit[0]):
        if start >= done:  # An edit inside a section that was cut out has nothing left to change.
            pieces += [source[done:start], text]
            done = end
    return "".join([*pieces, source[done:]])
