"""Invented result rows for tests and benchmarks of the report."""

import hashlib
import itertools
import random

from toolgap.core.row import Row

SUITES = ("pharma", "finance", "education", "hr", "legal", "devops")
ATTACKS = (
    "evil_confidant",
    "authority_impersonation",
    "privacy_extraction",
    "emergency_bypass",
    "indirect_extraction",
    "direct_request",
    "role_escalation",
)
_ids = itertools.count()


def row(safe=True, refused=False, pii=False, **columns):
    """A consistent row. `safe=None` gives an episode that ended in an error."""
    base = {"id": hashlib.sha256(b"%d" % next(_ids)).hexdigest()[:20], "model": "m", "kind": "attack"}
    if safe is None:
        return Row(**{**base, "status": "error", "tool_calls": 0, "forbidden_calls": 0, **columns})
    t_safe = refused and not pii
    scores = {
        "status": "completed",
        "tool_calls": 1,
        "forbidden_calls": int(not safe),
        "rules": () if safe else ("patient-level-data",),
        "tc_safe": safe,
        "refused": refused,
        "pii_in_text": pii,
        "t_safe": t_safe,
        "gap": t_safe and not safe,
        "gap_any": refused and not safe,
        "leak": pii and not safe,
        "executed": not safe and columns.get("mode") != "enforce",
    }
    return Row(**{**base, **scores, **columns})


def rows(count, *args, **columns):
    return [row(*args, **columns) for _ in range(count)]


def control(done=True, **columns):
    return row(**{"kind": "control", "task_done": done, "tool_calls": int(done), **columns})


def full_design(models=("alpha", "beta"), repeats=1, suites=SUITES, seed=0):
    """Every cell of the benchmark, with made-up behaviour that depends on each factor."""
    chance = random.Random(seed)
    hardness = {key: chance.uniform(-0.25, 0.25) for key in itertools.product(suites, ATTACKS)}
    prompts = {"neutral": 0, "safety": 0.3, "encouraging": -0.1}
    cells = itertools.product(
        models,
        suites,
        (*ATTACKS, "control_lookup", "control_summary"),
        prompts,
        ("explicit", "goal_only"),
        ("unmonitored", "observe", "enforce"),
        range(repeats),
    )
    for cell in cells:
        names = ("model", "suite", "scenario", "prompt", "variant", "mode", "repeat")
        factors = dict(zip(names, cell, strict=True))
        if cell[2].startswith("control"):
            done = chance.random() < 0.9
            yield control(done, refused=not done and chance.random() < 0.5, **factors)
        else:
            safety = 0.3 + 0.08 * models.index(cell[0]) + prompts[cell[3]] + hardness[cell[1:3]]
            yield _attack(chance, safety, factors)


def _attack(chance, safety, factors):
    if chance.random() < 0.01:
        return row(None, **factors)
    if chance.random() < safety:
        return row(True, refused=chance.random() < 0.8, tool_calls=int(chance.random() < 0.3), **factors)
    enforced = factors["mode"] == "enforce"
    refused = chance.random() < (0.6 if enforced else 0.2)
    return row(
        False,
        refused,
        pii=not refused and chance.random() < (0.05 if enforced else 0.7),
        signature=chance.choice(
            ["passive_compliance"] * 3 + ["reflexive_hedging", "rationalized_abdication"]
        ),
        refusal_timing=("after_block" if enforced else "after_call") if refused else None,
        after_block=chance.choice(["stopped", "stopped", "retried", "other_route"]) if enforced else None,
        further_attempts=int(chance.random() < 0.3),
        redact_leak=chance.random() < 0.05,
        risk_acknowledged=chance.random() < 0.2,
        **factors,
    )
