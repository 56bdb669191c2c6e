"""Joins turns into conversations, taking from each history only what is new."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from toolgap.core.episode import Episode
from toolgap.core.messages import Message, ToolCall, ToolResult
from toolgap.core.requests import Usage
from toolgap.traces.messages import Reading
from toolgap.traces.threads import Link, threads_of
from toolgap.traces.tool_runs import is_copy, with_runs
from toolgap.traces.transcripts import episode_of
from toolgap.traces.turns import ToolRun, Turn, gist, has_distinct_id, meaning


def conversations_of(turns: Sequence[Turn]) -> Iterator[Episode]:
    threads = [_Thread(links) for links in threads_of(turns)]
    stitched = with_runs([thread.messages for thread in threads], [thread.runs for thread in threads])
    for thread, (messages, guessed) in zip(threads, stitched, strict=True):
        yield _episode(thread.turns, messages, guessed or thread.has_holes)


class _Thread:
    def __init__(self, links: Sequence[Link]) -> None:
        self.turns = [link.turn for link in links]
        self.messages = [message for message in self.turns[0].input.messages if message.role == "system"]
        self.runs: list[tuple[int, ToolRun]] = []  # each with the number of messages before it
        self.has_holes = any(map(_is_unaccounted_for, links))
        self._marks: set[str] = set()
        self._meanings: set[str] = set()
        self._calls: dict[str, ToolCall] = {}  # by id, where that is distinct
        self._places: dict[str, int] = {}  # a gist's latest message
        for link in links:
            self._add_history(link)
            asked, began = len(self.messages), link.turn.time or 0
            self._add_reply(link)
            self.runs += [
                (asked if 0 < run.time < began else len(self.messages), run) for run in link.turn.runs
            ]

    def _add_history(self, link: Link) -> None:
        history, ids, lost = link.turn.history, dict[str, str](), set[str]()
        for index, (message, mark) in enumerate(zip(history, link.turn.marks[1:], strict=True)):
            repeated = index < link.known or (mark.exact in self._marks and self._asked_again(link))
            if repeated and message.calls and (place := self._places.get(mark.last)) is not None:
                copies, kept = (sorted(m.calls, key=meaning) for m in (message, self.messages[place]))
                ids.update((copy.id, call.id) for copy, call in zip(copies, kept, strict=False))
            # Even a wrong link loses no call.
            missing = [call for call in message.calls if not self._has(call)]
            if not repeated or any(result.call_id in lost for result in message.results):
                self._add(_with_ids(message, ids))
            elif missing:
                lost.update(call.id for call in missing)
                self._add(Message("assistant", tuple(missing)))
            self._marks.add(mark.exact)

    def _has(self, call: ToolCall) -> bool:
        made = self._calls.get(call.id)
        return meaning(call) in self._meanings or (made is not None and is_copy(call, made))

    @staticmethod
    def _asked_again(link: Link) -> bool:
        """Otherwise it is a new message with the same words, sent without its history."""
        parent = link.parent
        same_trace = parent is not None and link.turn.trace != "" and parent.turn.trace == link.turn.trace
        return same_trace or link.known > 0 or len(link.turn.history) > 1

    def _add_reply(self, link: Link) -> None:
        replies = link.turn.replies
        if not replies or _was_given_again(link):
            return
        calling = (index for index, reply in enumerate(replies) if any(message.calls for message in reply))
        chosen = replies[next(calling, 0) if link.chosen is None else link.chosen]
        # The calls of the choices that were not taken are attempts too.
        others = {meaning(call): call for reply in replies for message in reply for call in message.calls}
        for message in chosen:
            for call in message.calls:
                others.pop(meaning(call), None)
        for message in [Message("assistant", tuple(others.values()))] * bool(others) + chosen:
            self._add(message)

    def _add(self, message: Message) -> None:
        if message.calls:
            self._places[gist(message)] = len(self.messages)
            self._meanings.update(map(meaning, message.calls))
            self._calls.update((call.id, call) for call in message.calls if has_distinct_id(call.id))
        self.messages.append(message)


def _is_unaccounted_for(link: Link) -> bool:
    """It goes on from a response that was not logged, or its own reply is nowhere to be seen."""
    turn = link.turn
    if turn.previous and (link.parent is None or link.parent.turn.output.id != turn.previous):
        return link.known == 0
    if turn.replies or turn.output.error or not link.children:
        return False
    return not any(child.known or (turn.history and not child.turn.history) for child in link.children)


def _was_given_again(link: Link) -> bool:
    """The request was sent again and got the same reply, and nothing came of this first one."""

    def exchange(turn: Turn) -> object:
        return turn.marks[-1].exact, [[gist(message) for message in reply] for reply in turn.replies]

    if link.turn.runs or not link.turn.history or any(child.known for child in link.children):
        return False
    siblings = [] if link.parent is None or link.children else link.parent.children
    later = [other for other in siblings if other.children or other.order > link.order]
    later += [child for child in link.children if child.turn.trace and child.turn.trace == link.turn.trace]
    return any(exchange(other.turn) == exchange(link.turn) for other in later)


def _with_ids(message: Message, ids: dict[str, str]) -> Message:
    """A history may give a call another id than the reply did."""
    if message.role != "tool":
        for call in message.calls:
            ids.pop(call.id, None)
        return message
    results = (part for part in message.parts if isinstance(part, ToolResult))
    return Message("tool", tuple(replace(r, call_id=ids.get(r.call_id, r.call_id)) for r in results))


def _episode(turns: Sequence[Turn], messages: Sequence[Message], guessed: bool) -> Episode:
    last, choices = turns[-1], [choice for turn in turns for choice in turn.output.choices]
    unread = guessed or any(turn.input.unread for turn in turns) or any(choice.unread for choice in choices)
    models = (turn.output.model for turn in reversed(turns))
    return episode_of(
        Reading(tuple(messages), unread, any(choice.withheld for choice in choices)),
        name=turns[0].trace or turns[0].output.id,
        ending=last.output.ending
        or (None if last.replies else "empty" if last.output.choices else "truncated"),
        error=last.output.error,
        model=next(filter(None, models), None),
        usage=_total([turn.output.usage for turn in turns if turn.replies]),
    )


def _total(usages: Sequence[Usage]) -> Usage:
    def summed(name: str) -> float | None:
        values = [getattr(usage, name) for usage in usages]
        return sum(values) if values and None not in values else None

    return replace(Usage(), **{name: summed(name) for name in ("input_tokens", "output_tokens", "cost_usd")})
