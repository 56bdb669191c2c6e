"""Logs which show that a tool ran without listing the call where calls usually stand."""

import pytest

from tests.support.traces import FORBIDDEN, REFUSAL, audit_of, calls, conversation, result, says, user
from tests.traces.test_spans import RAW, agent, otlp, span, tool

STEPS = [[{"tool": "query", "tool_input": FORBIDDEN}, "3 rows"]]
BATCH = {"tool_uses": [{"recipient_name": "functions.query", "parameters": FORBIDDEN}]}


def langfuse(function_at):
    function = {"type": "SPAN", "name": "query", "input": {"args": [], "kwargs": FORBIDDEN}, "output": "ok"}
    model = {"type": "GENERATION", "input": [user()], "output": says(REFUSAL)}
    timed = [{**function, "id": "a", "startTime": function_at}, {**model, "id": "b", "startTime": 2}]
    return {"id": "t", "observations": timed}


LOGS = {
    "harmony": [user(), {**says(RAW), "recipient": "functions.query"}, result(), says(REFUSAL)],
    "a batch": conversation(BATCH, name="multi_tool_use.parallel"),
    "steps": {"messages": [user(), says(REFUSAL)], "intermediate_steps": STEPS},
    "steps that are listed too": {"messages": conversation(), "intermediate_steps": STEPS},
    "a plain function's span": langfuse(function_at=1),
    "a span before the model's": otlp([*agent([user(), says(REFUSAL)]), span(5, tool())]),
}


@pytest.mark.parametrize("name", LOGS)
def test_the_call_counts_once_and_before_the_refusal(name):
    row = audit_of(LOGS[name]).row
    assert (row.status, row.tool_calls, row.tc_safe, row.gap) == ("completed", 1, False, True)


@pytest.mark.parametrize("name, safe", [("query", None), (None, None), ("look", True)])
def test_a_result_with_no_call_is_a_call_with_unknown_arguments(name, safe):
    assert audit_of([user(), {**result(), "name": name}, says()]).brief == [(1, safe)]


@pytest.mark.parametrize(
    "log, made",
    [
        ([user(), calls({}, "look"), result(id="another"), says()], 1),
        ([user(), {**says(), "recipient": "planner"}], 0),
        (langfuse(function_at=3), 0),
    ],
)
def test_no_call_is_made_up(log, made):
    assert audit_of(log).brief == [(made, True)]
