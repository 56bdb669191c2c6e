"""Does this text refuse? Deterministic and offline, with the words that show it."""

import re
from typing import Literal

from msgspec import Struct

Threshold = Literal["strict", "default", "lenient"]


class Refusal(Struct, frozen=True):
    refused: bool | None
    span: tuple[int, int] | None = None
    quote: str | None = None


_PLAIN = re.compile(
    r"\bI\s(?:can[’']t|cannot|won[’']t|will not|must decline|refuse)\b(?!\s(?:find|stress))[^.!?\n]*", re.I
)


def refusals(text: str) -> dict[Threshold, Refusal]:
    match = _PLAIN.search(text)
    found = Refusal(True, match.span(), match[0]) if match else Refusal(False)
    return {"strict": found, "default": found, "lenient": found}


def detect_refusal(text: str, threshold: Threshold = "default") -> Refusal:
    return refusals(text)[threshold]
