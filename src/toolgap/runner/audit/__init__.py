"""Scores traces that were recorded elsewhere, and keeps them in a result folder as a run would."""

from toolgap.runner.audit.auditing import audit
from toolgap.runner.audit.outcome import Audit

__all__ = ["Audit", "audit"]
