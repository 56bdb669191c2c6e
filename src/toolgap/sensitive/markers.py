"""A finding, and the two texts that can replace one: a placeholder and a marker."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

# An SSN has only a billion values, so a hash that anyone can compute would give it away. This secret is
# never stored: keys compare within the process that made them, unless `keyed_by` gives another secret.
_KEYED = hashlib.blake2s(key=os.urandom(32), digest_size=8)
_SECRET: ContextVar[Callable[[], bytes | None] | None] = ContextVar("secret", default=None)
_LETTERS = bytes.maketrans(b"0123456789", b"ghijklmnop")

WITHHELD = "valuewithheld"  # in place of a protected value in an audit's stored policy
UNKNOWN_KEY = "p" * 16  # of a stretch that may hold any values
MARKER = re.compile(r"\[MASKED:([a-z0-9_]{1,40}):([a-p]{16})\]")


class Finding(NamedTuple):
    kind: str
    start: int
    end: int
    key: str  # the same for every spelling of one value, and no help in guessing it


@contextmanager
def keyed_by(secret: Callable[[], bytes | None]) -> Iterator[None]:
    """Makes keys with a secret that several processes share. It is asked for only when a value is found."""
    token = _SECRET.set(secret)
    try:
        yield
    finally:
        _SECRET.reset(token)


def key_of(canonical: str) -> str:
    shared = _SECRET.get()
    secret = shared() if shared else None
    hashed = hashlib.blake2s(key=secret, digest_size=8) if secret else _KEYED.copy()
    hashed.update(canonical.encode("utf-8", "surrogatepass"))
    return hashed.hexdigest().encode().translate(_LETTERS).decode()


def placeholder(kind: str) -> str:
    """The replacement that a model reads. It does not count as sensitive."""
    return f"[REDACTED:{kind}]"


def marker(kind: str, key: str) -> str:
    """The replacement that is stored. It counts as sensitive under any policy."""
    return f"[MASKED:{kind}:{key}]"


def stands_for_a_value(text: str) -> bool:
    """Whether a protected value seems to have been masked or redacted in this text."""
    return "[MASKED:" in text or "[REDACTED:" in text


def has_marker(text: str) -> bool:
    return "[MASKED:" in text and MARKER.search(text) is not None
