"""The open places of a parsed template, and how they are filled."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ranktune.scoring.dsl.jsontext import FIRST_MARKER, MARKER, Array, Bare, Object
from ranktune.scoring.dsl.mustache import Placeholder
from ranktune.scoring.values import Scalar

_MARKERS = re.compile(f"({MARKER})")
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,17})(\.\d+)?([eE][-+]?\d{1,2})?|true|false")


@dataclass(frozen=True)
class Text:
    """A string, or an unquoted value, with placeholders in it."""

    parts: tuple[str | Placeholder, ...]
    quoted: bool = True

    @property
    def only(self) -> Placeholder | None:
        """The placeholder, if there is nothing else."""
        alone = len(self.parts) == 1
        return self.parts[0] if alone and isinstance(self.parts[0], Placeholder) else None


@dataclass(frozen=True)
class Slot:
    """A knob's place."""

    name: str
    numeric: bool
    implied: Scalar | None = None
    """The engine's default, where the template leaves the key out."""


@dataclass(frozen=True)
class Boosted:
    """An entry of `fields`: `title^2`."""

    field: Any
    boost: Any


class Verbatim(str):
    """A value that stays a string even where the template has no quotes: the query's text."""


def mark(parsed: Any, placeholders: Sequence[Placeholder]) -> Any:
    """Turn the strings that hold markers into `Text`, in place."""
    if isinstance(parsed, Object):
        entries = [(mark(key, placeholders), parsed.pop(key), key) for key in list(parsed)]
        parsed.update({key: mark(value, placeholders) for key, value, _ in entries})
        parsed.spans = {key: parsed.spans[written] for key, _, written in entries}
    elif isinstance(parsed, Array):
        parsed[:] = [mark(item, placeholders) for item in parsed]
    elif isinstance(parsed, str) and _MARKERS.search(parsed):
        parts = tuple(
            placeholders[ord(part) - FIRST_MARKER] if _MARKERS.match(part) else part
            for part in _MARKERS.split(parsed)
            if part
        )
        return Text(parts, quoted=not isinstance(parsed, Bare))
    return parsed


def fill(tree: Any, value_of: Callable[[str], Any], keep_numbers: bool = False) -> Any:
    """A copy with values in. With `keep_numbers`, boosts and the like stay open."""
    if isinstance(tree, dict):
        filled = {}
        for key, child in tree.items():
            value = fill(child, value_of, keep_numbers)
            if type(child) is not Slot or value != child.implied:
                filled[key if type(key) is str else spell(fill(key, value_of))] = value
        return filled
    if isinstance(tree, list):
        return [fill(item, value_of, keep_numbers) for item in tree]
    if isinstance(tree, Text):
        return _fill_text(tree, value_of)
    if isinstance(tree, Slot):
        if tree.numeric:
            return tree if keep_numbers else float(value_of(tree.name))
        return spell(value_of(tree.name))
    if isinstance(tree, Boosted):
        field = spell(fill(tree.field, value_of))
        if keep_numbers:
            return Boosted(field, tree.boost)
        boost = fill(tree.boost, value_of)
        return field if boost == 1 else f"{field}^{spell(boost)}"
    return tree


def _fill_text(text: Text, value_of: Callable[[str], Any]) -> Any:
    if only := text.only:
        value = value_of(only.name)
        if isinstance(value, Verbatim):
            return str(value)
        if isinstance(value, list | tuple | Mapping) and only.delimiter is None:
            return value
        if only.as_json and isinstance(value, str):
            return _listed(value)
    spelled = "".join(
        part if isinstance(part, str) else spell(value_of(part.name), part.delimiter or ",")
        for part in text.parts
    )
    return json.loads(spelled) if not text.quoted and _NUMBER.fullmatch(spelled) else spelled


def _listed(cell: str) -> Any:
    """A sheet's cell can hold a list only as JSON text."""
    try:
        return json.loads(cell) if cell.startswith("[") else cell
    except (ValueError, RecursionError):
        return cell


def spell(value: Any, delimiter: str = ",") -> str:
    """A value as it is written inside a string."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0")
    if isinstance(value, list | tuple):
        return delimiter.join(map(spell, value))
    return str(value)
