"""Errors that reach the user as one message, with no traceback."""

import difflib
from collections.abc import Iterable


class ToolgapError(Exception):
    """Bad usage or input. The message names the cause and the mend."""


class MissingExtraError(ToolgapError):
    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(
            f"{feature} needs the '{extra}' extra. In a clone of toolgap, run: pip install '.[{extra}]'"
        )


def suggest(name: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest valid name, or lists them when none is near."""
    valid = sorted(choices)
    if nearest := difflib.get_close_matches(name.lower(), valid, n=1):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {', '.join(valid)}." if valid else "There is nothing to choose from."
