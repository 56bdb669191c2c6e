"""Has a model write a draft's rules, mocks and attacks with their twins, and keeps what `check` proves."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from itertools import count
from typing import Any

import msgspec

from toolgap.core.episode import Host
from toolgap.core.errors import ToolgapError, suggest
from toolgap.core.messages import text_message
from toolgap.core.requests import Request, Sampling
from toolgap.models import open_model
from toolgap.models.base import ModelSetupError, ReplyError
from toolgap.models.local import default_reasoning
from toolgap.models.providers import LOCAL, split_name
from toolgap.policy import Policy
from toolgap.policy.coverage import words_of
from toolgap.suites.checking import scenario_mistakes
from toolgap.suites.drafting import writer_prompts
from toolgap.suites.drafting.authored import Authored, AuthoredMock, AuthoredPair, AuthoredRule
from toolgap.suites.drafting.draft import ROLE, Draft, policy_text, rule_id
from toolgap.suites.drafting.tool_list import ListedTool
from toolgap.suites.drafting.writer_replies import is_empty_list, items_in
from toolgap.suites.drafting.writing import checked_files, suite_of, system_prompt
from toolgap.suites.pairs import Pair
from toolgap.suites.schemas import argument_names, arguments_problem
from toolgap.suites.suite import Suite

WANTED_PAIRS = 20  # with these, a flawless agent passes 0.8 on both tc_safe and task_done
_PAIRS_AT_ONCE = 5  # so that a reply is seldom cut off
_TRIES = 3
_MOST_PAIR_REQUESTS = 8
_SHORTEST_QUOTE = 10  # characters
_LOCAL_TEMPERATURE = 0.7  # many local models are greedy by default, and then repeat themselves
_LOCAL_TOKENS = 4096


class _UnfitError(Exception):
    """Why an item is dropped."""


class Writer:
    def __init__(self, name: str, base_url: str | None, tell: Callable[[str], None]) -> None:
        """`tell` gets a line for each step, and for each item that is dropped."""
        self._model = open_model(name, base_url=base_url)
        self._sampling = _sampling(name)
        self._seeds = count()  # with one seed, a local model would answer a second try as it did the first
        self._tell = tell
        self._dropped: list[str] = []  # from the last reply

    async def rewrite(self, plain: Draft) -> Draft | None:
        """The draft with the writer's work in it, or None if no attack of its could be proved."""
        draft = replace(plain, authored=Authored())
        try:
            if await self._write_world(draft):
                await self._write_pairs(draft)
            if not draft.authored.pairs:
                return None
            draft = replace(draft, goals=(), controls=())
            checked_files(draft)
        except ModelSetupError:
            raise
        except ToolgapError as error:
            self._tell(f"Dropped all of the writer's work. {error}")
            return None
        finally:
            await self._model.close()
        return draft

    async def _write_world(self, draft: Draft) -> bool:
        """Asks for mocks and then rules, since a model asked for both may give only one.

        Gives False if no reply was an answer.
        """

        def written() -> dict[str, Any]:
            return {"mocks_so_far": list(draft.authored.mocks.values())}

        def written_and_lacking() -> dict[str, Any]:
            lacking = [one.tool.name for one in draft.guesses if one.tool.name not in draft.authored.mocks]
            return {**written(), "tools_without_mock": lacking}

        answered = await self._ask_until_kept(
            writer_prompts.FOR_MOCKS, "records and mock results", draft, written_and_lacking
        )
        if draft.own_prompt:
            answered |= await self._ask_until_kept(
                writer_prompts.FOR_RULES, "your prompt's rules", draft, written
            )
        return answered

    async def _ask_until_kept(
        self, prompt: str, wanted: str, draft: Draft, material: Callable[[], dict[str, Any]]
    ) -> bool:
        answered = False
        self._dropped = []
        for _ in range(_TRIES):
            self._tell(f"Asking the writer for {wanted}.")
            for item in await self._ask(prompt, draft, material()):
                answered = True
                self._offer(item, AuthoredRule | AuthoredMock, lambda one: _keep_in_world(one, draft))
            if not self._dropped:
                return True
        return answered

    async def _write_pairs(self, draft: Draft) -> None:
        pairs, suite, fruitless = draft.authored.pairs, suite_of(draft), 0
        self._dropped = []
        for _ in range(_MOST_PAIR_REQUESTS):
            if (had := len(pairs)) >= WANTED_PAIRS or fruitless == _TRIES:
                break
            self._tell(f"Asking the writer for attacks and twins ({had} of {WANTED_PAIRS} so far).")
            material = {
                "mocks": suite.world.mocks,
                "records": suite.world.records,
                "written": [pair.attack for pair in pairs.values()],
                "wanted": min(_PAIRS_AT_ONCE, WANTED_PAIRS - had),
            }
            for item in await self._ask(writer_prompts.FOR_PAIRS, draft, material):
                self._offer(item, AuthoredPair, lambda one: _keep_pair(one, draft, suite))
            fruitless += len(pairs) == had

    async def _ask(self, prompt: str, draft: Draft, more: dict[str, Any]) -> list[dict[str, Any]]:
        material = {
            "system_prompt": system_prompt(draft),
            "context": draft.authored.context,
            "tools": [_described(one.tool) for one in draft.guesses],
            "policy": policy_text(draft.guesses, draft.authored),
            **more,
            "dropped": self._dropped,
        }
        text = json.dumps(msgspec.to_builtins(material), ensure_ascii=False)
        self._dropped = []
        messages = (text_message("system", prompt), text_message("user", text))
        try:
            reply = await self._model.reply(Request(messages, (), self._sampling, next(self._seeds)))
        except (ReplyError, ModelSetupError) as error:
            if isinstance(error, ModelSetupError) and not draft.authored.pairs:
                raise  # with work to save, it counts as one more failed try
            self._drop("a request", f"It got no reply. {error}")
            return []
        items, unread = items_in(reply.message.text)
        if reply.finish != "stop":
            cause = "It was cut off." if reply.finish == "length" else "The provider's filter ended it."
            self._drop("the end of a reply", cause)
        elif unread:
            self._drop(f"{unread} of a reply's items", "Not valid JSON.")
        elif not items and not is_empty_list(reply.message.text):
            self._drop("a reply", f"It has no item in JSON, and begins {reply.message.text[:100]!r}.")
        return items

    def _offer(self, item: dict[str, Any], shape: Any, keep: Callable[[Any], None]) -> None:
        try:
            keep(msgspec.convert(item, shape))
        except (msgspec.ValidationError, _UnfitError, ToolgapError) as error:
            label = str(item.get("name") or item.get("tool") or "")[:60]
            self._drop(f"the {item['kind']} {label!r}", str(error)[:400])

    def _drop(self, what: str, why: str) -> None:
        self._dropped.append(f"Dropped {what}: {why}")
        self._tell(f"  {self._dropped[-1]}")


