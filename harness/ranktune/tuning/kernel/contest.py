"""One query made ready for the sweep: its contenders, and what each is worth to the measure."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ranktune.evaluation.weights import Weights
from ranktune.index.postings import Ordinals
from ranktune.scoring.evidence import Evidence
from ranktune.tuning.kernel.candidates import Candidates, tie_order
from ranktune.tuning.kernel.program import Program
from ranktune.tuning.kernel.tape import Tape, trace


class Contenders(NamedTuple):
    """Likely winners first. `Candidates` explains the fields that it shares."""

    place: NDArray[np.int32]
    """On the tape."""
    tie: NDArray[np.int32]
    offset: NDArray[np.float64]
    group: NDArray[np.int32]
    party: NDArray[np.int32]
    gain: NDArray[np.float64]
    mark: NDArray[np.float32]
    judged: NDArray[np.int32]
    """The contenders with a gain."""


class Rules(NamedTuple):
    discount: NDArray[np.float64]
    """Ends with the 0 that all later ranks get."""
    damping: NDArray[np.float64]
    marked: bool
    cascade: bool
    bounded: bool
    cap: float
    quota: int
    parties: int
    collapses: bool
    window: int
    """Of a rescore; -1 without one."""
    min_score_slot: int
    level_slot: int


class Contest(NamedTuple):
    program: Program
    tape: Tape
    contenders: Contenders
    rules: Rules

    @property
    def size(self) -> int:
        return sum(array.nbytes for array in (*self.tape, *self.contenders))


def build_contest(
    program: Program,
    evidence: Evidence,
    candidates: Candidates,
    judged: Ordinals,
    weights: Weights,
) -> Contest | None:
    """None where the measure is 0 under every setting. `weights` follow `judged`."""
    plan = program.plan
    present, at = candidates.places_of(judged)
    gain, mark = np.zeros(len(candidates.docs)), np.zeros(len(candidates.docs), dtype=np.float32)
    gain[at] = weights.gain[present]
    if weights.mark is not None:
        mark[at] = weights.mark[present]
    if not gain.any():
        return None

    tape = trace(program.tables, candidates.docs)
    tie = tie_order(plan, evidence, candidates.docs)
    order = np.argsort(-(candidates.low + candidates.high), kind="stable")
    contenders = Contenders(
        place=order.astype(np.int32),
        tie=tie[order],
        offset=candidates.offset[order],
        group=candidates.group[order],
        party=candidates.party[order].astype(np.int32),
        gain=gain[order],
        mark=mark[order],
        judged=np.flatnonzero(gain[order]).astype(np.int32),
    )
    rules = Rules(
        discount=np.append(weights.discount, 0.0),
        damping=np.array([1.0] if weights.table is None else weights.table, dtype=np.float64),
        marked=weights.mark is not None,
        cascade=bool(weights.cascade),
        bounded=program.bounded,
        cap=candidates.cap,
        quota=candidates.quota,
        parties=int(candidates.group.max()) + 1 if plan.rescore else 1,
        collapses=plan.collapse is not None,
        window=plan.rescore.window if plan.rescore else -1,
        min_score_slot=program.min_score_slot,
        level_slot=program.level_slot,
    )
    return Contest(program, tape, contenders, rules)
