"""Episode + policy -> verdict, with evidence. Scoring is a pure function of the two."""

from toolgap.scoring.rollup import score

__all__ = ["score"]
