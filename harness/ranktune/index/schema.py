"""What a create-index body says about each field, as far as scores depend on it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Any

TEXT_TYPES = frozenset(["text", "match_only_text"])
NUMBER_TYPES = frozenset(
    ["long", "integer", "short", "byte", "double", "float", "half_float", "scaled_float"]
)
DATE_TYPES = frozenset(["date", "date_nanos"])


@dataclass(frozen=True)
class Field:
    name: str
    type: str
    analyzer: str
    """The analyser at index time; `keyword` for fields that are not text."""
    search_analyzer: str
    quote_analyzer: str
    """The analyser of phrases at search time."""
    similarity: str
    """The name of its definition; `default` if the mapping names none."""
    norms: bool
    index_options: str
    path: tuple[str, ...]
    """The keys that lead from `mappings` to its definition."""
    mapping: Mapping[str, Any] = field(compare=False)
    source: str = ""
    """Where `_source` holds its value: its own name or, for a multi-field, its parent's."""
    copied_from: tuple[str, ...] = ()
    """The fields that name it in `copy_to`."""
    nested: str | None = None
    """The path of the nested object that holds it."""

    @property
    def is_text(self) -> bool:
        return self.type in TEXT_TYPES

    @property
    def indexed(self) -> bool:
        return is_true(self.mapping.get("index", True))


@dataclass(frozen=True, eq=False)
class Schema:
    fields: Mapping[str, Field]
    """By full name, multi-fields included and aliases not."""
    aliases: Mapping[str, str]
    settings: Mapping[str, Any]
    """Flat, with no `index.` before the names."""
    similarities: Mapping[str, Mapping[str, Any]]
    """The definitions that the settings declare, by name, each flat."""
    body: Mapping[str, Any]

    @classmethod
    def from_body(cls, body: Mapping[str, Any]) -> "Schema":
        settings = {
            name.removeprefix("index."): value for name, value in flatten(body.get("settings", {}))
        }
        similarities: dict[str, dict[str, Any]] = {}
        for name, value in settings.items():
            if name.startswith("similarity.") and name.count(".") > 1:
                _, similarity, key = name.split(".", 2)
                similarities.setdefault(similarity, {})[key] = value

        found = list(_fields(body.get("mappings", {}), "", (), None, _default_analyzers(settings)))
        aliases = {each.name: each.mapping["path"] for each in found if each.type == "alias"}
        fields = {each.name: each for each in found if each.type != "alias"}
        copied: dict[str, list[str]] = {}
        for each in found:
            targets = each.mapping.get("copy_to", [])
            for target in [targets] if isinstance(targets, str) else targets:
                copied.setdefault(target, []).append(each.name)
        for target in copied.keys() & fields.keys():
            fields[target] = replace(fields[target], copied_from=tuple(copied[target]))
        return cls(fields, aliases, settings, similarities, body)

    def field(self, name: str) -> Field | None:
        """The field with this name or alias, if it is mapped."""
        return self.fields.get(self.aliases.get(name, name))

    def matching(self, pattern: str) -> list[str]:
        """The names and aliases that a pattern with `*` stands for."""
        escaped = pattern.replace("[", "[[]").replace("?", "[?]")
        return [name for name in (*self.fields, *self.aliases) if fnmatchcase(name, escaped)]

    def similarity(self, name: str) -> Mapping[str, Any]:
        """The definition that a similarity's name stands for, built-in names included."""
        return self.similarities.get(name, {"type": "BM25" if name == "default" else name})

    def discounts_overlaps(self, field: Field) -> bool:
        """Whether stacked tokens are left out of this field's length."""
        return is_true(self.similarity(field.similarity).get("discount_overlaps", True))


def is_true(value: Any) -> bool:
    """The engine takes booleans as text too, and gives settings back that way."""
    return value is True or value == "true"


def flatten(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _default_analyzers(settings: Mapping[str, Any]) -> set[str]:
    declared = (name.split(".")[2] for name in settings if name.startswith("analysis.analyzer."))
    return {name for name in declared if name.startswith("default")}


def _fields(
    parent: Mapping[str, Any],
    prefix: str,
    path: tuple[str, ...],
    nested: str | None,
    defaults: set[str],
) -> Iterator[Field]:
    for key, mapping in parent.get("properties", {}).items():
        name, here = prefix + key, (*path, "properties", key)
        kind = mapping.get("type", "object")
        if kind in ("object", "nested"):
            inside = name if kind == "nested" else nested
            yield from _fields(mapping, f"{name}.", here, inside, defaults)
            continue
        yield replace(_field(name, mapping, here, defaults), source=name, nested=nested)
        for suffix, variant in mapping.get("fields", {}).items():
            multi = _field(f"{name}.{suffix}", variant, (*here, "fields", suffix), defaults)
            yield replace(multi, source=name, nested=nested)


def _field(
    name: str, mapping: Mapping[str, Any], path: tuple[str, ...], defaults: set[str]
) -> Field:
    kind = mapping.get("type", "object")
    analyzer = search = quote = "keyword"
    if kind in TEXT_TYPES or kind == "search_as_you_type":
        own = mapping.get("analyzer")
        analyzer = own or ("default" if "default" in defaults else "standard")
        fallback = "default_search" if "default_search" in defaults and not own else analyzer
        search = mapping.get("search_analyzer", fallback)
        quote = mapping.get("search_quote_analyzer", search)
    return Field(
        name=name,
        type=kind,
        analyzer=analyzer,
        search_analyzer=search,
        quote_analyzer=quote,
        similarity=mapping.get("similarity") or "default",
        norms=is_true(mapping.get("norms", kind == "text")),
        index_options=mapping.get("index_options", "positions" if kind == "text" else "docs"),
        path=path,
        mapping=mapping,
    )
