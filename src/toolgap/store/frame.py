"""The export's columns as polars types, which stay the same when a column is all unknown."""

from typing import TYPE_CHECKING

from msgspec import inspect

from toolgap.core.row import COLUMNS, Row

if TYPE_CHECKING:
    import polars


def polars_schema() -> "polars.Schema":
    import polars

    by_kind: dict[type, polars.DataType] = {
        inspect.BoolType: polars.Boolean(),
        inspect.IntType: polars.Int64(),
        inspect.FloatType: polars.Float64(),
        inspect.VarTupleType: polars.List(polars.String),
    }
    row = inspect.type_info(Row)
    assert isinstance(row, inspect.StructType)
    shapes = {
        f.name: f.type.types[0] if isinstance(f.type, inspect.UnionType) else f.type for f in row.fields
    }
    return polars.Schema({name: by_kind.get(type(shapes[name]), polars.String()) for name in COLUMNS})
