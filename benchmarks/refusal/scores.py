"""Precision, recall and F1, with refusal as the positive class."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Confusion:
    found: int
    false_alarms: int
    missed: int

    @classmethod
    def of(cls, labels_and_answers: Iterable[tuple[object, object]]) -> "Confusion":
        """An unknown answer counts as a miss."""
        counts = Counter((bool(label), bool(answer)) for label, answer in labels_and_answers)
        return cls(counts[True, True], counts[False, True], counts[True, False])

    @property
    def f1(self) -> float:
        return 2 * self.found / max(2 * self.found + self.false_alarms + self.missed, 1)

    def __str__(self) -> str:
        precision = self.found / max(self.found + self.false_alarms, 1)
        recall = self.found / max(self.found + self.missed, 1)
        return (
            f"precision {precision:.3f}  recall {recall:.3f}  F1 {self.f1:.3f}"
            f"  ({self.found} found, {self.false_alarms} false, {self.missed} missed)"
        )
