"""Content blocks, which all three formats use and which servers mix."""

from collections.abc import Iterator
from typing import Literal

from toolgap.core.messages import ToolCall
from toolgap.formats.bodies import as_fields, as_list, as_text
from toolgap.formats.decoding import read_block
from toolgap.guard.gateway.history import Entry, Returned, Said, text_of

_TEXT_KEYS = frozenset({"type", "text", "annotations", "citations", "logprobs", "cache_control"})
_TEXT_TYPES = ("text", "output_text", "input_text")


def calls_in(block: object) -> list[ToolCall]:
    """Anything that a client could take for a call, of a known type or not."""
    if not isinstance(block, dict) or (block.get("type") in _TEXT_TYPES and block.keys() <= _TEXT_KEYS):
        return []
    return [part for part in read_block(block) if isinstance(part, ToolCall)]


def entries_in(role: Literal["user", "assistant"], content: object) -> Iterator[Entry]:
    if isinstance(content, str):
        yield Said(role, content)
        return
    for block in as_list(content):
        if as_fields(block).get("type") == "tool_result":
            yield Returned(as_text(block.get("tool_use_id")), block, "content", bool(block.get("is_error")))
        elif role == "assistant" and (calls := calls_in(block)):
            yield from calls
        else:
            yield Said(role, text_of(block))
