"""The judgments that the options name, joined with each other and with the queries."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ranktune.collection.detection import is_path, name_of
from ranktune.collection.folders import member, split_file
from ranktune.collection.grading import (
    Scale,
    came_from_rating_hits,
    graded,
    mean_grades,
    scales_for,
)
from ranktune.collection.matching import joined, numbered_as_judged
from ranktune.collection.queries import read_queries
from ranktune.collection.rating_files import read_rating_file
from ranktune.collection.ratings import RatingFile
from ranktune.collection.text import read_text
from ranktune.collection.types import Judgments, Query
from ranktune.errors import InputError, suggest
from ranktune.options import Options
from ranktune.progress import say

_UNJUDGED = {"unknown": True, "irrelevant": False}


@dataclass(frozen=True)
class Judged:
    files: list[tuple[RatingFile, Scale]]
    queries: dict[str, Query]
    """Every query whose text is known, judged or not, in file order."""
    judgments: Judgments
    split: str | None

    @property
    def names(self) -> str:
        return " and ".join(file.name for file, _ in self.files)


def read_judged(options: Options) -> Judged:
    """A later file's grade for a pair replaces an earlier file's."""
    if options.unjudged and options.unjudged not in _UNJUDGED:
        raise InputError(
            f'--unjudged cannot be "{options.unjudged}". {suggest(options.unjudged, _UNJUDGED)}'
        )
    sources, split = _sources(options)
    placeholders = _placeholders(options.template)
    files = [read_rating_file(source, placeholders) for source in sources]
    known = {query.id: query for query in numbered_as_judged(given_queries(options), files[0])}
    files = [joined(file, known) for file in files]
    scaled = list(zip(files, scales_for(files, options.grades), strict=True))
    each = [mean_grades(graded(file.ratings, scale)) for file, scale in scaled]
    grades: dict[str, dict[str, float]] = {}
    for file_grades in each:
        for id, docs in file_grades.items():
            grades[id] = grades.get(id, {}) | docs
    # A few ratings added to a collection do not change how the collection was made.
    largest = max(range(len(files)), key=lambda at: sum(map(len, each[at].values())))
    rated = came_from_rating_hits(files[largest], each[largest])
    judged = Judged(scaled, known, Judgments(grades, rated), split)
    if not grades:
        raise InputError(f"There are no judgments in {judged.names}. Give some pairs a grade.")
    if options.unjudged:
        return replace(judged, judgments=Judgments(grades, _UNJUDGED[options.unjudged]))
    return judged


def given_queries(options: Options) -> list[Query]:
    source = options.queries
    if source is None and (folder := collection_folder(options)):
        source = member(folder, "queries")
    return [] if source is None else read_queries(source)


def collection_folder(options: Options) -> Path | None:
    if options.collection is None:
        return None
    if not is_path(options.collection) or not Path(options.collection).is_dir():
        raise InputError(
            f"--collection: {name_of(options.collection)} is not a folder. Give one with"
            " corpus.jsonl, queries.jsonl and qrels/, or give the parts with --corpus and --qrels."
        )
    return Path(options.collection)


def _sources(options: Options) -> tuple[tuple[Any, ...], str | None]:
    folder = collection_folder(options)
    if options.qrels:
        if folder and len(options.qrels) == 1 and _is_outside(options.qrels[0], folder):
            say(f"--qrels replaces the judgments of {folder}. To add to them, name both files.")
        # A list of rows and a list of files both arrive as a tuple.
        return ((options.qrels,) if all(map(_is_row, options.qrels)) else options.qrels), None
    if folder:
        return (split_file(folder, options.split),), options.split
    raise InputError("There are no judgments. Name them with --qrels FILE or --collection DIR.")


def _is_outside(data: Any, folder: Path) -> bool:
    return is_path(data) and not Path(data).resolve().is_relative_to(folder.resolve())


def _is_row(data: Any) -> bool:
    if isinstance(data, dict):
        return not any(isinstance(value, dict | list) for value in data.values())
    return hasattr(data, "_asdict")


def _placeholders(template: Any) -> frozenset[str]:
    if template is None:
        return frozenset()
    text = read_text(template) if is_path(template) else str(template)
    found = re.findall(r"\{\{[{#^&]?([^{}]{1,100})\}\}|\$(\w+)|(?<=\}\})(\w+)(?=\{\{/)", text)
    return frozenset(name.strip() for names in found for name in names if name)
