"""Finds the first mistyped key or choice in plain data, given the type that it should have."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from msgspec import inspect

from toolgap.core.errors import suggest

Place = tuple[str | int, ...]
Mistake = tuple[Place, str]

_describe = cache(inspect.type_info)


def misnamed(value: object, shape: Any, place: Place) -> Mistake | None:
    return next(_mistakes(value, _describe(shape), place), None)


def _mistakes(value: object, shape: inspect.Type, place: Place) -> Iterator[Mistake]:
    match shape, value:
        case inspect.Metadata(), _:
            yield from _mistakes(value, shape.type, place)
        case inspect.UnionType(), _:
            for member in shape.types:
                yield from _mistakes(value, member, place)
        case inspect.StructType(), dict():
            fields = {field.encode_name: field.type for field in shape.fields}
            for key, item in value.items():
                if key in fields:
                    yield from _mistakes(item, fields[key], (*place, key))
                else:
                    yield (*place, key), f"Unknown key '{key}'. {suggest(str(key), fields)}"
        case inspect.DictType(), dict():
            for key, item in value.items():
                yield from _mistakes(key, shape.key_type, (*place, key))
                yield from _mistakes(item, shape.value_type, (*place, key))
        case inspect.CollectionType(), list():
            for index, item in enumerate(value):
                yield from _mistakes(item, shape.item_type, (*place, index))
        case inspect.LiteralType(), str() if value not in shape.values:
            yield place, f"Unknown value '{value}'. {suggest(value, map(str, shape.values))}"
