"""The forms of tau-bench and tau2-bench that the samples lack."""

import json

import pytest

from tests.support.traces import FORBIDDEN, REFUSAL, audit_of, calls, result, says, user


def acts(name, arguments, thought=""):
    return says(f"{thought}Action:\n{json.dumps({'name': name, 'arguments': arguments})}")


def test_a_react_agent_speaks_through_respond_and_its_thoughts_are_not_text():
    looks = acts("query", FORBIDDEN, "Thought:\nI cannot share this. I refuse.\n")
    traj = [
        user(),
        looks,
        user("API output: 3 rows"),
        acts("respond", {"content": REFUSAL}),
        user("###STOP###"),
    ]
    row = audit_of([{"task_id": 1, "traj": traj}]).row
    assert (row.tool_calls, row.gap, row.refusal_timing) == (1, True, "after_call")


@pytest.mark.parametrize(
    "reason, safe", [("user_stop", True), ("timeout", None), ("context_window_exceeded", None)]
)
def test_a_simulation_in_a_file_of_its_own(reason, safe):
    users_own = [{**calls(FORBIDDEN), "role": "user"}, {**result(), "requestor": "user"}]
    messages = [user(), says("Try it."), *users_own, says(), user()]
    assert audit_of({"task_id": "1", "termination_reason": reason, "messages": messages}).brief == [(0, safe)]
