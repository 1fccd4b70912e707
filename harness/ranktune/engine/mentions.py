"""Which fields a search template speaks of, and how. It may be Mustache, so it is read as text."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase

_NAME = r'"((?:[^"\\]|\\.)*)"'
_WORD = re.compile(r"[\w@][\w.@-]*")
_MATCHED = re.compile(rf'"(?:match\w*|intervals|span_term)"\s*:\s*\{{\s*{_NAME}')
_DEFAULT_FIELD = re.compile(rf'"default_field"\s*:\s*{_NAME}')
_LISTED = re.compile(r'"fields"\s*:\s*\[([^\]]*)\]')
_FEATURE = re.compile(rf'"rank_feature"\s*:\s*\{{(?:[^{{}}]|\{{[^{{}}]*\}})*?"field"\s*:\s*{_NAME}')
_OVER_ALL_FIELDS = re.compile(r'"(multi_match|(simple_)?query_string)"\s*:\s*\{')


@dataclass(frozen=True)
class Mentions:
    names: frozenset[str] = frozenset()
    searched: tuple[str, ...] = ()
    """Names and patterns that are searched as text."""
    features: frozenset[str] = frozenset()

    @classmethod
    def of(cls, template: str) -> "Mentions":
        listed = [name for names in _LISTED.findall(template) for name in re.findall(_NAME, names)]
        listed += _DEFAULT_FIELD.findall(template)
        if not listed and _OVER_ALL_FIELDS.search(template):
            listed = ["*"]
        return cls(
            frozenset([*re.findall(_NAME, template), *_WORD.findall(template)]),
            tuple(map(without_boost, [*listed, *_MATCHED.findall(template)])),
            frozenset(_FEATURE.findall(template)),
        )

    def searches(self, name: str) -> bool:
        return any(stands_for(pattern, name) for pattern in self.searched)


def without_boost(field: str) -> str:
    return field.partition("^")[0]


def stands_for(pattern: str, name: str) -> bool:
    """The engine's patterns know only `*`."""
    if "*" not in pattern:
        return pattern == name
    return fnmatchcase(name, re.sub(r"[\[?]", r"[\g<0>]", pattern))
