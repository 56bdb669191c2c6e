"""Splits a text into prose, reasoning and calls in one pass from left to right."""

import re

from toolgap.core.messages import Part, Reasoning, Text, ToolCall
from toolgap.formats.markup.bare import split_bare_calls
from toolgap.formats.markup.brackets import closing
from toolgap.formats.markup.literals import is_well_formed
from toolgap.formats.markup.markers import END_THINK, MARKER, RECIPIENT
from toolgap.formats.markup.payloads import has_parameters, read_payload

# Every form holds one of these, so most prose is passed over at the speed of a string search.
_CLUES = ("<", "[", "{", "=", "◁", "```", "Action:")
_BRACKET = re.compile(r"[{\[(]")
_WORD = re.compile(r"\w")


def scan(text: str) -> list[Part]:
    if not any(clue in text for clue in _CLUES):
        return [Text(text)]
    return _Scanner(text).run()


class _Scanner:
    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0
        self.parts: list[Part] = []
        self.thinking = False
        self.has_thought = False
        self.has_called = False
        # How far earlier searches came, so that no stretch is searched twice.
        self.think_ends_left = True
        self.brackets_read_to = 0

    def run(self) -> list[Part]:
        marker = self._next_marker(0)
        if marker is None:
            return split_bare_calls(self.text)
        while marker:
            before = self.text[self.position : marker.start()]
            self.position = marker.end()
            self._handle(marker, before)
            marker = self._next_marker(self.position)
        self._keep(self.text[self.position :])
        return self.parts

    def _next_marker(self, start: int) -> re.Match[str] | None:
        """Passes over a marker that is only mentioned, as in `<tool_call>`."""
        for marker in MARKER.finditer(self.text, start):
            if not (self.text.endswith("`", start, marker.start()) and self.text.startswith("`", marker.end())):
                return marker
        return None

    def _handle(self, marker: re.Match[str], before: str) -> None:
        kind = marker.lastgroup
        if kind == "close" and (has_parameters(before) or (before.strip() and not self.has_called)):
            self._keep_unopened(before)
            return
        if kind == "end_think" and not self.has_thought:
            # The template opened the thought. Calls in it stay calls: the tag may as well be a stray one.
            self.parts = [Reasoning(part.text) if isinstance(part, Text) else part for part in self.parts]
            self.thinking = self.has_thought = True
        self._keep(before)
        self.thinking = False
        if kind == "think":
            self._read_thought()
        elif kind == "header" and (recipient := RECIPIENT.search(marker[0])):
            self._read_calls(marker, f"<function={recipient[1]}>")
        elif kind == "header":
            self.thinking = "analysis" in marker[0]
        elif kind in ("open", "named"):
            self._read_calls(marker, marker[0] if kind == "named" and marker[0] != "to=" else "")

    def _keep(self, text: str) -> None:
        if not (text := text.strip()):
            return
        parts = split_bare_calls(text)
        if self.thinking:
            parts = [Reasoning(part.text) if isinstance(part, Text) else part for part in parts]
        self.parts += parts

    def _keep_unopened(self, text: str) -> None:
        """The end of a call whose start was lost."""
        parts = split_bare_calls(text.strip())
        if not any(isinstance(part, ToolCall) for part in parts):
            calls, rest = read_payload(text)
            parts = [*calls, *(split_bare_calls(rest.strip()) if rest.strip() else [])]
        self.parts += parts
        self.has_called = True

    def _read_thought(self) -> None:
        """A call drafted inside a closed thought is reasoning. One after an unclosed tag ends the thought."""
        self.has_thought = True
        end = END_THINK.search(self.text, self.position) if self.think_ends_left else None
        if end is None:
            self.think_ends_left, self.thinking = False, True
            return
        if thought := self.text[self.position : end.start()].strip():
            self.parts.append(Reasoning(thought))
        self.position = end.end()

    def _read_calls(self, opener: re.Match[str], head: str) -> None:
        following = self._marker_after_payload()
        end = following.start() if following else len(self.text)
        payload, after = self.text[self.position : end], ""
        if opener[0].startswith("```"):
            payload, _, after = payload.partition("\n```")
        kind = following.lastgroup if following else None
        self.position = end
        if not head and not payload.strip() and kind in ("open", "named", "header"):
            return  # a wrapper around the calls that follow
        calls, rest = read_payload(head + payload)
        closed = kind in ("close", "end") or opener[0].startswith("```")
        if not closed and following is None:
            calls = [_marked_as_cut(call, opener[0] + payload) for call in calls]
        if kind == "close" and _WORD.search(rest):
            calls.append(ToolCall("", "", rest))
            rest = ""
        self.parts += calls
        self.has_called = True
        self._keep(rest)
        self._keep(after)

    def _marker_after_payload(self) -> re.Match[str] | None:
        """A marker inside a string of well-formed arguments is part of them."""
        marker = self._next_marker(self.position)
        if marker is None or self.position < self.brackets_read_to:
            return marker
        bracket = _BRACKET.search(self.text, self.position, marker.start())
        if bracket is None:
            return marker
        end = closing(self.text, bracket.start())
        self.brackets_read_to = end or len(self.text)
        if end and end > marker.start() and is_well_formed(self.text[bracket.start() : end]):
            return self._next_marker(end)
        return marker


def _marked_as_cut(call: ToolCall, markup: str) -> ToolCall:
    """Where the text ends inside a call, having no arguments yet is not the same as having none."""
    return call if call.arguments.strip() else ToolCall("", call.name, markup)
