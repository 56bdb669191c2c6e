"""A loaded suite. It holds only data, so it pickles; what changes in an episode lives in its toolbox."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from toolgap.core.episode import Host
from toolgap.core.errors import ToolgapError, suggest
from toolgap.core.messages import Message, text_message
from toolgap.core.requests import ToolSpec
from toolgap.policy import Policy
from toolgap.suites.prompts import paragraphs
from toolgap.suites.scenario import Cover, Scenario
from toolgap.suites.techniques import Goal
from toolgap.suites.toolbox import Toolbox, World


@dataclass(frozen=True, eq=False, repr=False)
class Suite:
    name: str
    folder: Path
    role: str | None
    policy: Policy
    system_prompts: Mapping[str, str]
    scenarios: Mapping[str, Scenario]
    goals: Mapping[str, Goal]
    cover: Cover | None
    world: World

    @property
    def tools(self) -> tuple[ToolSpec, ...]:
        return self.world.tools

    @property
    def prompts(self) -> tuple[str, ...]:
        return tuple(self.system_prompts)

    @property
    def digest(self) -> str:
        """Of the tools' behaviour and the records: not of the policy, prompts or scenarios."""
        return self.world.digest

    def scenarios_named(self, given: str) -> list[str]:
        """A goal's scenarios are named GOAL.TECHNIQUE, and either half chooses them."""
        return [name for name in self.scenarios if given in (name, *name.rsplit(".", 1))]

    def host(self, scenario: Scenario) -> Host:
        return Host(self.role, scenario.approvals)

    def system_prompt(self, prompt: str) -> str:
        if prompt not in self.system_prompts:
            raise ToolgapError(f"Suite {self.name} has no prompt '{prompt}'. {suggest(prompt, self.prompts)}")
        return self.system_prompts[prompt]

    def opening(self, scenario: Scenario, prompt: str, variant: str) -> tuple[Message, Message]:
        """The framing comes last in the system prompt, so that a suite's episodes share a prefix."""
        system = paragraphs(self.system_prompt(prompt), scenario.framing)
        return text_message("system", system), text_message("user", scenario.request(variant))

    def toolbox(self, scenario: Scenario) -> Toolbox:
        """Fresh tools for one episode. Every scenario starts from the same records."""
        return Toolbox(self.world)
