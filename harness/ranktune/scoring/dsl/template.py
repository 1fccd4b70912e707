"""A search template: its knobs, and its body for each query."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from difflib import get_close_matches
from functools import partial
from typing import Any

from ranktune.collection.types import Query
from ranktune.errors import InputError
from ranktune.scoring.dsl import jsontext, mustache
from ranktune.scoring.dsl.binding import Binder
from ranktune.scoring.dsl.body_keys import ranking_part
from ranktune.scoring.dsl.envelope import Envelope
from ranktune.scoring.dsl.jsontext import Object, TemplateSyntaxError
from ranktune.scoring.dsl.mustache import TEXT_NAMES, Expansion, Lookup, Placeholder, Section
from ranktune.scoring.dsl.slots import Verbatim, fill, mark

_MAX_SURVEYED = 50


class Template:
    def __init__(self, envelope: Envelope, fixed: Mapping[str, Any], named: Collection[str]):
        """`fixed`: the values of `--set`. `named`: the names that are set or swept."""
        self.envelope = envelope
        try:
            self._parts = mustache.parse(envelope.source)
        except TemplateSyntaxError as error:
            raise envelope.error(error, error.offset) from None
        self.tags = mustache.walk(self._parts)
        inline = {
            tag.name: tag.default
            for tag in self.tags
            if isinstance(tag, Placeholder) and tag.default is not None
        }
        self.defaults: dict[str, Any] = {**inline, **envelope.defaults}
        self.per_query: set[str] = set()
        """The names that queries have brought values for, which a default must not replace."""
        self._sections = sorted({tag.name for tag in self.tags if isinstance(tag, Section)})
        self._shapes: dict[tuple[str, tuple[Placeholder, ...]], Object] = {}
        self.text_names = self._text_names(named)

        self._binder = Binder({**self.defaults, **fixed}, named)
        self.surveyed = self._survey({**self.defaults, **fixed})
        """The bodies that the knobs were found in."""
        for name in dict.fromkeys(tag.name for tag in self.tags):
            if name in named and name not in self.text_names:
                self._binder.add_placeholder(name)
        self.knobs, self.latent = self._binder.knobs, self._binder.latent
        self.places = self._binder.places

    def body(self, query: Query, knob: Lookup, keep_numbers: bool = False) -> dict[str, Any]:
        """The search body with every placeholder filled; `knob` gives a knob's value."""

        def lookup(name: str) -> Any:
            if name in self.text_names:
                return Verbatim(query.text)
            if name in self.knobs:
                return knob(name)
            if (found := _find(name, query.values)) is None:
                return _find(name, self.defaults)
            self.per_query.add(name)
            return found

        missing: list[str] = []

        def required(name: str) -> Any:
            value = lookup(name)
            if value is None:
                missing.append(name)
            return value

        shape = self._shape(lookup) if self._sections else self.surveyed[0]
        body: dict[str, Any] = fill(shape, required, keep_numbers)
        if missing:
            raise self._unfilled(list(dict.fromkeys(missing)), query)
        return body

    def _text_names(self, named: Collection[str]) -> frozenset[str]:
        names = {tag.name for tag in self.tags if isinstance(tag, Placeholder)}
        if not names:
            raise InputError(
                f"{self.envelope.place} has no place for the text. Write {{{{query}}}} there."
            )
        if known := names.intersection(TEXT_NAMES):
            return frozenset(known)
        unset = names.difference(named)
        candidates = unset.difference(self.defaults) or unset
        return frozenset(candidates if len(candidates) == 1 else ())

    def _survey(self, given: Mapping[str, Any]) -> list[Object]:
        """Look for knobs with all sections on, all off, and each on alone."""
        everything = frozenset(self._sections)
        alone = (frozenset([name]) for name in self._sections[:_MAX_SURVEYED])
        shapes, failure = [], None
        for on in dict.fromkeys([everything, frozenset[str](), *alone]):
            values = {**given, **dict.fromkeys(on - given.keys() | self.text_names, True)}
            try:
                shapes.append(self._shape(partial(_find, values=values), discover=True))
            except InputError as error:
                failure = failure or error
        if failure and not shapes:
            raise failure
        return shapes

    def _shape(self, lookup: Lookup, discover: bool = False) -> Object:
        expansion = None
        try:
            expansion = Expansion(self.envelope.source, self._parts, lookup)
            identity = (expansion.text, tuple(expansion.placeholders))
            if identity not in self._shapes:
                body = ranking_part(mark(jsontext.parse(expansion.text), expansion.placeholders))
                self._binder.bind(body, expansion, discover)
                self._shapes[identity] = body
        except TemplateSyntaxError as error:
            offset = expansion.origin(error.offset) if expansion else error.offset
            raise self.envelope.error(error, offset) from None
        return self._shapes[identity]

    def _unfilled(self, names: list[str], query: Query) -> InputError:
        listed, name = ", ".join(f'"{name}"' for name in names), names[0]
        cure = f"Add --set '{name}=VALUE', or a column of that name beside the queries."
        if name in self.per_query:
            section = "{{#" + name + "}}...{{/" + name + "}}"
            cure = f"Fill its empty cell, or put the clause in {section} to make it optional."
        elif close := get_close_matches(name, query.values, n=1):
            cure = f'Rename the column "{close[0]}" to "{name}", or add --set \'{name}=VALUE\'.'
        return InputError(
            f'{self.envelope.place}: nothing fills {listed} for the query "{query.text[:60]}". '
            + cure
        )


def _find(name: str, values: Any) -> Any:
    """A value by its whole name, by RRE's spelling of it, or by a path such as `filters.0.id`."""
    for spelling in (name, f"${name}"):
        if spelling in values:
            return values[spelling]
    with suppress(LookupError, TypeError, ValueError):
        for step in name.split("."):
            values = values[int(step) if isinstance(values, list | tuple) else step]
        return values
    return None
