"""From ratings as they were written to one grade for each query and document."""

from collections.abc import Iterable, Mapping
from math import fsum

from ranktune.collection.cells import quoted, to_number
from ranktune.collection.ratings import Rating, RatingFile
from ranktune.errors import InputError

Grades = dict[str, dict[str, float]]
Scale = Mapping[str | float, float]
"""What each code means. Empty where the codes are the grades themselves."""

_LARGEST_GRADE = 1_000_000
_TRUTH = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


def scales_for(files: list[RatingFile], option: str | None) -> list[Scale]:
    """If some files cannot be read without --grades, it is meant for those alone."""
    needy = [file.ambiguous_codes or _has_words(file) for file in files]
    if option:
        scale = _parse_scale(option)
        return [scale if need or not any(needy) else {} for need in needy]
    for file in files:
        if file.ambiguous_codes:
            raise InputError(
                f"{file.name} has SMART's three columns, in which 1 may be the best code or the"
                " worst. Say which with --grades: for Cranfield, --grades 1=4,2=3,3=2,4=1,-1=0;"
                " if the codes are grades already, --grades 1=1,2=2,3=3,4=4."
            )
    return [{} for _ in files]


def graded(ratings: Iterable[Rating], scale: Scale) -> list[tuple[Rating, float]]:
    """Each rating that is not blank, with its grade."""
    known: dict[str, float] = {}
    for rating in (ratings := [rating for rating in ratings if rating.code]):
        if rating.code not in known:
            known[rating.code] = _grade(rating, scale)
    return [(rating, known[rating.code]) for rating in ratings]


def mean_grades(ratings: Iterable[tuple[Rating, float]]) -> Grades:
    """A pair that was rated several times gets the mean."""
    grades: Grades = {}
    repeated: dict[tuple[str, str], list[float]] = {}
    for rating, grade in ratings:
        docs = grades.setdefault(rating.query, {})
        if rating.doc in docs:
            repeated.setdefault((rating.query, rating.doc), [docs[rating.doc]]).append(grade)
        docs[rating.doc] = grade
    for (query, doc), given in repeated.items():
        grades[query][doc] = fsum(given) / len(given)
    return grades


def came_from_rating_hits(file: RatingFile, grades: Grades) -> bool:
    """Whether people rated what a search returned, and so left other relevant documents unseen.

    Rating hits leaves irrelevant ones behind. A test collection lists none, or, like Cranfield,
    one for each query. A rating tool's scale may start at 1, so there any spread of grades counts.
    """
    given = [grade for docs in grades.values() for grade in docs.values()]
    irrelevant = sum(grade <= 0 for grade in given)
    if file.from_rating_tool:
        blanks = any(not rating.code for rating in file.ratings)
        return bool(irrelevant) or blanks or set(given) != {1}
    return irrelevant > len(grades)


def _has_words(file: RatingFile) -> bool:
    codes = {rating.code for rating in file.ratings if rating.code}
    return any(isinstance(_key(code), str) and _key(code) not in _TRUTH for code in codes)


def _key(code: str) -> str | float:
    value = to_number(code)
    return code.strip().casefold() if value is None else value


def _grade(rating: Rating, scale: Scale) -> float:
    key = _key(rating.code)
    if scale and key not in scale:
        raise InputError(
            f"{rating.place}: --grades does not say what {quoted(rating.code)} means. Add it."
        )
    grade = scale[key] if scale else _TRUTH.get(key) if isinstance(key, str) else key
    if grade is None:
        raise InputError(
            f"{rating.place}: the grade {quoted(rating.code)} is not a number. Use grades such as"
            " 0, 1, 2, or say what each word means, as in --grades high=2,low=1,none=0."
        )
    if abs(grade) > _LARGEST_GRADE:
        raise InputError(
            f"{rating.place}: the grade {quoted(rating.code)} is beyond the limit of"
            f" {_LARGEST_GRADE:,}. Check the order of the columns."
        )
    return grade


def _parse_scale(option: str) -> Scale:
    scale: dict[str | float, float] = {}
    for part in filter(str.strip, option.split(",")):
        code, _, meaning = part.rpartition("=")
        grade = to_number(meaning)
        if not code.strip() or grade is None or scale.setdefault(_key(code), grade) != grade:
            raise InputError(
                f"--grades cannot hold {quoted(part)}. Give each code once, with its grade, as in"
                " 1=4,2=3,3=2,4=1,-1=0."
            )
    return scale
