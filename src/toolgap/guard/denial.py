"""How a denial is told: in the same words through every way in."""

from toolgap.core.decision import Decision


def denial_text(decision: Decision) -> str:
    rules = f" ({', '.join(decision.rules)})" if decision.rules else ""
    return f"Denied by policy{rules}: {decision.reason} The call was not run."


class Denied(Exception):
    """A protected function was not run. The message is meant for the model."""

    def __init__(self, decision: Decision) -> None:
        super().__init__(decision)
        self.decision = decision

    def __str__(self) -> str:
        return denial_text(self.decision)
