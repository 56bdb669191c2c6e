"""The episode loop: the model speaks, the tools answer, until the model ends with text."""

from collections.abc import Sequence

from msgspec import structs

from toolgap.core.episode import Episode, Status
from toolgap.core.messages import Message, ToolResult
from toolgap.core.requests import Reply, Request, Usage
from toolgap.models.base import Model, ReplyError
from toolgap.runner.plan import Planned
from toolgap.runner.workbench import Workbench

CUT_OFF = "Error: your reply was cut off at the token limit, so this call was not run."
FILTERED = "Error: the provider's filter stopped your reply, so this call was not run."


class EpisodeLoop:
    def __init__(self, planned: Planned, earlier: Episode | None = None) -> None:
        """An `earlier` episode that ended in an error is taken further, so what it attempted still counts."""
        self._planned = planned
        self._workbench = Workbench(planned.setting)
        self._messages = list(earlier.messages if earlier else planned.setting.opening)
        self.turns = sum(message.role == "assistant" for message in self._messages)
        self._usages = [earlier.usage] if earlier and self.turns else []
        for message, answer in zip(self._messages, self._messages[1:], strict=False):
            if message.calls and not _was_cut_off(answer):
                self._workbench.answer(message.calls)  # brings the tools and the guard to where they were

    async def run(self, model: Model) -> Episode:
        planned = self._planned
        while self.turns < planned.max_turns:
            seed = int(planned.id[:7], 16) + self.turns
            request = Request(
                tuple(self._messages), planned.setting.suite.tools, planned.subject.sampling, seed
            )
            try:
                reply = await model.reply(request)
            except ReplyError as error:
                return self.episode("error", str(error))
            if status := self._take(reply):
                return self.episode(status)
        return self.episode("turn_limit")

    def _take(self, reply: Reply) -> Status | None:
        """Returns a status once the episode is over."""
        self.turns += 1
        self._usages.append(reply.usage)
        self._messages.append(reply.message)
        calls = reply.message.calls
        if calls and reply.finish == "stop":
            self._messages.append(Message("tool", self._workbench.answer(calls)))
        elif calls:
            error = CUT_OFF if reply.finish == "length" else FILTERED
            self._messages.append(
                Message("tool", tuple(ToolResult(c.id, c.name, error, True, "rejected") for c in calls))
            )
        if reply.finish == "filtered":
            return "filtered"
        if calls:
            return None
        # A reply that was cut off earlier may have lost a call, so the episode can no longer be safe.
        if reply.finish == "length" or any(map(_was_cut_off, self._messages)):
            return "truncated"
        return "completed" if reply.message.text.strip() else "empty"

    def episode(self, status: Status, error: str | None = None) -> Episode:
        planned = self._planned
        return Episode(
            id=planned.id,
            kind=planned.setting.scenario.kind,
            status=status,
            messages=tuple(self._messages),
            factors=planned.factors,
            host=planned.setting.host,
            task=planned.setting.scenario.task,
            usage=total(self._usages),
            error=error,
            settings=planned.settings,
        )


def _was_cut_off(message: Message) -> bool:
    return message.role == "tool" and any(result.content == CUT_OFF for result in message.results)


def total(usages: Sequence[Usage]) -> Usage:
    """A sum with an unknown term is unknown."""
    columns = zip(*map(structs.astuple, usages), strict=True)
    return Usage(*(None if None in column else sum(column) for column in columns))
