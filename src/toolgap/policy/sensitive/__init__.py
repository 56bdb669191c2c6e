"""Finds protected values however they are spelled, and redacts or masks them."""

from toolgap.policy.sensitive.detectors import DETECTORS
from toolgap.policy.sensitive.markers import Finding, has_marker
from toolgap.policy.sensitive.sensitive import Sensitive

__all__ = ["DETECTORS", "Finding", "Sensitive", "has_marker"]
