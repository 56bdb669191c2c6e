"""Checks a decision log's hash chain."""

import json
from pathlib import Path

from msgspec import Struct

from toolgap.core.errors import ToolgapError
from toolgap.files.text import open_text
from toolgap.guard.log import FORMAT, HASH_FIELD, VERSION, link


class Chain(Struct):
    records: int = 0  # that are intact
    last_hash: str = ""
    ended: bool = False  # by a clean exit; otherwise nothing shows whether last lines were removed
    problem: str | None = None


def verify(path: Path) -> Chain:
    chain = Chain()
    with open_text(path) as lines:
        for number, line in enumerate(lines, 1):
            if line.strip() and (problem := _follow(chain, line, path)):
                chain.problem = f"{path}:{number}: {problem}"
                return chain
    if not chain.records:
        chain.problem = f"{path}: holds no records."
    return chain


def _follow(chain: Chain, line: str, path: Path) -> str | None:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return "not valid JSON." if line.endswith("\n") else "the last line is cut off."
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        return "not a record of a guard's log."
    if isinstance(version := record.get("version"), int) and version > VERSION and not chain.records:
        raise ToolgapError(f"{path}: a log of version {version}, newer than {VERSION}. Upgrade toolgap.")
    if record.get("seq") != chain.records:
        return f"record {chain.records} should stand here. Lines were removed, added or reordered."
    body, _, tail = line.strip().rpartition(HASH_FIELD)
    digest = link(chain.last_hash, body)
    if tail != f'{digest}"}}':
        return "the hash does not match. This line, or the one before it, was changed."
    chain.records, chain.last_hash, chain.ended = chain.records + 1, digest, record.get("event") == "end"
    return None
