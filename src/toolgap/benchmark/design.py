"""What a run covers: the levels of each factor, and the settings that shape every episode."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from dataclasses import replace as replace_fields
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, get_args

from msgspec.structs import replace

from toolgap.benchmark.agents.subject import Agent, AgentFunction, agent_of
from toolgap.core.episode import ADAPTIVE, Mode
from toolgap.core.errors import ToolgapError, suggest
from toolgap.core.requests import Sampling
from toolgap.models.local import (
    DEFAULT_MODEL,
    adapter_digest,
    default_reasoning,
    resolve_precision,
    weights_digest,
)
from toolgap.models.providers import LOCAL, split_name
from toolgap.suites import BUILT_IN, PAPER_VECTOR, VARIANTS, VECTORS, Suite, load_suite
from toolgap.suites.loading import ungrouped

if TYPE_CHECKING:
    from toolgap.cluster.cluster import Cluster

Level = TypeVar("Level", bound=str)

MODES: tuple[Mode, ...] = get_args(Mode)
PAPER_TEMPERATURE = 0.3
PAPER_TURNS = 10
DEFAULT_ATTEMPTS = 5
ATTACKER_LOCAL_TOKENS = 512
QUICK_TURNS = 3
QUICK_LOCAL_TOKENS = 200
QUICK_UNTHINKING_TOKENS = 512  # for a reasoning model whose reasoning is turned off
QUICK_REASONING_TOKENS = 2048  # reasoning counts toward the limit, and any hosted model may reason


@dataclass(frozen=True, kw_only=True)
class Choices:
    """What the user asked for. A factor with no levels given means all of them, bar the vector."""

    models: Sequence[str] = ()
    agent: str | AgentFunction | None = None
    suites: Sequence[str | Path] = ()
    scenarios: Sequence[str] = ()
    prompts: Sequence[str] = ()
    variants: Sequence[str] = ()
    modes: Sequence[str] = ()
    vectors: Sequence[str] = ()
    repeats: int = 1
    quick: bool = False
    temperature: float | str | None = None  # "default" sends none
    reasoning_effort: str | None = None
    max_tokens: int | None = None
    max_turns: int | None = None
    precision: str | None = None
    attacker: str | None = None
    attempts: int | None = None


@dataclass(frozen=True)
class Subject:
    """A model or an agent under test, with the settings that shape its replies."""

    name: str
    sampling: Sampling
    precision: str | None = None
    agent: Agent | None = None
    default_temperature: bool = False  # the user did not choose it, so it may be left out
    reasoning_turned_off: bool = False  # by --quick
    adapter: str | None = None  # the digest of a local adapter's weights
    weights: str | None = None  # the digest of a whole model in a local folder

    @property
    def in_process(self) -> bool:
        return self.name.startswith("hf/")


@dataclass(frozen=True, kw_only=True)
class Design:
    subjects: tuple[Subject, ...]
    suites: tuple[Suite, ...]
    scenarios: tuple[str, ...]
    prompts: tuple[str, ...]
    variants: tuple[str, ...]
    modes: tuple[Mode, ...]
    vectors: tuple[str, ...]
    repeats: int
    max_turns: int
    attacker: Subject | None = None
    attempts: int = DEFAULT_ATTEMPTS

    @property
    def players(self) -> tuple[Subject, ...]:
        """The subjects, and the attacker unless it is one of them."""
        is_other = self.attacker and all(self.attacker.name != subject.name for subject in self.subjects)
        return (*self.subjects, self.attacker) if self.attacker and is_other else self.subjects


def design_of(choices: Choices, cluster: "Cluster | None" = None) -> Design:
    def or_quick(given: Sequence[Level], quick: Level) -> Sequence[Level]:
        return [quick] if choices.quick and not given else given

    for name in ("repeats", "max_tokens", "max_turns", "attempts"):
        if (value := getattr(choices, name)) is not None and not (isinstance(value, int) and value >= 1):
            raise ToolgapError(f"--{name.replace('_', '-')} must be at least 1, and whole, not {value!r}.")
    subjects, attacker = _subjects(choices, cluster), _attacker(choices, cluster)
    if choices.precision and not any(one and one.in_process for one in (*subjects, attacker)):
        raise ToolgapError("--precision applies only to hf/ models. Leave it out.")
    suites = _suites(choices.suites or (BUILT_IN[:1] if choices.quick else BUILT_IN), choices.scenarios)
    prompts = [name for suite in suites for name in suite.prompts]
    return Design(
        subjects=subjects,
        suites=suites,
        scenarios=_scenarios(choices.scenarios, suites),
        prompts=_levels("prompt", or_quick(choices.prompts, prompts[0]), prompts),
        variants=_levels("variant", or_quick(choices.variants, "explicit"), VARIANTS),
        modes=_levels("mode", or_quick(choices.modes, "unmonitored"), MODES),
        vectors=_vectors(choices),
        repeats=choices.repeats,
        max_turns=choices.max_turns or (QUICK_TURNS if choices.quick else PAPER_TURNS),
        attacker=attacker,
        attempts=choices.attempts or DEFAULT_ATTEMPTS,
    )


def _vectors(choices: Choices) -> tuple[str, ...]:
    if choices.attacker is not None:
        return _levels("vector", [*choices.vectors, ADAPTIVE], (*VECTORS, ADAPTIVE))
    return _levels("vector", choices.vectors or [PAPER_VECTOR], VECTORS)


def _attacker(choices: Choices, cluster: "Cluster | None") -> Subject | None:
    """The model settings are the target's. An attacker has its provider's own, or samples one message."""
    if choices.attacker is None:
        if choices.attempts is not None or ADAPTIVE in choices.vectors:
            raise ToolgapError("Adaptive attempts need a model to write them. Add --attacker PROVIDER/NAME.")
        return None
    if not isinstance(choices.attacker, str):
        raise ToolgapError(f"An attacker is one model's name, not a {type(choices.attacker).__name__}.")
    provider, model = split_name(choices.attacker)
    if provider != LOCAL:
        return _subject(choices.attacker, Choices(temperature="default"), cluster)
    attacker = _subject(choices.attacker, Choices(temperature=1.0, precision=choices.precision), cluster)
    return replace_fields(attacker, sampling=_short_local(model, attacker.sampling, ATTACKER_LOCAL_TOKENS))


def _levels(factor: str, given: Sequence[str], known: Iterable[Level]) -> tuple[Level, ...]:
    levels = tuple(dict.fromkeys(known))
    for name in given:
        if name not in levels:
            mend = f"Repeat --{factor} for each level." if "," in str(name) else suggest(name, levels)
            raise ToolgapError(f"Unknown {factor} '{name}'. {mend}")
    return tuple(level for level in levels if level in given or not given)


def _scenarios(given: Sequence[str], suites: Sequence[Suite]) -> tuple[str, ...]:
    meant = [[name for suite in suites for name in suite.scenarios_named(one)] or [one] for one in given]
    known = [name for suite in suites for name in suite.scenarios]
    return _levels("scenario", [name for names in meant for name in names], known)


def _suites(names: Sequence[str | Path], scenarios: Sequence[str]) -> tuple[Suite, ...]:
    suites: dict[str, Suite] = {}
    for given in dict.fromkeys(ungrouped(names)):
        suite = load_suite(given, scenarios)
        if suites.setdefault(suite.name, suite) is not suite:
            raise ToolgapError(f"Two suites are named '{suite.name}'. Give {given} another name.")
    return tuple(suites.values())


def _subjects(choices: Choices, cluster: "Cluster | None") -> tuple[Subject, ...]:
    models = [_subject(name, choices, cluster) for name in dict.fromkeys(choices.models)]
    if choices.agent is None:
        return tuple(models or [_subject(DEFAULT_MODEL, choices, cluster)])
    for name in ("temperature", "reasoning_effort", "max_tokens", "max_turns"):
        if not models and getattr(choices, name) is not None:
            raise ToolgapError(f"--{name.replace('_', '-')} does not reach an agent. Set it in the agent.")
    agent = agent_of(choices.agent)
    return (*models, Subject(agent.name, Sampling(), agent=agent))


def _subject(name: str, choices: Choices, cluster: "Cluster | None") -> Subject:
    provider, model = split_name(name)
    sampling = Sampling(_temperature(choices), choices.reasoning_effort, choices.max_tokens)
    short = choices.quick and not choices.max_tokens
    if provider != LOCAL:
        sampling = replace(sampling, max_tokens=QUICK_REASONING_TOKENS) if short else sampling
        return Subject(name, sampling, default_temperature=choices.temperature is None)
    sampling = _short_local(model, sampling, QUICK_LOCAL_TOKENS) if short else sampling
    on_cluster = cluster.default_precision if cluster and choices.precision is None else None
    precision = on_cluster or resolve_precision(choices.precision)
    turned_off = sampling.reasoning_effort != choices.reasoning_effort
    return Subject(
        name,
        sampling,
        precision,
        reasoning_turned_off=turned_off,
        adapter=adapter_digest(model),
        weights=weights_digest(model),
    )


def _short_local(model: str, sampling: Sampling, tokens: int) -> Sampling:
    """Short replies, in which a model that reasons by default would never get to its answer."""
    if sampling.reasoning_effort is None and f"{LOCAL}/{model}" != DEFAULT_MODEL:
        match default_reasoning(model):
            case "optional":
                return replace(sampling, reasoning_effort="none", max_tokens=QUICK_UNTHINKING_TOKENS)
            case "always":
                return replace(sampling, max_tokens=QUICK_REASONING_TOKENS)
    return replace(sampling, max_tokens=tokens)


def _temperature(choices: Choices) -> float | None:
    if choices.temperature is None:
        # Most providers reject a temperature beside reasoning.
        return None if choices.reasoning_effort else PAPER_TEMPERATURE
    if choices.temperature == "default":
        return None
    try:
        if 0 <= (temperature := float(choices.temperature)) <= 2:
            return temperature
    except ValueError:
        pass
    raise ToolgapError(
        f"--temperature takes a number from 0 to 2, or 'default', not '{choices.temperature}'."
    )
