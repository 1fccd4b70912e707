"""What choosing hands to the stages that confirm and report it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ranktune.scoring.ranking import Cost
from ranktune.scoring.settings import Settings
from ranktune.scoring.values import Setting
from ranktune.tuning.evaluator import Evaluator, Method
from ranktune.tuning.verdict import HeldOut, Verdict

if TYPE_CHECKING:
    from ranktune.api.session.session import Session


@dataclass(frozen=True)
class Choice:
    session: "Session"
    """The one in which `setting` has its meaning: under `--auto`, a variant."""
    setting: Setting
    score: float
    """The setting's mean in the sweep."""
    evaluator: Evaluator
    trials: Settings
    means: NDArray[np.float64]
    plausible: NDArray[np.bool_]
    """The trials that cannot be told from the best."""
    swept: tuple[str, ...]
    held_out: HeldOut
    verdict: Verdict
    reason: str
    cost: Cost | None
    """What deploying takes; None if the choice is the baseline."""
    notes: list[str] = field(default_factory=list)
    extras: dict[str, Any] = field(default_factory=dict)

    @property
    def method(self) -> Method:
        return self.evaluator.method

    @property
    def method_reason(self) -> str | None:
        return self.evaluator.reason
