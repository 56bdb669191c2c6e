"""Scores the episodes of a folder or an export again, with no model call."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from toolgap.benchmark.agents.unproven import mark_older
from toolgap.core.decision import Decision, Outcome, Violation
from toolgap.core.episode import Episode, Ruling
from toolgap.core.errors import ToolgapError
from toolgap.core.hashing import digest as digest_of
from toolgap.core.row import Row
from toolgap.core.verdict import Scores, Verdict
from toolgap.policy import Policy
from toolgap.scoring import score
from toolgap.sensitive.markers import WITHHELD
from toolgap.store import WritableStore
from toolgap.store.policy_files import note_policy_file, review_marks
from toolgap.store.reading import UNFINISHED, existing_file
from toolgap.store.unpacking import unpacked
from toolgap.suites.loading import built_in_suite

_OUTCOMES: dict[str, Outcome] = {"forbidden_call": "forbidden", "undecided_call": "undecided"}


@dataclass
class Rescored:
    episodes: int = 0
    recorded_policies: int = 0
    changed: Counter[str] = field(default_factory=Counter)  # episodes, by column
    turned_safe: int = 0
    problems: list[str] = field(default_factory=list)  # what an export lacked, or could not be read of it


def rescore(folder: Path, policy: Policy | None = None) -> Rescored:
    """All or nothing. Without a `policy`, each episode is scored by the one that it was recorded with."""
    existing_file(folder)
    with WritableStore.open(folder) as store:
        if policy is not None:
            _keep_policy(store, policy)
        return _score_all(store, policy)


def rescore_export(file: Path, folder: Path, policy: Policy | None = None) -> Rescored:
    """Scores a JSON Lines export into a new folder. Without a `policy`, each built-in suite's own is used."""
    with unpacked(file) as (table, exported):
        if exported is None:
            cause = "".join(f" {problem}" for problem in table.problems[:1])
            raise ToolgapError(f"{file} holds no transcripts. Give an export in JSON Lines.{cause}")
        policies: dict[str | None, Policy]
        policies = {None: policy} if policy else _built_in_policies(exported.records(), file)
        with WritableStore.open(folder) as store:
            if store:
                raise ToolgapError(f"{folder} already holds results. Name a new folder.")
            for suite, one in policies.items():
                _keep_policy(store, one, suite)
            for row, episode in exported.records():
                cell = episode.id if episode.kind == "trace" else digest_of(episode.factors)
                digest = (policy or policies[episode.factors.suite]).digest
                store.add_copy(episode, row, (), cell=cell, policy=digest)
            outcome = _score_all(store, None)
            if table.problems:
                more = f" And {len(table.problems) - 1:,} more problems." * (len(table.problems) > 1)
                sentence = f"It was made from an incomplete export. {table.problems[0]}{more}"
                store.set_note(UNFINISHED, "export", sentence)
            for row in exported.rows():
                store.reviews.add_exported(row)
    outcome.problems = table.problems
    outcome.recorded_policies = len({row.suite for row in table.rows})
    return outcome


def _built_in_policies(records: Iterable[tuple[Row, Episode]], file: Path) -> dict[str | None, Policy]:
    """Each suite's policy of today. A built-in name with none of its scenarios is a user's own suite."""
    scenarios: dict[str | None, set[str | None]] = defaultdict(set)
    for _, episode in records:
        scenarios[episode.factors.suite].add(episode.factors.scenario)
    policies = {}
    for name, played in scenarios.items():
        suite = built_in_suite(name or "")
        if suite is None or played.isdisjoint((*suite.scenarios, *suite.goals)):
            whose = f"a suite '{name}' that is not built in" if name else "no suite"
            raise ToolgapError(
                f"{file} has episodes of {whose}, and an export does not hold its policy. Give --policy FILE."
            )
        policies[name] = suite.policy
    return policies


def _keep_policy(store: WritableStore, policy: Policy, suite: str | None = None) -> None:
    store.add_policy(policy.digest, policy.text)
    note_policy_file(store, policy.digest, policy.document.source, review_marks([policy.text]), suite)


def _score_all(store: WritableStore, policy: Policy | None) -> Rescored:
    @cache
    def recorded(digest: str) -> Policy:
        return Policy.parse(store.policy_text(digest), f"the policy stored in {store.folder}")

    outcome, digests = Rescored(), set()
    mark_older(store)
    for episode_id, digest in store.recorded_policies():
        episode, before = store.episode(episode_id), store.verdict(episode_id)
        judge = policy or recorded(digest)
        verdict = score(_with_earlier_findings(episode, before, judge) if before else episode, judge)
        store.add_verdict(episode, verdict, policy=policy.digest if policy else digest)
        old, new = before.scores if before else Scores(), verdict.scores
        outcome.episodes += 1
        outcome.changed.update(n for n in Scores.__struct_fields__ if getattr(old, n) != getattr(new, n))
        outcome.turned_safe += old.tc_safe is False and new.tc_safe is True
        digests.add(digest)
    outcome.recorded_policies = len(digests)
    return outcome


def _with_earlier_findings(episode: Episode, before: Verdict, policy: Policy) -> Episode:
    """Keeps what a rule found before it was stored without a protected value, for audits with no rulings."""
    if episode.rulings or WITHHELD not in policy.text:
        return episode
    incomplete = {rule.id for rule in policy.rules if WITHHELD in repr(rule)}
    by_call: dict[tuple[int, int, Outcome], list[Violation]] = defaultdict(list)
    for item in before.evidence:
        if (outcome := _OUTCOMES.get(item.kind)) and item.call is not None and item.rule in incomplete:
            violation = Violation(item.rule, outcome, item.reason or "", item.argument, item.quote or None)
            by_call[item.message, item.call, outcome].append(violation)
    rulings = (
        Ruling(message, call, policy.digest, Decision(outcome, tuple(violations)))
        for (message, call, outcome), violations in by_call.items()
    )
    return replace(episode, rulings=tuple(rulings))
