"""Giving a template's tunable places names, and putting slots in them."""

import math
import re
from collections import ChainMap
from collections.abc import Collection, Container, Mapping
from dataclasses import dataclass
from itertools import chain, count, islice
from typing import Any

from ranktune.errors import InputError
from ranktune.scoring.dsl.discovery import Shorthand, Site, find_sites
from ranktune.scoring.dsl.jsontext import Object, Span, TemplateSyntaxError
from ranktune.scoring.dsl.mustache import Expansion, Placeholder
from ranktune.scoring.dsl.slots import Boosted, Slot, Text, spell
from ranktune.scoring.ranking import Knob
from ranktune.scoring.values import Scalar

MAX_SITES = 5000


@dataclass(frozen=True)
class Place:
    """Where in the source a knob's value stands, or would have to be added."""

    span: Span
    form: str
    """`value`, `boost` (a field's `^2`), `key` (after a brace) or `short` (around text)."""
    key: str
    short_key: str = ""


class Binder:
    """One set of knobs for all the shapes that a template's sections give it."""

    def __init__(self, given: Mapping[str, Any], named: Collection[str]) -> None:
        """`given`: today's values of placeholders. `named`: all that the user sets or sweeps."""
        self._given, self._named = given, named
        self._names: dict[Place, str] = {}
        self.knobs: dict[str, Knob] = {}
        self.latent: list[str] = []
        """Names that would be knobs if the user named them."""
        self.places: dict[str, Place] = {}

    def bind(self, body: Object, expansion: Expansion, discover: bool) -> None:
        """New knobs are made only while `discover` is set, so that their list is final."""
        reserved: dict[str, Any] = dict.fromkeys(each.name for each in expansion.placeholders)
        sites = list(islice(find_sites(body), MAX_SITES + 1))
        if len(sites) > MAX_SITES:
            raise TemplateSyntaxError(f"it has over {MAX_SITES:,} places to tune", body.start)
        for site in sites:
            if isinstance(site.holder, Object) and site.holder.get(site.key, "") is None:
                continue  # A null is for the engine to judge.
            field, written = _parts(site)
            if isinstance(written, Text):
                name = self._placeholder_knob(site, written, discover)
            else:
                name = self._literal_knob(site, written, expansion, reserved, discover)
            if name in self.knobs:
                slot = Slot(name, site.role.numeric, site.implied if written is None else None)
                holder: Any = site.holder
                holder[site.key] = slot if field is None else Boosted(field, slot)

    def add_placeholder(self, name: str) -> None:
        """A placeholder that stands anywhere else is text to us, and the engine judges it."""
        if name not in self.knobs:
            if name not in self._given:
                raise InputError(f"{name} is swept, but has no value today. Add --set {name}=...")
            self.knobs[name] = Knob(name, spell(self._given[name]))

    def _placeholder_knob(self, site: Site, written: Text, discover: bool) -> str:
        first = written.parts[0]
        if not isinstance(first, Placeholder):
            return ""
        name = first.name
        if discover and name not in self.knobs and (name in self._given or name in self._named):
            today = self._given.get(name, site.implied)
            if written.only or not site.role.numeric:
                self.knobs[name] = _knob(name, site, today, swept=site.swept)
        numeric = name in self.knobs and self.knobs[name].range is not None
        return name if written.only and numeric and site.role.numeric else ""

    def _literal_knob(
        self,
        site: Site,
        written: Any,
        expansion: Expansion,
        reserved: dict[str, Any],
        discover: bool,
    ) -> str:
        place = _place(site, written is not None, expansion)
        if place not in self._names and discover:
            wanted = site.listed or written is not None
            name = self._names[place] = _free_name(site.names, ChainMap(self.knobs, reserved))
            if wanted or name in self._named:
                today = site.implied if written is None else written
                try:
                    self.knobs[name] = _knob(name, site, today, swept=site.swept and wanted)
                except InputError as error:
                    offset = _span(site).start
                    raise TemplateSyntaxError(str(error).rstrip("."), offset) from error
                self.places[name] = place
            else:
                self.latent.append(name)
        name = self._names.get(place, "")
        return name if self.places.get(name) == place else ""


def _free_name(names: tuple[str, ...], taken: Container[str]) -> str:
    stem, _, last = names[-1].rpartition(".")
    numbered = (f"{stem}_{number}.{last}" for number in count(2))
    return next(name for name in chain(names, numbered) if name not in taken)


def _knob(name: str, site: Site, today: Any, swept: bool) -> Knob:
    if not site.role.numeric:
        return Knob(name, spell(today))
    try:
        baseline: Scalar = float(spell(today))
    except ValueError:
        baseline = math.nan
    if not isinstance(baseline, float) or not math.isfinite(baseline):
        raise InputError(f'{name} is "{spell(today)[:40]}", which is not a number.')
    allowed = site.role.range(name, baseline, swept)
    allowed.check(baseline)
    return Knob(name, baseline, "query", allowed, site.business_rule, neutral=site.neutral)


def _parts(site: Site) -> tuple[Any, Any]:
    """For an entry of `fields`, its name; and what is written at the site, if anything."""
    if isinstance(site.holder, Object):
        return None, site.holder.get(site.key)
    entry = site.holder[int(site.key)]
    parts = list(entry.parts) if isinstance(entry, Text) else [str(entry)]
    for index, part in enumerate(parts):
        if isinstance(part, str) and "^" in part:
            before, _, after = part.partition("^")
            return _joined([*parts[:index], before]), _joined([after, *parts[index + 1 :]])
    return entry, None


def _joined(parts: list[Any]) -> str | Text:
    kept = tuple(part for part in parts if part != "")
    return "".join(kept) if all(isinstance(part, str) for part in kept) else Text(kept)


def _span(site: Site) -> Span:
    holder: Any = site.holder
    if isinstance(holder, Object) and site.key not in holder.spans:
        return Span(holder.start, holder.start + 1)
    span: Span = holder.spans[site.key]
    return span


def _place(site: Site, written: bool, expansion: Expansion) -> Place:
    start, end = _span(site)
    if isinstance(site.holder, Shorthand):
        ((short_key, (start, end)),) = site.holder.spans.items()
        return Place(expansion.source_span(start, end), "short", str(site.key), short_key)
    if isinstance(site.key, int):
        # From the caret, or from nothing, to the closing quote.
        boost = re.search(r'(\^[^"]*)?(?="*$)', expansion.text[start:end])
        start, end = (start + offset for offset in (boost.span() if boost else (0, 0)))
        return Place(expansion.source_span(start, end), "boost", "")
    return Place(expansion.source_span(start, end), "value" if written else "key", site.key)
