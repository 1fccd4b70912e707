"""What the `inspect` functions return."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ranktune.collection.sheets import sheet_text
from ranktune.storage import write_file

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Tokens:
    text: str
    _steps: list[dict[str, Any]]

    @property
    def tokens(self) -> list[str]:
        """What is left after the last step."""
        return list(self._steps[-1]["tokens"])

    @property
    def steps(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self._steps).set_index("step")

    def to_dict(self) -> dict[str, Any]:
        return {"text": self.text, "tokens": self.tokens, "steps": self._steps}


@dataclass(frozen=True, repr=False)
class Terms:
    summary: dict[str, Any]
    _rows: list[dict[str, Any]]
    stopword_candidates: list[str]

    @property
    def terms(self) -> "pd.DataFrame":
        import pandas as pd

        columns = ["term", "rank", "count", "rank_times_count", "df", "idf"]
        return pd.DataFrame(self._rows, columns=columns).set_index("term")

    def to_dict(self) -> dict[str, Any]:
        return self.summary | {"terms": self._rows, "stopword_candidates": self.stopword_candidates}


@dataclass(frozen=True, repr=False)
class Weights:
    model: str
    weights: dict[str, dict[str, float]]
    """By document id, then by term."""

    @property
    def matrix(self) -> "pd.DataFrame":
        """Sparse, with a row for each document and a column for each term."""
        import pandas as pd
        from scipy.sparse import csc_array

        entries = pd.DataFrame(self._entries(), columns=["doc", "term", "weight"])
        docs = pd.Index(list(self.weights), name="doc")
        columns, terms = pd.factorize(entries["term"], sort=True)
        places = docs.get_indexer(pd.Index(entries["doc"])), columns
        sparse = csc_array((entries["weight"].to_numpy(float), places), (len(docs), len(terms)))
        frame: pd.DataFrame = pd.DataFrame.sparse.from_spmatrix(sparse, docs, terms)  # type: ignore[attr-defined]
        return frame.fillna(0.0)

    def write_csv(self, path: str | os.PathLike[str]) -> None:
        write_file(Path(path), sheet_text(["doc", "term", "weight"], self._entries()))

    def to_dict(self) -> dict[str, Any]:
        return {"model": self.model, "weights": self.weights}

    def _entries(self) -> list[tuple[str, str, float]]:
        return [(doc, *entry) for doc, row in self.weights.items() for entry in row.items()]
