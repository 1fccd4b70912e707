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
    """The settings for which a query has one and the same shape.

    The code that builds a tree asks its questions here. Each is answered for one setting, and the
    case admits all others that would answer alike. Ask only when the answer changes the tree: each
    case is lowered anew.
    """

    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self._equalities: dict[tuple[Value, float], bool] = {}
        self._pinned: set[str] = set()

    @classmethod
    def of(cls, setting: Setting) -> "Case":
        return cls(setting)

    def equals(self, value: Value, number: float) -> bool:
        """Whether a boost or a tie breaker is exactly this number."""
        if (value, number) not in self._equalities:
            answer = resolve(value, self._setting) == np.float32(number)
            self._equalities[value, number] = bool(answer)
        return self._equalities[value, number]

    def pin(self, name: str) -> Scalar:
        """The value of a parameter that decides structure, such as `minimum_should_match`."""
        self._pinned.add(name)
        return self._setting[name]

    def kinds(self, name: str, values: Sequence[Scalar]) -> NDArray[np.intp]:
        """A number for each value of one parameter: the same for those that would share a case."""
        if name in self._pinned:
            return np.arange(len(values))
        asked = [question for question in self._equalities if name in names_in(question[0])]
        answers = [
            [Case({**self._setting, name: value}).equals(*question) for question in asked]
            for value in values
        ]
        return np.array([answers.index(each) for each in answers])

    def admits(self, settings: Settings) -> NDArray[np.bool_]:
        """The rows that give the same answer to every question asked so far."""
        agrees = np.ones(len(settings), dtype=bool)
        for name in self._pinned:
            agrees &= settings.columns[name] == self._setting[name]
        for (value, number), answer in self._equalities.items():
            agrees &= (resolve(value, settings.columns) == np.float32(number)) == answer
        return agrees
