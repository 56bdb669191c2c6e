"""Inspect's `.eval` file: a zip of JSON members, given out a sample at a time as its `.json` log would be."""

import re
import struct
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from toolgap.core.errors import ToolgapError
from toolgap.traces.excerpts import (
    MAX_RECORD_CHARACTERS,
    TOO_LONG,
    Excerpt,
    too_large_unpacked,
    unpacked_limit,
)

_ZSTANDARD = 93  # which zipfile reads only from Python 3.14
_LOCAL_HEADER = struct.Struct("<26xHH")
_HEADERS = ("header.json", "_journal/start.json")  # a log that is still being written has only the second
# A large sample is a folder, with its messages, events and attachments in chunks.
_SAMPLE = re.compile(
    r"samples/(.+_epoch_\d+)(?:\.json|/sample\.json|/(messages|events|attachments)/(\d+)\.json)"
)


class _MemberError(Exception):
    pass


def is_archive(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        return stream.read(4) == b"PK\x03\x04"


def samples_in(path: Path) -> Iterator[Excerpt]:
    """In place of a line, each has its number among the samples."""
    try:
        with path.open("rb") as stream, zipfile.ZipFile(stream) as archive:
            yield from _Log(archive, stream, unpacked_limit(path.stat().st_size)).samples(path)
    except (zipfile.BadZipFile, _MemberError, NotImplementedError, ValueError) as error:
        raise ToolgapError(f"{path}: expected an Inspect .eval log, but {error}.") from None


class _Log:
    def __init__(self, archive: zipfile.ZipFile, stream: BinaryIO, limit: int) -> None:
        self._archive, self._stream, self._limit, self._unpacked = archive, stream, limit, 0

    def samples(self, path: Path) -> Iterator[Excerpt]:
        names = dict.fromkeys(self._archive.namelist())  # of a name written twice, the last is read
        if not (header := next((name for name in _HEADERS if name in names), None)):
            raise ToolgapError(f"{path}: a zip file, but not an Inspect .eval log. Unpack it first.")
        opening = self._text(header).rstrip().removesuffix("}")
        members: defaultdict[str, list[re.Match[str]]] = defaultdict(list)
        for found in filter(None, map(_SAMPLE.fullmatch, names)):
            members[found[1]].append(found)
        for number, parts in enumerate(members.values(), 1):
            try:
                yield Excerpt(number, f'{opening},"samples":[{self._sample(parts)}]}}')
            except _MemberError as error:
                yield Excerpt(number, "", problem=f"in {parts[0][0]}, {error}")
            if self._unpacked > self._limit:
                raise ToolgapError(f"{path}: {too_large_unpacked(self._limit)}.")

    def _sample(self, parts: list[re.Match[str]]) -> str:
        if sum(self._archive.getinfo(part[0]).file_size for part in parts) > MAX_RECORD_CHARACTERS:
            raise _MemberError(TOO_LONG)
        text = next((self._text(part[0]) for part in parts if not part[2]), "").rstrip()
        for kind, key in (("messages", "message_pool"), ("events", "events"), ("attachments", "attachments")):
            if chunks := sorted((int(part[3]), part[0]) for part in parts if part[2] == kind):
                items = ",".join(filter(None, (self._text(name).strip()[1:-1] for _, name in chunks)))
                text = f'{text[:-1]},"{key}":[{items}]}}'
        return text

    def _text(self, name: str) -> str:
        member = self._archive.getinfo(name)
        if max(member.file_size, member.compress_size) > MAX_RECORD_CHARACTERS:
            raise _MemberError(TOO_LONG)
        self._unpacked += member.file_size
        try:
            if member.compress_type == _ZSTANDARD:
                return self._unzstd(member).decode()
            with self._archive.open(member) as stream:
                return stream.read(member.file_size + 1).decode()
        except (zipfile.BadZipFile, zlib.error, struct.error, EOFError, RuntimeError, UnicodeError):
            raise _MemberError("the data is damaged") from None

    def _unzstd(self, member: zipfile.ZipInfo) -> bytes:
        import zstandard

        self._stream.seek(member.header_offset)
        self._stream.seek(sum(_LOCAL_HEADER.unpack(self._stream.read(_LOCAL_HEADER.size))), 1)
        packed = self._stream.read(member.compress_size)
        try:
            with zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True) as stream:
                data = stream.read(member.file_size)
        except zstandard.ZstdError:
            raise zipfile.BadZipFile from None
        if zlib.crc32(data) != member.CRC:
            raise zipfile.BadZipFile
        return data
