"""Measures by name, spelled as in ir_measures: `nDCG@10`, `AP`, `P(rel=2)@5`."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Literal, NamedTuple

from ranktune.errors import InputError, suggest
from ranktune.evaluation import formulas
from ranktune.evaluation.formulas import Floats, Page
from ranktune.evaluation.weights import Weights

DEFAULT_MEASURE = "nDCG@10"
STYLES = ("trec", "exponential", "rank_eval", "quepid")
UNCUT_DEPTH = 1000
MAX_CUTOFF = 10_000
"""The deepest page that an engine serves by default."""


class _Family(NamedTuple):
    formula: Callable[[Page], Weights]
    parameter: str | None
    cutoff: Literal["optional", "required", "none"] = "optional"


_FAMILIES = {
    "nDCG": _Family(formulas.ndcg, "dcg"),
    "AP": _Family(formulas.average_precision, "rel"),
    "RR": _Family(formulas.reciprocal_rank, "rel"),
    "P": _Family(formulas.precision, "rel", "required"),
    "R": _Family(formulas.recall, "rel", "required"),
    "Success": _Family(formulas.success, "rel", "required"),
    "Judged": _Family(formulas.judged, None),
    "ERR": _Family(formulas.expected_reciprocal_rank, "max_rel"),
    "Bpref": _Family(formulas.binary_preference, "rel", "none"),
    "Rprec": _Family(formulas.r_precision, "rel", "none"),
}
_ALIASES = {name.lower(): name for name in _FAMILIES} | {
    "map": "AP",
    "mrr": "RR",
    "precision": "P",
    "recall": "R",
}
_TREC_EVAL_NAMES = {"ndcg_cut": "nDCG", "map_cut": "AP", "recip_rank": "RR"}
_GAINS = {"log2": "trec", "exp-log2": "exponential"}
_SPELLING = re.compile(r"([A-Za-z]+)(?:\((\w+)=([^(),]+)\))?(?:@([0-9]{1,18}))?")


@dataclass(frozen=True)
class Measure:
    name: str
    family: str
    cutoff: int | None
    depth: int
    """How many hits it reads."""
    style: str = "trec"
    threshold: float = 1.0
    top_grade: float | None = None
    """The top of ERR's scale, where the name gives one."""

    @property
    def needs_hit_count(self) -> bool:
        return self.family == "Judged" or (self.family, self.style) == ("nDCG", "rank_eval")

    @property
    def binary(self) -> bool:
        """Whether it only asks if a grade reaches `threshold`."""
        return _FAMILIES[self.family].parameter == "rel"

    def weights(self, grades: Floats, hits: int, top_grade: float) -> Weights:
        """For a query with these judged grades; `gain` and `mark` follow their order.

        `top_grade` is the highest grade of any query.
        """
        top = max(top_grade, 0.0) if self.top_grade is None else self.top_grade
        shown = min(hits, self.depth)
        page = Page(grades, self.cutoff, self.depth, shown, self.threshold, top, self.style)
        return _FAMILIES[self.family].formula(page)

    def reaching(self, hits: int) -> "Measure":
        """The same measure for a run file, all of whose hits count unless there is a cut-off."""
        return self if self.cutoff else replace(self, depth=max(self.depth, hits))


def parse_measures(names: Sequence[str], style: str = "trec") -> list[Measure]:
    """Each distinct measure, or the default. One name may list several, with commas or spaces."""
    parts = [part for name in names for part in re.findall(r"(?:\([^)]*\)|[^,\s])+", name)]
    measures = (parse_measure(part, style) for part in parts or [DEFAULT_MEASURE])
    return list({measure.name: measure for measure in measures}.values())


def parse_measure(name: str, style: str = "trec") -> Measure:
    if style not in STYLES:
        raise InputError(f'There is no metric style "{style}". {suggest(style, STYLES)}')
    spelled = _SPELLING.fullmatch(name.replace(" ", ""))
    if not spelled or spelled[1].lower() not in _ALIASES:
        raise InputError(f'There is no measure "{name}". {_advice(name)}')
    family, parameter, value = _ALIASES[spelled[1].lower()], spelled[2], spelled[3]
    cutoff = int(spelled[4]) if spelled[4] else None
    _check_cutoff(name, family, cutoff)
    measure = Measure(family, family, cutoff, cutoff or UNCUT_DEPTH, style)
    if parameter:
        measure = _with_parameter(measure, name, parameter, value.strip("'\""))
    return replace(measure, name=measure.name + (f"@{cutoff}" if cutoff else ""))


def _check_cutoff(name: str, family: str, cutoff: int | None) -> None:
    rule = _FAMILIES[family].cutoff
    if cutoff is None and rule == "required":
        raise InputError(f'The measure "{name}" needs a cut-off, as in {family}@10.')
    if cutoff is not None and rule == "none":
        raise InputError(f'The measure "{name}" takes no cut-off. Write {family}.')
    if cutoff is not None and not 1 <= cutoff <= MAX_CUTOFF:
        raise InputError(f'The cut-off of "{name}" must be from 1 to {MAX_CUTOFF:,}.')


def _with_parameter(measure: Measure, name: str, parameter: str, value: str) -> Measure:
    allowed = _FAMILIES[measure.family].parameter
    if parameter != allowed:
        takes = f"It takes only {allowed}." if allowed else "It takes none."
        raise InputError(f'The measure "{name}" has no parameter {parameter}. {takes}')
    if parameter == "dcg":
        if value not in _GAINS:
            raise InputError(f'In "{name}", dcg cannot be {value}. {suggest(value, _GAINS)}')
        return replace(measure, name=f"nDCG(dcg='{value}')", style=_GAINS[value])
    grade = float(value) if re.fullmatch(r"[0-9]*\.?[0-9]+", value) else math.nan
    if not 0 < grade < math.inf:
        raise InputError(f'In "{name}", {parameter} must be a grade above 0, such as 2.')
    named = f"{measure.family}({parameter}={grade:g})"
    if parameter == "rel":
        return replace(measure, name=named, threshold=grade)
    return replace(measure, name=named, top_grade=grade)


def _advice(name: str) -> str:
    stem = re.split(r"[^a-z_]|_[0-9]", name.lower())[0]
    known = _ALIASES | _TREC_EVAL_NAMES
    if stem not in known:
        stem = next(iter(get_close_matches(stem, known, n=1)), "")
    if not stem:
        return f"Choose from {', '.join(_FAMILIES)}, written as in nDCG@10, AP or P(rel=2)@5."
    family = known[stem]
    number = re.search(r"[1-9][0-9]*$", name)
    rule = _FAMILIES[family].cutoff
    cutoff = f"@{number[0]}" if number and rule != "none" else "@10" * (rule == "required")
    return f'Did you mean "{family}{cutoff}"?'
