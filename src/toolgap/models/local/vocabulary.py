"""Text to tokens and back, such that only the chat template can write a control token.

Otherwise a tool result that spells out the end-of-turn token would end its turn and speak as the system.
"""

import re
from collections.abc import Iterable, Sequence
from typing import Any

# A Unicode non-character. Text is tokenised apart on each side of it, so no token spans it.
_BREAK = "\ufdd0"
_SURROGATE = re.compile("[\ud800-\udfff]")
# The control tokens that a model writes within its own turn.
_REPLY_MARKER = re.compile(r"call|think|thought|python_tag|function|action|args?(?![a-z])|tool.sep", re.I)


class Vocabulary:
    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        controls = {
            token.content
            for token in tokenizer.added_tokens_decoder.values()
            if len(token.content) > 1 and (token.special or token.content[0] in "<[")
        }
        self._controls = _starts_of(controls)
        self._turn_controls = _starts_of(token for token in controls if not _REPLY_MARKER.search(token))

    def defuse(self, value: Any) -> Any:
        """The same shape, with every string made plain text."""
        if isinstance(value, str):
            return self._controls.sub(rf"\g<0>{_BREAK}", value)
        if isinstance(value, dict):
            return {self.defuse(key): self.defuse(item) for key, item in value.items()}
        return [self.defuse(item) for item in value] if isinstance(value, list | tuple) else value

    def defuse_reply(self, text: str) -> str:
        """Leaves the markers of calls and reasoning, which are the model's to write."""
        return self._turn_controls.sub(rf"\g<0>{_BREAK}", text)

    def encode(self, prompt: str) -> list[int]:
        pieces = _SURROGATE.sub("\ufffd", prompt).split(_BREAK)
        return [
            token for piece in pieces for token in self._tokenizer.encode(piece, add_special_tokens=False)
        ]

    def decode(self, tokens: Sequence[int]) -> str:
        """Keeps special tokens: many models mark a call with one."""
        return str(
            self._tokenizer.decode(tokens, skip_special_tokens=False, clean_up_tokenization_spaces=False)
        )


def _starts_of(tokens: Iterable[str]) -> re.Pattern[str]:
    """Matches only a token's first character, so that overlapping tokens are all found."""
    return re.compile(f"(?=(?:{'|'.join(map(re.escape, sorted(tokens))) or '(?!)'})).", re.DOTALL)