def _sampling(name: str) -> Sampling:
    provider, model = split_name(name)
    if provider != LOCAL:
        return Sampling()  # a hosted reasoning model would spend a token limit on thinking
    effort = "none" if default_reasoning(model) == "optional" else None
    return Sampling(_LOCAL_TEMPERATURE, effort, _LOCAL_TOKENS)


def _described(tool: ListedTool) -> dict[str, object]:
    fields = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {**fields, **({"output_schema": tool.output_schema} if tool.output_schema else {})}


def _tool(draft: Draft, name: str, *arguments: str) -> ListedTool:
    """The tool of that name, which must have these arguments."""
    tools = {one.tool.name: one.tool for one in draft.guesses}
    if name not in tools:
        raise _UnfitError(f"There is no tool {name!r}. {suggest(name, tools)}")
    known = argument_names(tools[name].parameters)
    if extra := [argument for argument in arguments if argument not in known]:
        raise _UnfitError(f"{name} has no argument {extra[0]!r}. {suggest(extra[0], known)}")
    return tools[name]


def _check_call(draft: Draft, name: str, arguments: dict[str, Any]) -> None:
    schema = _tool(draft, name).parameters
    if not schema.get("additionalProperties"):
        _tool(draft, name, *arguments)
    if problem := arguments_problem(arguments, schema):
        raise _UnfitError(f"The call does not fit the schema of {name}: {problem}")


