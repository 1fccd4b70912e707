"""TREC's documents and topics: SGML that often has no root and leaves its tags open."""

import html
import re
from collections.abc import Iterator

from ranktune.collection.records import Record
from ranktune.collection.text import LONGEST_LINE, FilePath, read_lines, record_too_long
from ranktune.errors import InputError

_TAG = re.compile(r"<(/?)([A-Za-z][\w.:-]{0,63})((?:\s[^<>]{0,1000})?/?)>|<!--|-->|<!\[CDATA\[|]]>")
_ENTITY = re.compile(r"&#?\w{1,10};")
_NUMBER_ATTRIBUTE = re.compile(r"""\b(?:number|num|id)\s*=\s*["']?([^\s"']+)""", re.IGNORECASE)
_LABEL = re.compile(r"^(?:number|topic|description|narrative)\s*:\s*", re.IGNORECASE)


def trec_documents(path: FilePath) -> Iterator[Record]:
    """Each child of `<DOC>` is a field, and the tags within a child are dropped."""
    for number, attributes, body in _elements(path, "doc"):
        yield number, _identified(_children(body, nested=True), "docno", attributes)


def trec_topics(path: FilePath) -> Iterator[Record]:
    for number, attributes, body in _elements(path, "top|topic"):
        parts = {name: _LABEL.sub("", text) for name, text in _children(body, nested=False).items()}
        yield number, _identified(parts, "num", attributes)


def _identified(fields: dict[str, str], id_tag: str, attributes: str) -> dict[str, str]:
    if id_tag in fields:
        return {"_id": fields.pop(id_tag), **fields}
    given = _NUMBER_ATTRIBUTE.search(attributes)
    return {"_id": given[1], **fields} if given else fields


def _elements(path: FilePath, names: str) -> Iterator[tuple[int, str, str]]:
    """The first line, attributes and content of each element. The next one closes an open one."""
    boundary = re.compile(rf"<(/?)(?:{names})(\s[^<>]{{0,1000}})?>", re.IGNORECASE)
    first_line, attributes, size = 0, "", 0
    parts: list[str] = []
    for number, line in read_lines(path):
        position = 0
        for tag in boundary.finditer(line):
            if first_line:
                yield first_line, attributes, "".join([*parts, line[position : tag.start()]])
            elif tag[1]:
                raise InputError(
                    f"{path} line {number}: {tag[0]} closes nothing. Mend the opening tag above it."
                )
            first_line, attributes = 0 if tag[1] else number, tag[2] or ""
            parts, size, position = [], 0, tag.end()
        if first_line:
            parts.append(line[position:])
            size += len(line)
            if size > LONGEST_LINE:
                raise record_too_long(path, first_line)
    if first_line and names == "doc":
        raise InputError(
            f"{path} line {first_line}: the file ends inside this document. If it is complete,"
            " add </DOC>."
        )
    if first_line:
        yield first_line, attributes, "".join(parts)


def _children(body: str, nested: bool) -> dict[str, str]:
    """A child runs to its closing tag or, if it has none, to the next tag."""
    tags = list(_TAG.finditer(body))
    last_closed = {tag[2].lower(): tag.start() for tag in tags if tag[1]}
    outside = "text" if nested else ""
    texts: dict[str, list[str]] = {}
    name, closes, position, literal_until = outside, False, 0, ""
    for tag in tags:
        if literal_until and tag[0] != literal_until:
            continue
        text, position = body[position : tag.start()], tag.end()
        if literal_until != "-->" and text.strip():
            texts.setdefault(name, []).append(text if literal_until else _unescaped(text))
        literal_until = {"<!--": "-->", "<![CDATA[": "]]>"}.get(tag[0], "")
        if not tag[2] or (closes and not (tag[1] and tag[2].lower() == name)):
            continue
        name = outside if tag[1] or tag[3].endswith("/") else tag[2].lower()
        closes = not tag[1] and last_closed.get(name, -1) > tag.start()
    texts.setdefault(name, []).append(_unescaped(body[position:]))
    joined = {name: " ".join(" ".join(parts).split()) for name, parts in texts.items() if name}
    return {name: text for name, text in joined.items() if text}


def _unescaped(text: str) -> str:
    """Only whole entities: the `&not` of `R&notes` is text."""
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
