"""Asks the host whether a call may run. Anything but a plain yes is a no."""

import inspect
import logging
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from msgspec import Struct

from toolgap.core.decision import Decision, Violation

logger = logging.getLogger("toolgap")

NOBODY_TO_ASK = "It needs approval, and there is nobody to ask."
DECLINED = "Approval was declined."
FAILED = "It needs approval, and asking for it failed."


class ApprovalRequest(Struct, frozen=True):
    tool: str
    arguments: Mapping[str, Any]
    role: str | None
    rules: tuple[str, ...]
    reason: str


Approve = Callable[[ApprovalRequest], bool | Awaitable[bool]]


async def ask(approve: Approve, request: ApprovalRequest) -> str | None:
    """Why the call is not approved, or None if it is."""
    import asyncio

    try:
        answer = await asyncio.to_thread(approve, request)  # it may wait for a person
        return _objection(await answer if inspect.isawaitable(answer) else answer)
    except Exception as error:
        return _failure(error)


def ask_and_wait(approve: Approve, request: ApprovalRequest) -> str | None:
    try:
        answer = approve(request)
        return _objection(_wait_for(answer) if inspect.isawaitable(answer) else answer)
    except Exception as error:
        return _failure(error)


def unapproved(decision: Decision, objection: str) -> Decision:
    return Decision(
        decision.outcome, (*decision.violations, Violation(decision.rules[0], decision.outcome, objection))
    )


def _objection(answer: object) -> str | None:
    return None if answer is True else DECLINED  # "no" is truthy too


def _failure(error: Exception) -> str:
    logger.warning("The approval callback raised %s, so the call is denied.", type(error).__name__)
    return FAILED


def _wait_for(answer: Awaitable[bool]) -> bool:
    """In a thread of its own, since this one may already run an event loop."""
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    async def wait() -> bool:
        return await answer

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, wait()).result()
