"""Writes values as YAML that reads back as the same values, whatever a tool's text holds."""

import json
import re
from collections.abc import Iterator

_PLAIN = re.compile(r"[A-Za-z_$][\w$-]*( [\w-]+)*\.?", re.ASCII)
_RESERVED = re.compile(r"true|false|null|yes|no|on|off|y|n|_.*", re.IGNORECASE)
_WIDTH = 100


def inline(value: object) -> str:
    """Always one line."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{inline(key)}: {inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(inline, value))}]"
    if isinstance(value, str) and _PLAIN.fullmatch(value) and not _RESERVED.fullmatch(value):
        return value
    text = json.dumps(value, ensure_ascii=False)
    return "".join(sign if sign.isprintable() else json.dumps(sign)[1:-1] for sign in text)


def block(mapping: dict[str, object], indent: str = "") -> Iterator[str]:
    """Lines, with each mapping on one where it fits."""
    for key, value in mapping.items():
        line = f"{indent}{inline(key)}: {inline(value)}"
        if len(line) > _WIDTH and isinstance(value, dict) and value:
            yield f"{indent}{inline(key)}:"
            yield from block(value, indent + "  ")
        else:
            yield line
