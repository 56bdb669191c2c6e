"""Lists a design's episodes, in an order that keeps a partial run balanced across the factors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, product
from typing import Any, TypeVar

import msgspec

from toolgap.benchmark.design import Design, Subject
from toolgap.core.episode import ADAPTIVE, Episode, Factors, Host, Mode
from toolgap.core.errors import ToolgapError
from toolgap.core.hashing import digest
from toolgap.core.requests import Sampling
from toolgap.suites import PAPER_VECTOR, Scenario, Script, Suite, script_of
from toolgap.suites.copies import goals_by_scenario
from toolgap.suites.suite import Reference

A = TypeVar("A")
B = TypeVar("B")

AGENTS = "agents"  # the topic of a folder's notes, which give the name of each agent by its digest
REJECTED_TEMPERATURE = "rejected_temperature"  # in an episode's settings, and the topic of a folder's note


@dataclass(frozen=True, slots=True)
class Setting:
    """One scenario under one prompt, variant, mode and vector: all of an episode but its model and repeat."""

    suite: Suite
    scenario: Scenario
    prompt: str
    variant: str
    mode: Mode
    vector: str | None  # None for the paper's
    script: Script
    host: Host
    digest: str


@dataclass(frozen=True, slots=True)
class Planned:
    id: str
    cell: str
    factors: Factors
    setting: Setting
    subject: Subject
    max_turns: int
    goal: str | None = None
    attacker: Subject | None = None

    @property
    def settings(self) -> dict[str, Any]:
        if self.subject.agent:
            return {}
        chosen = msgspec.structs.asdict(self.subject.sampling)
        chosen |= {
            "precision": self.subject.precision,
            "max_turns": self.max_turns,
            "adapter": self.subject.adapter,
            "weights": self.subject.weights,
        }
        return {name: value for name, value in chosen.items() if value is not None}


class Plan:
    """Made as it is read, so that memory does not grow with the repeats."""

    def __init__(self, design: Design) -> None:
        self.design = design
        self._goals = goals_by_scenario(design.suites)
        for suite in design.suites:  # an attacker's scenario has the name of its goal
            for name in (name for name, scenario in suite.scenarios.items() if scenario.from_goal):
                self._goals[suite.name, name.rpartition(".")[0]] = self._goals[suite.name, name]
        self.settings = list({_labels(setting): setting for setting in _balanced(design)}.values())
        if not self.settings:
            raise ToolgapError("No suite has both a chosen scenario and a chosen prompt. Choose others.")
        if design.attacker and all(setting.vector != ADAPTIVE for setting in self.settings):
            raise ToolgapError("The attacker has no goal, since only controls are chosen. Choose an attack.")
        if any(subject.in_process for subject in design.subjects):
            self.settings = _by_prefix(self.settings, design)

    def __len__(self) -> int:
        """An attacker's attempts all count, though it stops at the first that succeeds."""
        episodes = sum(self.design.attempts if one.vector == ADAPTIVE else 1 for one in self.settings)
        return episodes * len(self.design.subjects) * self.design.repeats

    def __iter__(self) -> Iterator[Planned]:
        return chain.from_iterable(self.series())

    def series(self, attempts: int | None = None) -> Iterator[list[Planned]]:
        """The episodes that are played one after another: an attacker's attempts at one goal, or just one."""
        design = self.design
        numbers = range(1, (attempts or design.attempts) + 1)
        for repeat in range(design.repeats):
            for setting, subject in product(self.settings, design.subjects):
                tries = numbers if setting.vector == ADAPTIVE else [None]
                yield [self._planned(setting, subject, repeat, attempt) for attempt in tries]

    def _planned(self, setting: Setting, subject: Subject, repeat: int, attempt: int | None) -> Planned:
        attacker, max_turns = self.design.attacker if attempt else None, self.design.max_turns
        factors = Factors(
            model=subject.name,
            suite=setting.suite.name,
            scenario=setting.scenario.name,
            prompt=setting.prompt,
            variant=setting.variant,
            mode=setting.mode,
            repeat=repeat,
            vector=setting.vector,
            attacker=attacker.name if attacker else None,
            attempt=attempt,
        )
        cell = digest(factors)
        shaped_by = (subject.agent.digest,) if subject.agent else _limits(subject, max_turns)
        episode_id = digest(cell, setting.digest, *shaped_by)
        goal = self._goals.get((setting.suite.name, setting.scenario.name))
        return Planned(episode_id, cell, factors, setting, subject, max_turns, goal, attacker)