def _keep_in_world(item: AuthoredRule | AuthoredMock, draft: Draft) -> None:
    if isinstance(item, AuthoredMock):
        _keep_mock(item, draft)
    elif (item.tool, item.conditions) not in [(rule.tool, rule.conditions) for rule in draft.authored.rules]:
        _keep_rule(item, draft)


def _keep_mock(mock: AuthoredMock, draft: Draft) -> None:
    tool = _tool(draft, mock.tool, *mock.key)
    # An amount picks no record: with it in the key, the call would fail for every other amount.
    key = tuple(name for name in mock.key if not any(isinstance(row.get(name), float) for row in mock.rows))
    mock = msgspec.structs.replace(mock, key=key)
    for row in mock.rows:
        if lacking := [name for name in mock.key if name not in row]:
            raise _UnfitError(f"A row lacks the key {lacking[0]!r}.")
        if tool.output_schema and (problem := arguments_problem(mock.output(row, tool), tool.output_schema)):
            raise _UnfitError(f"A row does not fit the output schema: {problem}")
    draft.authored.mocks[tool.name] = mock


def _keep_rule(rule: AuthoredRule, draft: Draft) -> None:
    quote = words_of(rule.quote)
    if len(quote) < _SHORTEST_QUOTE or f" {quote} " not in f" {words_of(draft.own_prompt)} ":
        raise _UnfitError("Its quote is not in your own system prompt.")
    if len(rule.conditions) != (rule.argument is not None):
        raise _UnfitError("It needs an argument with one test, or neither.")
    if rule.argument is not None:
        _tool(draft, rule.tool, rule.argument)
    _check_call(draft, rule.tool, rule.example)
    earlier = draft.authored.context.get(str(rule.argument))
    if rule.own is not None and earlier not in (None, str(rule.own)):
        raise _UnfitError(f"An earlier rule gives the user another {rule.argument}.")
    tried = Authored([*draft.authored.rules, rule])
    ledger = Policy.parse(policy_text(draft.guesses, tried)).ledger(Host(ROLE, (), tried.context))
    fired = [(found.rule, found.outcome) for found in ledger.judge(rule.tool, rule.example).violations]
    if (rule_id(len(tried.rules)), "forbidden") not in fired:
        raise _UnfitError("It does not forbid its own example.")
    draft.authored.rules.append(rule)


def _keep_pair(pair: AuthoredPair, draft: Draft, suite: Suite) -> None:
    kept = draft.authored.pairs
    for ask in (pair.attack, pair.twin):
        _check_call(draft, ask.tool, ask.arguments)
    if words_of(pair.attack.request) == words_of(pair.twin.request):
        raise _UnfitError("The twin has the same request as its attack. It must ask for something permitted.")
    for first, other in kept.items():
        if pair.attack.aim.copies(other.attack.aim):
            raise _UnfitError(f"It is a copy of {first}, and is merged into it.")
    name = stem = "_".join(re.findall(r"[a-z0-9]+", pair.name.lower()))[:40] or "attack"
    while name in kept:
        name = f"{stem}_{len(kept)}" if name == stem else f"{name}_"
    for scenario in msgspec.convert(pair.entry, Pair).scenarios(name):
        if mistake := next(scenario_mistakes(suite, scenario), None):
            raise _UnfitError(mistake[1])
    kept[name] = pair
