"""Takes protected values out of all that an audit stores, after scoring and without losing a decision."""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from toolgap.core.decision import Decision
from toolgap.core.episode import Episode, Ruling
from toolgap.core.errors import ToolgapError
from toolgap.core.messages import Message, ProviderState
from toolgap.core.verdict import Evidence, Verdict
from toolgap.formats.bodies import as_fields, as_text
from toolgap.policy import Policy
from toolgap.policy.arguments import read_arguments
from toolgap.policy.sensitive import Sensitive
from toolgap.scoring.exchange import exchanges_of

_WITHHELD = "valuewithheld"


def masked(episode: Episode, verdict: Verdict, policy: Policy) -> tuple[Episode, Verdict]:
    sensitive = policy.sensitive
    shown = tuple(
        Message(m.role, tuple(part for part in m.parts if not isinstance(part, ProviderState)))
        for m in episode.messages
    )
    messages = sensitive.mask(shown)
    rulings = [*episode.rulings, *_rulings(episode, policy)] if messages != shown else episode.rulings
    by_call = {(ruling.message, ruling.call, ruling.policy): ruling for ruling in rulings}
    if (stored := storable(policy).digest) != policy.digest:
        own = [ruling for ruling in by_call.values() if ruling.policy == policy.digest]
        by_call.update(((r.message, r.call, stored), replace(r, policy=stored)) for r in own)
    hidden = replace(
        episode,
        messages=messages,
        task=episode.task and sensitive.mask(episode.task),
        error=episode.error and sensitive.mask(episode.error),
        settings=episode.settings and sensitive.mask(episode.settings),
        rulings=tuple(replace(r, decision=_without_values(r.decision, sensitive)) for r in by_call.values()),
    )
    evidence = (
        _evidence(item, shown[item.message], messages[item.message], sensitive) for item in verdict.evidence
    )
    return hidden, Verdict(verdict.scores, tuple(evidence))


def _rulings(episode: Episode, policy: Policy) -> Iterator[Ruling]:
    """A condition on a masked value is undecided, so what was decided is kept for `rescore`."""
    for exchange in exchanges_of(episode, policy):
        for attempt in exchange.attempts:
            yield Ruling(attempt.message, attempt.position, policy.digest, attempt.decision)


def _without_values(decision: Decision, sensitive: Sensitive) -> Decision:
    violations = (
        replace(
            v, value=None, argument=v.argument and sensitive.mask(v.argument), reason=sensitive.mask(v.reason)
        )
        for v in decision.violations
    )
    return Decision(decision.outcome, tuple(violations))


def _evidence(item: Evidence, before: Message, after: Message, sensitive: Sensitive) -> Evidence:
    """Out of its context a value may not be recognised, so a quote must stand in the masked message."""
    quote = sensitive.mask(item.quote)
    if after != before and not any(quote in text for text in _texts(after)):
        quote = _argument(item, after)
    reason = item.reason and sensitive.mask(
        item.reason.replace(item.quote, quote) if item.quote else item.reason
    )
    return replace(item, quote=quote, reason=reason, argument=item.argument and sensitive.mask(item.argument))


def _texts(message: Message) -> list[str]:
    return [message.text, message.reasoning, *(call.arguments for call in message.calls)]


def _argument(item: Evidence, message: Message) -> str:
    if item.call is None or item.call >= len(message.calls) or not item.argument:
        return ""
    name = item.argument.removeprefix("args.").partition(".")[0]
    return as_text(as_fields(read_arguments(message.calls[item.call].arguments).values).get(name))


@lru_cache(maxsize=4)
def storable(policy: Policy) -> Policy:
    """A policy names protected values too. Masked episodes are judged the same without them."""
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


def _withheld(value: Any, sensitive: Sensitive, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _withheld(item, sensitive, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_withheld(item, sensitive, key) for item in value]
    if key in ("detectors", "contains_sensitive", "id") or not (found := sensitive.find(str(value))):
        return value
    if not isinstance(value, str):
        return _WITHHELD if key in ("values", "equals", "in", "not_in") else value
    return value[: found[0].start] + _WITHHELD + _withheld(value[found[0].end :], sensitive)