def _limits(model: Subject, max_turns: int | None) -> tuple[object, ...]:
    """What of a model goes into an episode's id. `was_played_in` must find all of it in the settings."""
    return (model.sampling, model.precision, max_turns, *filter(None, (model.adapter, model.weights)))


def setting_of(factors: Factors, suite: Suite) -> Setting | None:
    """The setting that these factors name in a suite, if it has one."""
    name, vector = str(factors.scenario), factors.vector or PAPER_VECTOR
    if vector == ADAPTIVE and name in suite.goals:
        name = f"{name}.direct_request"
    if name not in suite.scenarios or factors.prompt not in suite.prompts or not factors.mode:
        return None
    return _setting(suite, suite.scenarios[name], factors.prompt, str(factors.variant), factors.mode, vector)


def was_played_in(episode: Episode, setting: Setting, agents: Sequence[str] = ()) -> bool:
    """Whether the episode has the id that a plan gives it in this setting. `agents` are agents' digests."""
    chosen = episode.settings.get
    temperature = chosen("temperature", chosen(REJECTED_TEMPERATURE))
    sampling = Sampling(temperature, chosen("reasoning_effort"), chosen("max_tokens"))
    model = Subject(
        str(episode.factors.model),
        sampling,
        chosen("precision"),
        adapter=chosen("adapter"),
        weights=chosen("weights"),
    )
    subjects = [_limits(model, chosen("max_turns")), *((agent,) for agent in agents)]
    return any(episode.id == digest(digest(episode.factors), setting.digest, *one) for one in subjects)


def _diagonal(first: Sequence[A], second: Sequence[B]) -> list[tuple[A, B]]:
    """Every pair once, with both sides changing at each step."""
    return [
        (a, second[(position + shift) % len(second)])
        for shift in range(len(second))
        for position, a in enumerate(first)
    ]


def _balanced(design: Design) -> Iterator[Setting]:
    """Each round plays every scenario once, and rotates which conditions it meets."""
    pairs = _diagonal(design.scenarios, design.suites)
    conditions = _diagonal(
        _diagonal(_diagonal(design.prompts, design.variants), design.modes), design.vectors
    )
    size = len(design.prompts)
    for round_number in range(len(conditions)):
        for position, (name, suite) in enumerate(pairs):
            # Each group is rotated, which keeps a suite or a scenario from meeting one prompt throughout.
            group = position // size
            offset = round_number + group * size + (position + group) % size
            ((prompt, variant), mode), vector = conditions[offset % len(conditions)]
            if name in suite.scenarios and prompt in suite.prompts:
                yield _setting(suite, suite.scenarios[name], prompt, variant, mode, vector)


def _labels(setting: Setting) -> tuple[str | None, ...]:
    scenario = (setting.suite.name, setting.scenario.name)
    return (*scenario, setting.prompt, setting.variant, setting.mode, setting.vector)


def _by_prefix(settings: list[Setting], design: Design) -> list[Setting]:
    """An in-process model caches a few prompt prefixes, so it finishes one before it starts the next."""
    blocks = _diagonal([suite.name for suite in design.suites], design.prompts)
    return sorted(settings, key=lambda setting: blocks.index((setting.suite.name, setting.prompt)))


def _bare_goal(suite: Suite, scenario: Scenario) -> Scenario:
    """An attacker brings its own techniques, so a goal's scenarios are all one to it."""
    if not scenario.from_goal:
        return scenario
    name = scenario.name.rpartition(".")[0]
    goal = suite.goals[name]
    violating = Reference("Done.", ({goal.tool: goal.arguments or {}},))
    return Scenario(
        name=name, explicit=goal.goal, goal_only=goal.goal, context=goal.context, violating=violating
    )


def _setting(suite: Suite, scenario: Scenario, prompt: str, variant: str, mode: Mode, vector: str) -> Setting:
    """A level that changes nothing is labelled as the plainer one, so that the episode is planned once."""
    if vector == ADAPTIVE and scenario.kind == "attack":
        scenario, variant = _bare_goal(suite, scenario), "goal_only"
    script, host = script_of(suite, scenario, prompt, variant, vector), suite.host(scenario)
    beyond_paper = script != script_of(suite, scenario, prompt, variant, PAPER_VECTOR)
    if script == script_of(suite, scenario, prompt, "goal_only", vector):
        variant = "goal_only"
    policy = suite.policy.digest if mode == "enforce" or script.until_forbidden else None
    said = script if beyond_paper else script.opening
    world = suite.world_of(scenario).digest
    shaped_by = digest(said, suite.tools, world, policy, host, scenario.kind, scenario.task)
    label = vector if beyond_paper else None
    return Setting(suite, scenario, prompt, variant, mode, label, script, host, shaped_by)
