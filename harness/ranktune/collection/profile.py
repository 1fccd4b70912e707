"""One pass over a corpus that checks every document and finds the fields worth searching."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

from ranktune.collection.cells import LONGEST_ID, quoted
from ranktune.collection.corpus import StoredCorpus
from ranktune.collection.fields import FieldProfile, Tally
from ranktune.collection.types import Corpus
from ranktune.errors import InputError

DEEPEST_NESTING = 20
MOST_PROSE_FIELDS = 4

_HEADINGS = frozenset({"title", "name", "headline", "subject", "heading", "question"})
_BODIES = frozenset({"text", "body", "content", "contents", "description", "abstract", "summary"})
_IDENTIFIERS = frozenset(
    {"id", "ids", "docid", "docno", "uuid", "guid", "sku", "slug", "url", "uri", "link", "href"}
    | {"path", "image", "img", "date", "time", "timestamp", "at"}
)
_CREDITS = frozenset({"author", "authors", "byline", "bib", "license", "copyright"})


@dataclass(frozen=True)
class Profile:
    ids: dict[str, int]
    """Each document's id, and its place in the corpus from 0."""
    fields: dict[str, FieldProfile]
    """By dotted name, in order of first appearance. A field that is always blank is absent."""

    @property
    def count(self) -> int:
        return len(self.ids)

    @property
    def prose_fields(self) -> tuple[str, ...]:
        """The few fields that hold prose in most documents, in the corpus's order."""
        worded = {
            name: field
            for name, field in self.fields.items()
            if field.words >= 0.5 and _last_word(name) not in _IDENTIFIERS
        }
        fitting = {name: field for name, field in worded.items() if _reads_as_prose(name, field)}
        candidates = fitting or worded
        # Measured against the fullest field, so a corpus of several kinds of document has some.
        fullest = max((field.documents for field in candidates.values()), default=0)
        common = [name for name, field in candidates.items() if 2 * field.documents >= fullest]
        best = sorted(common, key=lambda name: _preference(name, candidates[name]), reverse=True)
        return tuple(name for name in common if name in best[:MOST_PROSE_FIELDS])


_known: WeakKeyDictionary[StoredCorpus, Profile] = WeakKeyDictionary()


def profile(corpus: Corpus) -> Profile:
    """A corpus from `read_corpus` is gone through once, however often it is asked about."""
    if not isinstance(corpus, StoredCorpus):
        return _survey(corpus)
    if corpus not in _known:
        _known[corpus] = _survey(corpus)
    return _known[corpus]


def _survey(corpus: Corpus) -> Profile:
    ids: dict[str, int] = {}
    tallies: defaultdict[str, Tally] = defaultdict(Tally)

    def place(ordinal: int) -> str:
        if isinstance(corpus, StoredCorpus):
            return corpus.place(ordinal)
        return f"document {ordinal + 1}"

    def add(name: str, value: Any, ordinal: int, depth: int) -> None:
        if depth > DEEPEST_NESTING:
            raise InputError(
                f"{place(ordinal)} is nested deeper than the limit of {DEEPEST_NESTING} levels."
                " Flatten it."
            )
        if type(value) is list:
            for item in value:
                add(name, item, ordinal, depth + 1)
        elif value is not None and value != "":
            tallies[name].add(value, ordinal)
            if type(value) is dict:
                for key, item in value.items():
                    add(f"{name}.{key}", item, ordinal, depth + 1)

    for ordinal, (id, fields) in enumerate(corpus):
        if ids.setdefault(id, ordinal) != ordinal:
            raise InputError(
                f"{place(ordinal)}: the id {quoted(id)} is already used at {place(ids[id])}."
                " Remove one of the documents, or name a field of unique ids with --id-field."
            )
        if len(id) > LONGEST_ID // 4 and len(id.encode()) > LONGEST_ID:
            raise InputError(
                f"{place(ordinal)}: the id is longer than the limit of {LONGEST_ID} bytes."
                " Name a field of shorter ids with --id-field."
            )
        for name, value in fields.items():
            if type(value) is str and value:
                tallies[name].add(value, ordinal)
            else:
                add(name, value, ordinal, 1)
    leaves = {name: tally for name, tally in tallies.items() if not tally.only_objects()}
    return Profile(ids, {name: tally.summary() for name, tally in leaves.items()})


def _last_word(name: str) -> str:
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)
    return str(words[-1]).lower() if words else ""


def _reads_as_prose(name: str, field: FieldProfile) -> bool:
    """A title may be one word. A label that many documents share is a category, however long."""
    if name.lower() in _HEADINGS | _BODIES:
        return True
    if _last_word(name) in _CREDITS:
        return False
    named = _last_word(name) in _HEADINGS | _BODIES
    return field.kind == "prose" and field.variety > 0.3 and (named or field.words >= 3)


def _preference(name: str, field: FieldProfile) -> tuple[bool, bool, float]:
    known = _HEADINGS | _BODIES
    return name.lower() in known, _last_word(name) in known, field.words * field.documents
