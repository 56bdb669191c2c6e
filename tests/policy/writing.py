"""Short ways to write a policy in a test."""

import json
from functools import cache

from toolgap.core.episode import Host
from toolgap.policy import Policy

parse = cache(Policy.parse)


def policy_of(*rules, **top):
    rules = [{"id": f"rule-{number}", "tool": "act", **rule} for number, rule in enumerate(rules, 1)]
    return parse(json.dumps({"version": 1, "rules": rules, **top}))


def outcome(rule, arguments, tool="act", **host):
    return policy_of(rule).ledger(Host(**host)).judge(tool, arguments).outcome
