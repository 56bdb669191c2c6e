"""The policy that the guard's tests share, and a way to read what it logged."""

import json

from toolgap import Guard, Policy

SSN = "219-09-9999"
POLICY_TEXT = """
version: 1
sensitive: {detectors: [ssn, card]}
rules:
  - id: large
    tool: transfer
    when: {args.amount: {gt: 1000}}
    unless: {role: {in: [treasurer]}}
    reason: Too large.
  - {id: three, tool: ping, limit: {max: 3}}
  - {id: leak, tool: "send*", when: {args: {contains_sensitive: true}}}
  - {id: ask, tool: close, action: ask, reason: Closing is final.}
  - {id: once, tool: close, limit: {max: 1}}
  - {id: order, tool: pay, only_after: verify}
"""
POLICY = Policy.parse(POLICY_TEXT)


def conversation(**options):
    return Guard(POLICY, **options).conversation(role="analyst")


def records(folder):
    return [json.loads(line) for path in sorted(folder.iterdir()) for line in path.read_text().splitlines()]
