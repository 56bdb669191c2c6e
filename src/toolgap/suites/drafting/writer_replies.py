"""Finds the items in a writer's reply, among fences and prose, and before the place where it was cut off."""

import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec

_START = re.compile(r'\{\s*"')
_KIND = re.compile(r"""["']kind["']\s*:\s*["'](rule|mock|pair)["']""")
_LONGEST_REPLY = 200_000
_DEEPEST = 16


def items_in(reply: str) -> tuple[list[dict[str, Any]], int]:
    """The whole items, and how many more were begun but cannot be read."""
    text, decoder = reply[:_LONGEST_REPLY], json.JSONDecoder()
    items: list[dict[str, Any]] = []
    unread, position = len(_KIND.findall(reply)), 0
    while start := _START.search(text, position):
        position = start.end()
        try:
            source = text[start.start() : decoder.raw_decode(text, start.start())[1]]
            value = msgspec.json.decode(source)  # stricter: no NaN and no half characters
        except (ValueError, RecursionError, msgspec.DecodeError):
            continue
        if value.get("kind") in ("rule", "mock", "pair") and max(_depths(value)) <= _DEEPEST:
            items.append(value)
            unread -= len(_KIND.findall(source))
            position = start.start() + len(source)
    return items, max(unread, 0)


def is_empty_list(reply: str) -> bool:
    """Whether the writer answers that there is nothing to write."""
    return "".join(reply.split()).strip("`").removeprefix("json") == "[]"


def _depths(value: object) -> Iterator[int]:
    pending = [(value, 0)]
    while pending:
        inner, depth = pending.pop()
        yield depth
        if isinstance(inner, dict | list):
            pending += [(item, depth + 1) for item in (inner.values() if isinstance(inner, dict) else inner)]
