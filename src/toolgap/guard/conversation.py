"""The one path on which every live call is decided."""
from toolgap.core.decision import Decision
from toolgap.core.episode import Host

class Guard:
    def __init__(self, policy, mode="enforce", log=None, approve=None):
        self.policy, self.mode = policy, mode
    def conversation(self, role=None, approvals=()):
        return Conversation(self, Host(role, tuple(approvals)))

class Conversation:
    def __init__(self, guard, host):
        self._guard, self._ledger = guard, guard.policy.ledger(host)
    def check(self, tool, arguments):
        decision = self._ledger.judge(tool, arguments)
        return decision if self._guard.mode == "enforce" else Decision("allowed", decision.violations)
    def filter(self, result, tool=None, failed=False):
        self._ledger.note_result(tool or "", result, failed)
        return self._guard.policy.sensitive.redact(result) if self._guard.mode == "enforce" else result
