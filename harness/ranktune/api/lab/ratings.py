"""Ratings made in the lab: each is on the disk before it is acknowledged."""

from pathlib import Path

from filelock import FileLock

from ranktune.collection.cells import number
from ranktune.collection.sheets import sheet_text
from ranktune.collection.tables import read_table
from ranktune.collection.types import Query
from ranktune.errors import InputError
from ranktune.storage import lock_path, write_file

_HEADER = ("query_id", "query", "doc_id", "rating")


class Ratings:
    """The file is the only record, so that other labs and editors can share it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.texts: dict[str, str] = {}
        self.grades: dict[str, dict[str, float]] = {}
        self._read_at: tuple[int, ...] | None = None
        self.refresh()

    def refresh(self) -> None:
        """Read the file again if anything has changed it."""
        status = self.path.stat() if self.path.exists() else None
        stamp = (status.st_ino, status.st_mtime_ns, status.st_size) if status else ()
        if stamp != self._read_at:
            self._read()
            self._read_at = stamp

    def rate(self, query: Query, doc: str, grade: float | None) -> None:
        """None takes a rating back."""
        with FileLock(lock_path(self.path)):
            self._read()
            self._read_at = None
            grades = self.grades.setdefault(query.id, {})
            self.texts.setdefault(query.id, query.text)
            if grade is None:
                grades.pop(doc, None)
            else:
                grades[doc] = grade
            rows = [
                (id, self.texts[id], rated, int(value) if value == int(value) else value)
                for id, docs in self.grades.items()
                for rated, value in docs.items()
            ]
            write_file(self.path, sheet_text(_HEADER, rows))
        self.refresh()

    def _read(self) -> None:
        texts: dict[str, str] = {}
        grades: dict[str, dict[str, float]] = {}
        if self.path.suffix.lower() != ".csv":
            raise InputError(f"--ratings {self.path}: the lab writes CSV. Name a .csv file.")
        if self.path.exists() and self.path.stat().st_size:
            table = read_table(self.path, {name: (name,) for name in _HEADER}, _HEADER)
            if table is None or table.others:
                raise InputError(
                    f"--ratings {self.path} has other columns than {', '.join(_HEADER)}, and the "
                    "lab would overwrite it. Give it as --qrels, and name a new file for --ratings."
                )
            for place, cells, _ in table.rows:
                query, doc = cells["query_id"] or cells["query"], cells["doc_id"]
                grade = number(cells["rating"], place, "rating")
                if grades.setdefault(query, {}).setdefault(doc, grade) != grade:
                    raise InputError(f"{place} rates {doc} again, and differently. Keep one line.")
                texts[query] = cells["query"]
        self.texts, self.grades = texts, grades
