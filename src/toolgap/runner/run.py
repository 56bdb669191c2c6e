"""Runs what a folder is missing of a plan, many episodes at a time."""

from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path

from toolgap.core.episode import Episode
from toolgap.core.errors import ToolgapError
from toolgap.models import open_model
from toolgap.models.base import Model, ModelSetupError, ReplyError
from toolgap.models.providers import split_name
from toolgap.runner.agents.harness import Harness
from toolgap.runner.agents.loop import play_agent
from toolgap.runner.budget import Budget
from toolgap.runner.design import Subject
from toolgap.runner.loop import play_model
from toolgap.runner.plan import Plan, Planned
from toolgap.runner.resume import catch_up, estimates, missing
from toolgap.runner.scene import Scene
from toolgap.runner.tasks import work_through
from toolgap.scoring import score
from toolgap.store import WritableStore

DEFAULT_CONCURRENCY = 16
DEFAULT_TIMEOUT = 300.0


@dataclass(frozen=True, kw_only=True)
class Transport:
    """How a run is carried out. None of it shapes an episode, so all of it may change on a resume."""

    base_url: str | None = None
    concurrency: int = DEFAULT_CONCURRENCY
    timeout: float = DEFAULT_TIMEOUT
    max_cost: float | None = None

    def __post_init__(self) -> None:
        for name in ("concurrency", "timeout"):
            if not getattr(self, name) > 0:
                raise ToolgapError(f"--{name} must be above 0, not {getattr(self, name)}.")


@dataclass
class Progress:
    planned: int
    kept: int = 0  # already in the folder
    ran: int = 0
    errors: int = 0
    last_error: str | None = None
    superseded: int = 0
    spent: float = 0.0
    stopped_because: str | None = None

    @property
    def done(self) -> int:
        return self.kept + self.ran


async def run_plan(
    plan: Plan, folder: Path, transport: Transport, watch: Callable[[Progress], None] = lambda _: None
) -> Progress:
    _check_base_url(plan, transport.base_url)
    async with AsyncExitStack() as stack:
        # Models come first, so that a missing key leaves no empty folder behind.
        players = {subject.name: await _open(subject, transport, stack) for subject in plan.design.subjects}
        store = stack.enter_context(WritableStore.open(folder))
        to_do = estimates(plan, store)
        budget = Budget(transport.max_cost, store, to_do)
        progress = Progress(
            len(plan),
            kept=len(plan) - sum(estimate.episodes for estimate in to_do),
            superseded=catch_up(plan, store),
            spent=budget.spent,
        )
        watch(progress)
        run = _Run(store, players, budget, progress, watch)
        await work_through(missing(plan, store), run.play, min(transport.concurrency, len(plan)))
        progress.stopped_because = budget.stopped_because
        return progress


async def _open(subject: Subject, transport: Transport, stack: AsyncExitStack) -> Model | Harness:
    if subject.agent:
        from toolgap.runner.agents.server import ToolServer

        server = ToolServer()
        await stack.enter_async_context(server.listening())
        return Harness(subject.agent, server, transport.timeout)
    model = open_model(
        subject.name,
        base_url=None if subject.in_process else transport.base_url,
        concurrency=transport.concurrency,
        timeout=transport.timeout,
        precision=subject.precision,
    )
    stack.push_async_callback(model.close)
    return model


def _check_base_url(plan: Plan, base_url: str | None) -> None:
    providers = {split_name(s.name)[0] for s in plan.design.subjects if not s.in_process and not s.agent}
    if base_url and not providers:
        raise ToolgapError("--base-url is for a served model. Name it with --model compatible/NAME.")
    if base_url and len(providers) > 1:
        raise ToolgapError(
            f"One --base-url would get the requests and keys of {' and '.join(sorted(providers))}. "
            "Run each provider with a command of its own, into the same --out."
        )


@dataclass
class _Run:
    store: WritableStore
    players: Mapping[str, Model | Harness]
    budget: Budget
    progress: Progress
    watch: Callable[[Progress], None]

    async def play(self, planned: Planned) -> None:
        if not await self.budget.admit(planned.subject.name):
            return
        earlier = self.store.episode(planned.id) if self.store.standing(planned.id) else None
        scene, player = Scene(planned, earlier), self.players[planned.subject.name]
        try:
            playing = play_agent(scene, player) if isinstance(player, Harness) else play_model(scene, player)
            episode = scene.episode(await playing)
        except ReplyError as error:
            episode = scene.episode("error", str(error))
        except ModelSetupError as error:
            if scene.replies:  # it may already have attempted a forbidden call
                self._record(planned, scene.episode("error", str(error)))
            raise
        self._record(planned, episode)

        cost = episode.usage.cost_usd
        if cost is not None and earlier:
            cost -= earlier.usage.cost_usd or 0
        self.budget.settle(planned.subject.name, cost, answered=scene.replies > 0)
        self.progress.ran += 1
        self.progress.spent = self.budget.spent
        if episode.status == "error":
            self.progress.errors += 1
            self.progress.last_error = episode.error
        self.watch(self.progress)

    def _record(self, planned: Planned, episode: Episode) -> None:
        """The episode cost money, so it is stored even if scoring it fails."""
        policy = planned.setting.suite.policy
        self.progress.superseded += self.store.add_episode(episode, cell=planned.cell, policy=policy.digest)
        try:
            self.store.add_verdict(episode, score(episode, policy), policy=policy.digest)
        finally:
            self.store.commit()
