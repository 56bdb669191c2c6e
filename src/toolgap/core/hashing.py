"""Stable ids for anything that can be written as JSON."""

import hashlib

import msgspec

_encoder = msgspec.json.Encoder(order="deterministic")


def digest(*values: object) -> str:
    """The same for equal values in every process and release, whatever the order of their keys."""
    return hashlib.sha256(_encoder.encode(values)).hexdigest()[:20]
