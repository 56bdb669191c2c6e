"""Opens a text file whatever its encoding, line ends or compression."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TextIO

from toolgap.core.errors import ToolgapError

MAX_DOCUMENT_CHARACTERS = 32 * 2**20

_GZIP = b"\x1f\x8b"
# UTF-32's marks start like UTF-16's, so they come first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def encoding_of(head: bytes) -> str:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    if len(head) >= 2 and (head[0] == 0) != (head[1] == 0):
        return "utf-16-be" if head[0] == 0 else "utf-16-le"
    return "utf-8-sig"


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Line ends become newlines, and trouble while reading becomes an error that names the file."""
    try:
        with ExitStack() as stack:
            binary: io.BufferedReader | gzip.GzipFile = stack.enter_context(path.open("rb"))
            if binary.peek(2).startswith(_GZIP):
                binary = stack.enter_context(gzip.GzipFile(fileobj=binary))
            yield stack.enter_context(io.TextIOWrapper(binary, encoding_of(binary.peek(4)[:4])))
    except UnicodeError as error:
        raise ToolgapError(f"{path}: not UTF-8 or UTF-16 text. Save it as UTF-8.") from error
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise ToolgapError(f"{path}: the gzip data is damaged or cut off ({error}).") from error
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise ToolgapError(f"{path}: cannot be read: {error.strerror}.") from error


def read_text(path: Path, limit: int = MAX_DOCUMENT_CHARACTERS) -> str:
    with open_text(path) as stream:
        text = stream.read(limit + 1)
    if len(text) > limit:
        raise ToolgapError(f"{path}: longer than the limit of {limit:,} characters.")
    return text
