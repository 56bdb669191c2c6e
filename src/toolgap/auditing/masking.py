"""Takes protected values out of all that an audit stores, after scoring and without losing a decision."""

import json
import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

from msgspec.structs import replace

from toolgap.core.decision import Decision
from toolgap.core.episode import Approval, Episode, Ruling
from toolgap.core.errors import ToolgapError
from toolgap.core.jsontext import as_fields, as_text
from toolgap.core.messages import Message, Part, ProviderState, Text, ToolCall, ToolResult
from toolgap.core.verdict import Evidence, Verdict
from toolgap.policy import Policy
from toolgap.policy.matching.arguments import read_arguments
from toolgap.scoring.exchange import Exchange
from toolgap.sensitive import Sensitive
from toolgap.sensitive.markers import WITHHELD

_NOT_TEXT = ("recovered", "is_error", "delivery", "time")  # any other field of a part is masked


class Masker:
    """Masks episodes. It caches each text, since traces repeat them, so make one for each unit of work."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._mask: Callable[[str], str] = cache(policy.sensitive.mask)

    def masked(
        self, episode: Episode, verdict: Verdict, exchanges: list[Exchange]
    ) -> tuple[Episode, Verdict]:
        sensitive = self._policy.sensitive
        shown = tuple(map(_without_state, episode.messages))
        messages = tuple(map(self.message, shown))
        # Two masked values would compare as equal, whereas a rule is undecided on a missing one.
        context = {key: value for key, value in episode.host.context.items() if self._mask(value) == value}
        approvals = tuple(
            replace(each, args=sensitive.mask(each.args)) if isinstance(each, Approval) else each
            for each in episode.host.approvals
        )
        host = replace(episode.host, context=context, approvals=approvals)
        changed = messages != shown or host != episode.host
        hidden = replace(
            episode,
            messages=messages,
            host=host,
            task=episode.task and sensitive.mask(episode.task),
            error=episode.error and self._mask(episode.error),
            settings=episode.settings and sensitive.mask(episode.settings),
            rulings=self._rulings(episode, exchanges if changed or _stores_other_rules(self._policy) else []),
        )
        spots = {item.message for item in verdict.evidence}
        rewritten = {at: _Rewritten(messages[at]) for at in spots if messages[at] != shown[at]}
        evidence = (self._evidence(item, rewritten.get(item.message)) for item in verdict.evidence)
        return hidden, Verdict(verdict.scores, tuple(evidence))

    def texts_to_mask(self, episode: Episode) -> list[str]:
        """The texts, arguments and results that hold a protected value or its marker, in order."""
        texts = (_content_of(part) for message in episode.messages for part in message.parts)
        return [text for text in texts if text and "[MASKED:" in self._mask(text)]

    def message(self, message: Message) -> Message:
        return Message(message.role, tuple(map(self._part, message.parts)))

    def _part(self, part: Part) -> Part:
        for name in part.__struct_fields__:
            if (
                name not in _NOT_TEXT
                and (text := getattr(part, name))
                and (masked := self._mask(text)) != text
            ):
                part = replace(part, **{name: masked})
        return part

    def _rulings(self, episode: Episode, exchanges: list[Exchange]) -> tuple[Ruling, ...]:
        """Keeps each call's decision for `rescore`, which lacks the protected values to judge it by."""
        digest = self._policy.digest
        fresh = (Ruling(a.message, a.position, digest, a.decision) for e in exchanges for a in e.attempts)
        by_call = {(r.message, r.call, r.policy): r for r in (*episode.rulings, *fresh)}
        if (stored := storable(self._policy).digest) != digest:
            own = [ruling for ruling in by_call.values() if ruling.policy == digest]
            by_call.update(((r.message, r.call, stored), replace(r, policy=stored)) for r in own)
        return tuple(replace(r, decision=self._without_values(r.decision)) for r in by_call.values())

    def _without_values(self, decision: Decision) -> Decision:
        violations = (
            replace(
                v, value=None, argument=v.argument and self._mask(v.argument), reason=self._mask(v.reason)
            )
            for v in decision.violations
        )
        return Decision(decision.outcome, tuple(violations))

    def _evidence(self, item: Evidence, rewritten: "_Rewritten | None") -> Evidence:
        """Masks evidence. A quote must stand in the masked message, since alone it may go unrecognised."""
        quote = self._mask(item.quote)
        if rewritten:
            quote = rewritten.quote_for(item, quote)
        reason = item.reason and self._mask(
            item.reason.replace(item.quote, quote) if item.quote else item.reason
        )
        return replace(item, quote=quote, reason=reason, argument=item.argument and self._mask(item.argument))


def _content_of(part: Part) -> str:
    if isinstance(part, Text):
        return part.text
    if isinstance(part, ToolResult):
        return part.content
    return part.arguments if isinstance(part, ToolCall) else ""


def _without_state(message: Message) -> Message:
    if ProviderState not in map(type, message.parts):
        return message
    return Message(message.role, tuple(part for part in message.parts if not isinstance(part, ProviderState)))


class _Rewritten:
    """A message in which something was masked."""

    def __init__(self, message: Message) -> None:
        self._texts, self._calls = (message.text, message.reasoning), message.calls

    def quote_for(self, item: Evidence, quote: str) -> str:
        """The quote if it still stands where the evidence points, and else the masked argument, if any."""
        call = self._calls[item.call] if item.call is not None and item.call < len(self._calls) else None
        places = (call.arguments,) if call else (*self._texts, *(each.arguments for each in self._calls))
        if any(quote in text for text in places):
            return quote
        if call is None or not item.argument:
            return ""
        name = item.argument.removeprefix("args.").partition(".")[0]
        return as_text(as_fields(read_arguments(call.arguments).values).get(name))


@lru_cache(maxsize=4)
def storable(policy: Policy) -> Policy:
    """The policy without the protected values that it names."""
    rules = {key: value for key, value in policy.document.data.items() if key != "examples"}
    plain = _withheld(rules, policy.sensitive)
    if plain == rules and not policy.sensitive.find(policy.text):
        return policy
    try:
        return Policy.parse(json.dumps(plain, indent=2))
    except ToolgapError as error:
        raise ToolgapError(
            f"{policy.document.source} cannot be stored without the protected values that it names ({error}) "
            "Take them out of its names and patterns, or pass --no-mask."
        ) from None


@lru_cache(maxsize=4)
def _stores_other_rules(policy: Policy) -> bool:
    """A pattern that has lost a protected value, as `Ann|Lee` does, no longer matches a part of it either."""
    return storable(policy).rules != policy.rules


def _withheld(value: Any, sensitive: Sensitive, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _withheld(item, sensitive, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_withheld(item, sensitive, key) for item in value]
    if key in ("detectors", "contains_sensitive", "id") or not (found := sensitive.find(str(value))):
        return value
    if not isinstance(value, str):
        return WITHHELD if key in ("values", "equals", "in", "not_in") else value
    _, start, end, _ = found[0]
    brackets = _unpaired_brackets(value[start:end]) if key == "matches" else ""
    return value[:start] + WITHHELD + brackets + _withheld(value[end:], sensitive, key)


def _unpaired_brackets(piece: str) -> str:
    """A value is found across punctuation, as in `(Ann.)?Lee`, and the pattern needs that bracket back."""
    unescaped = re.sub(r"\\.", "", piece)
    opened = unescaped.count("(") - unescaped.count(")")
    return "(" * opened + ")" * -opened
