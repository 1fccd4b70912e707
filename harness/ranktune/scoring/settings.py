"""Many settings at once, and the cases into which a query's shape divides them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ranktune.scoring.values import Scalar, Setting, Value, names_in, resolve

Rows = NDArray[np.intp]


@dataclass(frozen=True)
class Settings:
    """A row per setting. A column holds float64 numbers, or text such as a query type."""

    columns: Mapping[str, NDArray[Any]]
    count: int

    @classmethod
    def of(cls, settings: Sequence[Setting]) -> "Settings":
        columns = {}
        for name in settings[0]:
            values = [setting[name] for setting in settings]
            textual = any(isinstance(value, str) for value in values)
            columns[name] = np.array(values, dtype=object if textual else np.float64)
        return cls(columns, len(settings))

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[dict[str, Scalar]]:
        return map(self.row, range(self.count))

    def row(self, index: int) -> dict[str, Scalar]:
        return {name: column.item(index) for name, column in self.columns.items()}

    def take(self, rows: Rows) -> "Settings":
        return Settings({name: column[rows] for name, column in self.columns.items()}, len(rows))


class Case:
    """The rows for which a query has one and the same shape.

    The code that builds a tree asks its questions here. Each is answered for the first row, and the
    rows that would answer otherwise are set aside for a later case. Ask only when the answer
    changes the tree: each case is lowered anew.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._first = settings.row(0)
        self._answers: dict[object, Any] = {}
        self.agrees = np.ones(len(settings), dtype=bool)

    @classmethod
    def of(cls, setting: Setting) -> "Case":
        return cls(Settings.of([setting]))

    def equals(self, value: Value, number: float) -> bool:
        """Whether a boost or a tie breaker is exactly this number."""
        if not names_in(value):
            return bool(resolve(value, {}) == np.float32(number))
        if (value, number) not in self._answers:
            answers = resolve(value, self._settings.columns) == np.float32(number)
            self.agrees &= answers == answers[0]
            self._answers[value, number] = bool(answers[0])
        return bool(self._answers[value, number])

    def pin(self, name: str) -> Scalar:
        """The value of a parameter that decides structure, such as `minimum_should_match`."""
        if name not in self._answers:
            self.agrees &= self._settings.columns[name] == self._first[name]
            self._answers[name] = self._first[name]
        return self._first[name]
