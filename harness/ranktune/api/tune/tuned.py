"""What `tune` returns, and the files that it becomes."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import orjson
from numpy.typing import NDArray

from ranktune.report.saved import RESULT, write_result
from ranktune.report.trials import trials_sheet
from ranktune.report.tuned import tuning_text
from ranktune.scoring.values import Scalar
from ranktune.tuning.verdict import HeldOut, Verdict

if TYPE_CHECKING:
    import pandas as pd

_BULKY = ("runs", "grades", "details", "landscape")


@dataclass(frozen=True)
class Measured:
    params: dict[str, Scalar]
    score: float
    engine_score: float | None
    coverage: float
    no_hits: int
    tie_share: float
    metrics: dict[str, float]


@dataclass(frozen=True, repr=False)
class Tuned:
    saved: dict[str, Any]
    """The content of `result.json`."""
    held_out: HeldOut
    trial_columns: dict[str, NDArray[Any]]

    @property
    def verdict(self) -> Verdict:
        verdict: Verdict = self.saved["verdict"]
        return verdict

    @property
    def baseline(self) -> Measured:
        return Measured(**self.saved["baseline"])

    @property
    def best(self) -> Measured:
        return Measured(**self.saved["best"])

    @property
    def method(self) -> str:
        return str(self.saved["method"])

    @property
    def settings_tried(self) -> int:
        return int(self.saved["settings_tried"])

    @cached_property
    def trials(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.trial_columns)

    @cached_property
    def per_query(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame.from_dict(self.saved["per_query"], orient="index")

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints: the saved result without what only the report needs."""
        return {key: value for key, value in self.saved.items() if key not in _BULKY}

    def save(self, folder: str | Path) -> None:
        from ranktune.report.page import render_html

        deploy = self.saved["deploy"]
        files: dict[str, str | bytes] = {
            "trials.csv": trials_sheet(self.trial_columns),
            "report.html": render_html(self.saved),
        }
        if deploy["index"] is not None:
            files["index.json"] = _json(deploy["index"])
        if deploy["query"] is not None:
            files["query.json"] = deploy["query"]
        if deploy["template"] not in (None, deploy["query"]):
            files["template.json"] = deploy["template"]
        files[RESULT] = _json(self.saved | {"files": [*files, RESULT]})
        write_result(Path(folder), files)

    def __repr__(self) -> str:
        return tuning_text(self.saved)

    def _repr_html_(self) -> str:
        from ranktune.report.page import render_notebook

        return render_notebook(self.saved)


def _json(value: Any) -> bytes:
    style = orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE
    return orjson.dumps(value, option=style)
