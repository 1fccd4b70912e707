"""What is wrong with a set of judgments, or worth knowing about it."""

from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import Literal

from ranktune.collection.agreement import RELIABLE_ALPHA, Agreement, agreement_of
from ranktune.collection.cells import quoted
from ranktune.collection.grading import graded
from ranktune.collection.judged import Judged
from ranktune.collection.ratings import Rating

Level = Literal["problem", "note"]
_Votes = list[tuple[Rating, float]]


@dataclass(frozen=True)
class Finding:
    cause: str
    level: Level
    message: str
    items: list[str]
    """Every case of it, with its place where it has one."""


def findings_in(judged: Judged, documents: Container[str] | None) -> list[Finding]:
    """`documents` are the ids in the corpus, where there is one."""
    findings = [
        *_missing_documents(judged, documents),
        *_queries(judged),
        *_repeats(judged),
        *_scale(judged),
    ]
    return [finding for finding in findings if finding.items]


def rater_agreement(judged: Judged) -> tuple[Agreement | None, list[Finding]]:
    """Ratings that name no rater, and differ, are taken to be from different raters."""
    units = []
    for file, scale in judged.files:
        opinions = _by_pair(graded(file.opinions, scale))
        repeats = [v for v in _by_pair(graded(file.ratings, scale)).values() if len(v) > 1]
        if any(rating.rater or grade != v[0][1] for v in repeats for rating, grade in v):
            units += [v for v in repeats if v[0][0][:2] not in opinions]
        units += opinions.values()
    agreement = agreement_of([grade for _, grade in votes] for votes in units)
    if agreement is None or agreement.alpha is None or agreement.alpha >= RELIABLE_ALPHA:
        return agreement, []
    units.sort(key=lambda votes: min(g for _, g in votes) - max(g for _, g in votes))
    message = (
        f"Raters agree too little (alpha {agreement.alpha:.2f}; {RELIABLE_ALPHA} is the usual"
        " least). Go over the pairs on which they differ most, and sharpen the guidelines."
    )
    disputed = [_described(votes) for votes in units if _differ(votes)]
    return agreement, [Finding("low_agreement", "problem", message, disputed)]


def _missing_documents(judged: Judged, documents: Container[str] | None) -> Iterator[Finding]:
    if documents is None:
        return
    places: dict[str, str] = {}
    for file, _ in judged.files:
        for rating in file.ratings:
            if rating.code and rating.doc not in documents:
                places.setdefault(rating.doc, rating.place)
    grades = judged.judgments.grades.values()
    relevant = len({d for docs in grades for d, grade in docs.items() if grade > 0 and d in places})
    yield Finding(
        "missing_documents",
        "problem",
        f"Judged documents that the corpus lacks: {len(places):,}, of which {relevant:,} are"
        " relevant and lower every score. Add them, remove their judgments, or check --id-field.",
        [f"{quoted(doc)} ({place})" for doc, place in places.items()],
    )


def _queries(judged: Judged) -> Iterator[Finding]:
    grades = judged.judgments.grades
    texts = {id: query.text.strip() for id, query in judged.queries.items()}
    lacking = [quoted(id) for id in grades if texts and not texts.get(id)]
    message = f"Judged queries that have no text: {len(lacking):,}. Add them to the queries."
    yield Finding("missing_queries", "problem", message, lacking)

    hopeless = [quoted(id) for id, docs in grades.items() if max(docs.values()) <= 0]
    message = (
        f"Queries with nothing relevant: {len(hopeless):,}. They score 0 under every setting."
        " Find each a relevant document, or remove it."
    )
    yield Finding("nothing_relevant", "problem", message, hopeless)

    alike = defaultdict(list)
    for id in filter(texts.get, grades):
        values = sorted(map(repr, judged.queries[id].values.items()))
        alike[tuple(texts[id].casefold().split()), tuple(values)].append(quoted(id))
    twins = [", ".join(ids) for ids in alike.values() if len(ids) > 1]
    message = f"Texts that several queries share: {len(twins):,}. Each such query counts again."
    yield Finding("duplicate_queries", "note", message, twins)

    blank = {
        rating[:2]: f"{_pair(rating)} ({rating.place})"
        for file, _ in judged.files
        for rating in file.ratings
        if rating.doc not in grades.get(rating.query, ())
    }
    message = f"Pairs whose rating is blank: {len(blank):,}. They count as unjudged."
    yield Finding("unrated", "note", message, list(blank.values()))


def _repeats(judged: Judged) -> Iterator[Finding]:
    duplicates: list[str] = []
    conflicts: list[str] = []
    replaced: list[str] = []
    earlier: dict[tuple[str, str], _Votes] = {}
    for file, scale in judged.files:
        pairs = _by_pair(graded(file.ratings, scale))
        for pair, votes in pairs.items():
            for rater in dict.fromkeys(rating.rater for rating, _ in votes) if votes[1:] else ():
                own = [vote for vote in votes if vote[0].rater == rater]
                if own[1:]:
                    (conflicts if _differ(own) else duplicates).append(_described(own))
            if pair in earlier and {g for _, g in earlier[pair]} != {g for _, g in votes}:
                replaced.append(_described(earlier[pair] + votes))
        earlier |= pairs
    message = f"Pairs that are listed again with the same grade: {len(duplicates):,}."
    yield Finding("duplicates", "note", message + " Each is one judgment.", duplicates)
    message = (
        f"Pairs that are listed with different grades: {len(conflicts):,}. The mean is used."
        " Keep one grade, or add a column that names the rater."
    )
    yield Finding("conflicts", "problem", message, conflicts)
    message = f"Grades that a later file replaces: {len(replaced):,}."
    yield Finding("replaced", "note", message, replaced)


def _scale(judged: Judged) -> Iterator[Finding]:
    used = {grade for docs in judged.judgments.grades.values() for grade in docs.values()}
    if judged.judgments.rated and min(used) >= 1 and len(used) > 2:
        message = (
            f"No grade is below {min(used):g}, so every rated document counts as relevant. If the"
            " lowest means irrelevant, shift the scale, as in --grades 1=0,2=1,3=2,4=3,5=4."
        )
        yield Finding("no_irrelevant_grade", "note", message, [judged.names])


def _by_pair(votes: _Votes) -> dict[tuple[str, str], _Votes]:
    pairs = defaultdict(list)
    for vote in votes:
        pairs[vote[0].query, vote[0].doc].append(vote)
    return pairs


def _differ(votes: _Votes) -> bool:
    return len({grade for _, grade in votes}) > 1


def _pair(rating: Rating) -> str:
    return f"{quoted(rating.query)}, {quoted(rating.doc)}"


def _described(votes: _Votes) -> str:
    grades = ", ".join(f"{grade:g}" for _, grade in votes)
    places = ", ".join(dict.fromkeys(rating.place for rating, _ in votes))
    return f"{_pair(votes[0][0])}: {grades} ({places})"
