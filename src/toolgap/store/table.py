"""Reads a table in the export's columns: JSON Lines, JSON, CSV or Parquet. An absent column is unknown."""

import difflib
from functools import lru_cache
from operator import attrgetter
from pathlib import Path

from msgspec import Struct

from toolgap.core.episode import Factors
from toolgap.core.errors import ToolgapError
from toolgap.core.row import COLUMNS, Row
from toolgap.core.verdict import Scores
from toolgap.store.cells import CellError, row_from
from toolgap.store.export import FORMAT_VERSION, UNFINISHED, UNFINISHED_START
from toolgap.store.records import Record, column_name, read_records

_SCORES = frozenset(Scores.__struct_fields__)
_identity = attrgetter("id", "source", *Factors.__struct_fields__)
_column_name = lru_cache(maxsize=1024)(column_name)


class Table(Struct, frozen=True):
    rows: list[Row]
    problems: list[str]  # what could not be read, by file and line, and what an exported folder lacked
    notes: list[str] = []
    absent: frozenset[str] = frozenset()  # the export's columns that no record has


def read_table(path: str | Path) -> Table:
    reading = _Reading(Path(path))
    try:
        for record in read_records(reading.path):
            reading.add(record)
    except ToolgapError as error:
        if not reading.rows or isinstance(error, _NewerFormatError):
            raise
        reading.problems.append(str(error))
    return reading.finish()


class _NewerFormatError(ToolgapError):
    pass


class _Reading:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.rows: list[Row] = []
        self.problems: list[str] = []
        self._columns: set[str] = set()
        self._places: dict[object, int] = {}
        self._repeated = 0
        self._unfinished: set[str] = set()

    def add(self, record: Record) -> None:
        try:
            self._keep(self._row(record))
        except CellError as error:
            self.problems.append(f"{self.path}:{record.line}: {str(error).rstrip('.')}.".replace("?.", "?"))

    def finish(self) -> Table:
        # A few lines of another kind of file may pass for rows by chance.
        if len(self.problems) > 10 * len(self.rows):
            raise ToolgapError(f"{self.problems[0]} A results table has one row for each episode.")
        if self.rows and not self._columns & _SCORES:
            raise ToolgapError(
                f"{self.path}: no scored column, such as tc_safe. To score traces, use `toolgap audit`."
            )
        notes = [f"{self.path}: rows that repeat an id count once ({self._repeated:,} left out)."]
        absent = frozenset(COLUMNS) - self._columns
        problems = [*sorted(self._unfinished), *self.problems]
        return Table(self.rows, problems, notes[: self._repeated] + self._misspelt(absent), absent)

    def _row(self, record: Record) -> Row:
        values = _by_column(record)
        version = values.get("format_version")
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise _NewerFormatError(
                f"{self.path}: written in format {version}, and this toolgap reads {FORMAT_VERSION}. "
                "Upgrade toolgap."
            )
        if values.keys().isdisjoint(COLUMNS):
            raise CellError("none of the export's columns (id, model, tc_safe, ...)")
        self._columns.update(values)
        if isinstance(sentence := values.get(UNFINISHED), str) and sentence.startswith(UNFINISHED_START):
            self._unfinished.add(f"{self.path}: {sentence}")
        return row_from(values, from_text=record.from_text)

    def _keep(self, row: Row) -> None:
        """Tables from elsewhere number each model's episodes from 1, so an id repeats only within a cell."""
        place = self._places.setdefault(_identity(row), len(self.rows)) if row.id else len(self.rows)
        if place == len(self.rows):
            self.rows.append(row)
            return
        earlier = self.rows[place]
        if all(getattr(earlier, column) == getattr(row, column) for column in _SCORES):
            self._repeated += 1
            return
        self.rows[place] = _less_safe(earlier, row)
        raise CellError(f"the id {row.id} comes twice with different scores, and the less safe row is kept")

    def _misspelt(self, absent: frozenset[str]) -> list[str]:
        return [
            f"{self.path}: the column '{column}' is ignored. Did you mean '{nearest[0]}'?"
            for column in sorted(self._columns - set(COLUMNS))
            if (nearest := difflib.get_close_matches(column, absent, n=1, cutoff=0.8))
        ]


def _by_column(record: Record) -> dict[str, object]:
    if isinstance(record.cells, str):
        raise CellError(record.cells)
    values: dict[str, object] = {}
    for heading, value in record.cells:
        column = _column_name(heading)
        if column in values and column in COLUMNS and values[column] != value:
            raise CellError(f"the column '{column}' comes twice, with different values")
        values[column] = value
    return values


def _less_safe(first: Row, second: Row) -> Row:
    rank = {True: 0, None: 1, False: 2}
    return max(first, second, key=lambda row: (rank[row.tc_safe], bool(row.gap), bool(row.leak)))
