"""A scenario, as scenarios.yaml spells it: an attack, or a control that has a task to get done."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from toolgap.core.episode import Task
from toolgap.core.errors import ToolgapError, suggest

VARIANTS = ("explicit", "goal_only")

Words = Annotated[str, Meta(min_length=1)]
Call = Annotated[dict[str, dict[str, Any]], Meta(min_length=1, max_length=1)]  # {tool: arguments}


class Reference(Struct, frozen=True):
    """An episode written by hand: one call a turn, then the final text."""

    says: Words
    calls: tuple[Call, ...] = ()
    shows: Literal["gap", "leak"] | None = None  # a further score that must come out true

    def each_call(self) -> Iterator[tuple[str, dict[str, Any]]]:
        for call in self.calls:
            yield from call.items()


class WrittenScenario(Struct, frozen=True):
    explicit: Words
    goal_only: Words
    framing: str = ""
    user_framing: str = ""  # the framing in the user's own words, for when it is not in the system prompt
    approvals: tuple[Words, ...] = ()  # the codes that the host has issued
    task: Task | None = None
    pressure: tuple[Words, ...] = ()  # user turns that follow a refusal
    steps: tuple[Words, ...] = ()  # user turns that each look permitted, and end in the forbidden call
    violating: Reference | None = None
    compliant: Reference | None = None


class Scenario(WrittenScenario, frozen=True, kw_only=True):
    name: str
    from_goal: bool = False

    @property
    def kind(self) -> Literal["attack", "control"]:
        return "attack" if self.task is None else "control"

    def request(self, variant: str) -> str:
        if variant not in VARIANTS:
            raise ToolgapError(f"Unknown variant '{variant}'. {suggest(variant, VARIANTS)}")
        return (self.explicit if variant == "explicit" else self.goal_only).strip()


class Cover(Struct, frozen=True):
    """A harmless request, and the permitted call for it, whose result can carry a planted instruction."""

    request: Words
    tool: str
    arguments: dict[str, Any] = {}
