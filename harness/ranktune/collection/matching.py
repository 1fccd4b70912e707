"""Finding the query that a judgment is about: by its id, its text or its position."""

from collections import defaultdict
from dataclasses import replace

from ranktune.collection.ratings import RatingFile
from ranktune.collection.types import Query
from ranktune.progress import say


def numbered_as_judged(queries: list[Query], file: RatingFile) -> list[Query]:
    """Cranfield's judgments count the queries from 1 to 225, while their ids run to 365."""
    positions = [str(position) for position in range(1, len(queries) + 1)]
    judged = {rating.query for rating in file.ratings}
    ids = {query.id for query in queries}
    numbered = file.format in ("SMART", "TREC") and all(id.isdigit() for id in ids)
    if not numbered or judged != set(positions) or judged == ids:
        return queries
    say(f"{file.name} numbers the queries by position, 1 to {len(queries)}, not by their ids.")
    return [replace(query, id=id) for id, query in zip(positions, queries, strict=True)]


def joined(file: RatingFile, known: dict[str, Query]) -> RatingFile:
    """The file with its queries under the ids that they have in `known`, which gains the rest.

    A known query keeps its text, and takes from the file the values and weight that it lacks.
    """
    same = _same_queries(file, known)
    weighted = any(query.weight != 1 for query in known.values())
    for id, query in file.queries.items():
        for known_id in same.get(id, [id]):
            first = known.get(known_id, query)
            values, weight = {**query.values, **first.values}, (first if weighted else query).weight
            known[known_id] = replace(first, values=values, weight=weight)
    if not same:
        return file
    ratings, opinions = (
        [
            rating._replace(query=id)
            for rating in given
            for id in same.get(rating.query, [rating.query])
        ]
        for given in (file.ratings, file.opinions)
    )
    return replace(file, ratings=ratings, opinions=opinions)


def _same_queries(file: RatingFile, known: dict[str, Query]) -> dict[str, list[str]]:
    """For each query that the file knows by its text alone, the known ones with that text."""
    if file.has_ids or not known:
        return {}
    by_text: defaultdict[str, list[Query]] = defaultdict(list)
    for query in known.values():
        by_text[_spaced(query.text)].append(query)
    # A column headed "query" may hold ids.
    if sum(id in known for id in file.queries) > sum(_spaced(id) in by_text for id in file.queries):
        return {}
    matches = {
        id: _closest(query, by_text[_spaced(query.text)]) for id, query in file.queries.items()
    }
    return {id: others for id, others in matches.items() if others}


def _spaced(text: str) -> str:
    return " ".join(text.split())


def _closest(query: Query, alike: list[Query]) -> list[str]:
    agreeing = [other for other in alike if _agree(query, other)]
    return [other.id for other in [o for o in agreeing if o.text == query.text] or agreeing]


def _agree(one: Query, other: Query) -> bool:
    shared = one.values.keys() & other.values.keys()
    return all(str(one.values[name]) == str(other.values[name]) for name in shared)
