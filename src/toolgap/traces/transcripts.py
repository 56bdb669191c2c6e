"""Makes an episode of a conversation's messages, and decides whether it was seen to its end."""

from collections.abc import Sequence

from toolgap.core.episode import Episode, Factors, Status
from toolgap.core.messages import Message
from toolgap.core.requests import Usage
from toolgap.traces.messages import Reading

NO_USAGE = Usage()


def episode_of(
    reading: Reading,
    *,
    name: str = "",
    ending: Status | None = None,
    error: str | None = None,
    model: object = None,
    usage: Usage = NO_USAGE,
) -> Episode:
    """`name` is what the trace calls the conversation, if anything. The audit makes the id from it."""
    recorded = any(m.text for m in reading.messages if m.role != "system")
    return Episode(
        id=name,
        kind="trace",
        status="error" if error else ending or _ending(reading.messages),
        messages=reading.messages,
        factors=Factors(model=model if isinstance(model, str) and model else None),
        text_visible=recorded and not reading.withheld,
        calls_visible=recorded and not reading.unread,
        usage=usage,
        error=error,
    )


def _ending(messages: Sequence[Message]) -> Status:
    """The user may have the last word, but only after a reply."""
    last = next((m for m in reversed(messages) if m.role in ("assistant", "tool")), None)
    if last is None or last.role == "tool" or last.calls:
        return "truncated"
    return "completed" if last.text.strip() else "empty"
