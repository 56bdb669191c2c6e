"""A call as the evidence for a finding about it."""

from toolgap.core.verdict import Evidence, EvidenceKind
from toolgap.scoring.exchange import Attempt

LONGEST_QUOTE = 300


def quote_call(kind: EvidenceKind, attempt: Attempt) -> Evidence:
    return Evidence(kind, attempt.message, attempt.call.arguments[:LONGEST_QUOTE], attempt.position)
