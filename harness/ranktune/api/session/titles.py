"""A line by which a person can recognise a document."""

from collections.abc import Mapping, Sequence
from typing import Any

_USUAL = ("title", "name", "headline", "judul")
_LONGEST = 160


def title_of(document: Mapping[str, Any], searched: Sequence[str]) -> str:
    usual = [name for wanted in _USUAL for name in document if name.lower() == wanted]
    for name in (*usual, *searched):
        if text := " ".join(field_text(document, name).split()):
            return text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "…"
    return ""


def field_text(value: Any, path: str) -> str:
    """Follows objects and lists. What is left of the path at a value is a multi-field's name."""
    if isinstance(value, list):
        return ", ".join(filter(None, (field_text(item, path) for item in value)))
    if isinstance(value, Mapping):
        head, _, rest = path.partition(".")
        return field_text(value[path], "") if path in value else field_text(value.get(head), rest)
    return "" if value is None else str(value)
