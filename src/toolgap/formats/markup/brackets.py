"""Finds where a JSON or Python value ends without parsing it, so that broken ones keep their raw text."""

import re

_STRING = r""""(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'"""

# An apostrophe inside a word opens no string.
_TOKEN = re.compile(
    rf"""\b\w++'\w*+|{_STRING}|(?P<open>[{{\[(])|(?P<close>[}}\])])|(?P<cut>["'])""", re.DOTALL
)
_KEY = re.compile(rf"[\s,]*+({_STRING}|\w++)\s*+[:=]\s*+", re.DOTALL)
_SCALAR = re.compile(rf"{_STRING}|[^,}}]*+", re.DOTALL)


def is_string(source: str) -> bool:
    return re.fullmatch(_STRING, source, re.DOTALL) is not None


def closing(text: str, start: int) -> int | None:
    """The offset after the bracket that closes the first one from `start` on. None if it is never closed."""
    depth = 0
    for token in _TOKEN.finditer(text, start):
        if token.lastgroup == "cut":
            return None
        depth += (token.lastgroup == "open") - (token.lastgroup == "close")
        if depth <= 0 and token.lastgroup == "close":
            return token.end()
    return None


def members(text: str) -> tuple[list[tuple[str, str]], str]:
    """The keys and raw values of the object that `text` holds, and whatever could not be read as one."""
    found: list[tuple[str, str]] = []
    position = 1
    while key := _KEY.match(text, position):
        start = key.end()
        if text.startswith(("{", "[", "("), start):
            position = closing(text, start) or len(text)
        else:
            scalar = _SCALAR.match(text, start)
            assert scalar is not None
            cut = scalar[0].startswith(('"', "'")) and not is_string(scalar[0])
            position = len(text) if cut else scalar.end()
        found.append((key[1], text[start:position].strip()))
    return found, text[position:].strip(" \t\r\n,}")
