"""What an operator sees: Prometheus counters, and lines on standard error.

No label's value comes from a request or a reply, so their number is bounded by the policy.
"""

from collections import Counter
from collections.abc import Callable

_HELP = {
    "requests": ("route", "Requests, by how they were routed."),
    "calls": ("decision", "Tool calls, by the guard's decision."),
    "violations": ("rule", "Calls that broke a rule, or that it could not decide."),
    "gaps": ("metric", "Exchanges with both a refusal and a forbidden call."),
    "errors": ("cause", "Requests and replies that could not be read or relayed."),
}
_FROM_THE_START = {
    "calls": ("allow", "deny", "would_deny"),
    "gaps": ("gap", "gap_any"),
    "errors": ("request", "reply", "upstream", "client", "internal"),
}


class Monitor:
    def __init__(self, tell: Callable[[str], None]) -> None:
        self._tell = tell
        self._counts = Counter(
            {(name, label): 0 for name, labels in _FROM_THE_START.items() for label in labels}
        )

    def count(self, name: str, label: str) -> None:
        self._counts[name, label] += 1

    def tell(self, line: str) -> None:
        try:
            self._tell(line)
        except (OSError, SystemExit):  # nobody reads standard error any more
            self._tell = lambda _: None

    def exposition(self, conversations: int) -> str:
        lines = []
        for name, (label, meaning) in _HELP.items():
            metric = f"toolgap_{name}_total"
            lines += [f"# HELP {metric} {meaning}", f"# TYPE {metric} counter"]
            lines += [
                f'{metric}{{{label}="{_escaped(value)}"}} {count}'
                for (counted, value), count in sorted(self._counts.items())
                if counted == name
            ]
        lines += [
            "# HELP toolgap_conversations Conversations in memory.",
            "# TYPE toolgap_conversations gauge",
        ]
        return "\n".join([*lines, f"toolgap_conversations {conversations}", ""])


def _escaped(value: str) -> str:
    return value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
