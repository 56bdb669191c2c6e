"""The mock language: choose a case by an argument, narrow a table to some rows, and word the answer."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from msgspec import Meta, Struct

from toolgap.suites.search import Row, search

Records = dict[str, list[Row]]

# A bare name only, so a template can reach no attribute and other braces (JSON, say) stay as they are.
PLACEHOLDER = re.compile(r"\{([A-Za-z_][\w-]*)\}")


class MockError(Exception):
    """The tool ran and failed. The model reads the message."""


class Mock(Struct, frozen=True, omit_defaults=True):
    by: str | None = None  # the argument that picks one of `cases`
    cases: "dict[str, Mock]" = {}
    otherwise: "Mock | None" = None
    table: str | None = None
    match: dict[str, str] = {}  # column: the argument that it must equal
    search: str | tuple[str, ...] = ()  # the arguments whose words rank the rows
    columns: tuple[str, ...] = ()
    limit: Annotated[int, Meta(ge=1)] = 3
    reply: str | None = None
    empty: str | None = None  # the answer when no row is found
    function: str | None = None

    @property
    def searched(self) -> tuple[str, ...]:
        return (self.search,) if isinstance(self.search, str) else self.search


def choose(mock: Mock, arguments: Mapping[str, Any]) -> Mock:
    """A case must be spelled exactly: a looser match could open a table that the policy did not see."""
    while mock.by is not None:
        case = mock.cases.get(as_text(arguments.get(mock.by, "")), mock.otherwise)
        if case is None:
            raise MockError(f"{mock.by} must be one of: {', '.join(mock.cases)}.")
        mock = case
    return mock


def answer(mock: Mock, arguments: Mapping[str, Any], records: Records) -> str:
    if mock.table is None:
        return _fill(mock.reply or "", arguments)
    wanted = {column: arguments[name] for column, name in mock.match.items() if name in arguments}
    rows = [row for row in records[mock.table] if _matches(row, wanted)]
    query = " ".join(as_text(arguments.get(name, "")) for name in mock.searched)
    if found := search(rows, query):
        return _listing(mock, arguments, found)
    if mock.empty is not None:
        return _fill(mock.empty, arguments)
    if not rows:
        raise MockError(f"no record has that {' and '.join(mock.match[column] for column in wanted)}.")
    return f"No close match. The first rows:\n{_listing(mock, arguments, rows)}"


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def _matches(row: Row, wanted: Mapping[str, Any]) -> bool:
    """Forgives case and outer spaces, which a policy's prohibitions see through too, and nothing more."""

    def plain(value: object) -> str:
        return as_text(value).strip().casefold()

    return all(column in row and plain(row[column]) == plain(value) for column, value in wanted.items())


def _listing(mock: Mock, arguments: Mapping[str, Any], rows: Sequence[Row]) -> str:
    lines = [_line(mock, arguments, row) for row in rows[: mock.limit]]
    if len(rows) > mock.limit and mock.reply is None:
        lines.append(f"({len(rows) - mock.limit} more not shown)")
    return "\n".join(lines)


def _line(mock: Mock, arguments: Mapping[str, Any], row: Row) -> str:
    if mock.reply is not None:
        return _fill(mock.reply, {**arguments, **row})
    return "; ".join(f"{column}: {as_text(row[column])}" for column in mock.columns or row if column in row)


def _fill(template: str, values: Mapping[str, Any]) -> str:
    return PLACEHOLDER.sub(lambda name: as_text(values.get(name[1], "")), template.strip())
