"""What kind of value a field holds, from a tally of its values."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

Kind = Literal["prose", "keyword", "integer", "number", "date", "bool", "mixed"]

_SAMPLE_SIZE = 256
_DATE = re.compile(r"\d{4}-\d\d-\d\d(T\d\d:\d\d(:\d\d(\.\d{1,9})?)?(Z|[+-]\d\d:?\d\d)?)?", re.ASCII)
_ADDRESS = re.compile(r"\w+://|www\.|[/.~]\S*/|\S+@\S+\.\w+$")
_WRITTEN_DATE = re.compile(r"(\w+,? )?(\d\d? \w+,?|\w+\.? \d\d?,?) \d{4}\b.{0,20}")
_FIGURED_DATE = re.compile(r"\d{4}[-/.]\d\d?[-/.]\d|\d\d?[-/.](\d\d?|[A-Za-z]{3})[-/.]\d\d")
_NUMBER = re.compile(r"[-+$€£]?\d[\d.,]*")
_WORD = re.compile(r"(?<![\w./])[^\W\d_]{2,}(?![\w/])")
# Scripts that have no spaces, or whose vowel signs do not count as letters.
_DENSE_SCRIPT = re.compile("[\u0900-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]{2}")


@dataclass(frozen=True)
class FieldProfile:
    kind: Kind
    """`date` is ISO 8601 throughout; `mixed` is an object in some documents and not in others."""
    documents: int
    """How many documents give it a value."""
    words: float = 0.0
    """The mean number of words in a value, over a sample. Codes and addresses have none."""
    variety: float = 0.0
    """The share of sampled values that differ."""
    example: str = ""
    """Of a field that is text: a value that makes it so."""
    resembles: Literal["number", "date"] | None = None
    """What most of a text field's values look like to a reader."""


class Tally:
    """Types are checked on every value, since an engine refuses a stray one. Text is sampled."""

    __slots__ = ("all_dates", "documents", "last", "sample", "stride", "texts", "types")

    def __init__(self) -> None:
        self.documents = 0
        self.last = -1
        self.types: set[type] = set()
        self.texts = 0
        self.all_dates = True
        self.sample: list[str] = []
        self.stride = 1

    def add(self, value: Any, ordinal: int) -> None:
        if ordinal != self.last:
            self.last = ordinal
            self.documents += 1
        if type(value) is not str:
            self.types.add(type(value))
            return
        if self.all_dates:
            self.all_dates = _is_date(value)
        if not self.texts % self.stride:
            self.sample.append(value[:400])
            if len(self.sample) > _SAMPLE_SIZE:
                # Halving keeps the sample spread evenly over however many values follow.
                self.sample, self.stride = self.sample[::2], self.stride * 2
        self.texts += 1

    def summary(self) -> FieldProfile:
        if dict in self.types:
            return FieldProfile("mixed", self.documents)
        if not self.texts:
            return FieldProfile(self._kind_without_text(), self.documents)
        if self.all_dates and not self.types:
            return FieldProfile("date", self.documents)
        words = sum(map(_count_words, self.sample)) / len(self.sample)
        variety = len(set(self.sample)) / len(self.sample)
        kind: Kind = "prose" if words >= 2 else "keyword"
        odd = (text for text in self.sample if not (_is_date(text) or _NUMBER.fullmatch(text)))
        example = next(odd, self.sample[0])
        return FieldProfile(kind, self.documents, words, variety, example, self._resemblance())

    def _resemblance(self) -> Literal["number", "date"] | None:
        dates = sum(
            bool(_FIGURED_DATE.match(text) or _WRITTEN_DATE.fullmatch(text)) for text in self.sample
        )
        if 2 * dates > len(self.sample):
            return "date"
        numbers = sum(bool(_NUMBER.fullmatch(text)) for text in self.sample)
        return "number" if 2 * numbers > len(self.sample) or {int, float} & self.types else None

    def only_objects(self) -> bool:
        return self.types == {dict} and not self.texts

    def _kind_without_text(self) -> Kind:
        if bool in self.types:
            return "bool" if self.types == {bool} else "keyword"
        return "number" if float in self.types else "integer"


def _is_date(text: str) -> bool:
    try:
        return bool(_DATE.fullmatch(text) and datetime.fromisoformat(text))
    except ValueError:
        return False


def _count_words(text: str) -> int:
    text = " ".join(text.split())
    if _WRITTEN_DATE.fullmatch(text) or (" " not in text and _ADDRESS.match(text)):
        return 0
    if dense := len(_DENSE_SCRIPT.findall(text)):
        return dense
    words = len(_WORD.findall(text))
    # A slug or a UUID is one token, whatever its hyphens divide.
    return words if " " in text else int(words > 0 and not any(map(str.isdigit, text)))
