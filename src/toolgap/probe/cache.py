"""Each request's arrays in a file of their own, written whole, so that a killed run loses one at most."""

import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from toolgap.core.errors import ToolgapError
from toolgap.files.output import replacing

VERSION = 1

Array = NDArray[Any]


def cached(path: Path, compute: Callable[[], dict[str, Array]]) -> dict[str, Array]:
    """A file that is absent or damaged is computed again."""
    try:
        with path.open("rb") as stream, np.load(stream, allow_pickle=False) as stored:
            arrays = dict(stored)
        version = int(arrays.pop("version"))
    except (FileNotFoundError, EOFError, KeyError, TypeError, ValueError, zipfile.BadZipFile):
        version = 0
    if version > VERSION:
        raise ToolgapError(
            f"{path} has format version {version}, and this toolgap reads {VERSION}. "
            "Upgrade toolgap, or choose another --out."
        )
    if version < VERSION:
        arrays = compute()
        contents: dict[str, Any] = {"version": VERSION, **arrays}
        with replacing(path) as output:
            np.savez(output, **contents)
    return arrays
