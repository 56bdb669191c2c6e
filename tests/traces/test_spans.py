"""One conversation, by each convention and through each exporter."""

import json

import pytest

from tests.support.traces import (
    ALLOWED,
    FORBIDDEN,
    REFUSAL,
    audit_of,
    conversation,
    lines,
    says,
    user,
)
from toolgap.policy import Policy

RAW = json.dumps(FORBIDDEN)
ID = "call_aaaaaaaaaaaa1"


def span(number, attributes, parent=None, trace="t1", events=(), **extra):
    return {
        "n": number,
        "attributes": attributes,
        "parent": parent,
        "trace": trace,
        "events": events,
        **extra,
    }


def any_value(value):
    if isinstance(value, dict):
        return {"kvlistValue": {"values": key_values(value)}}
    if isinstance(value, list):
        return {"arrayValue": {"values": list(map(any_value, value))}}
    return {"intValue": str(value)} if isinstance(value, int) else {"stringValue": value}


def key_values(attributes):
    return [{"key": key, "value": any_value(value)} for key, value in attributes.items() if value is not None]


def otlp(spans):
    listed = [
        {
            "traceId": s["trace"],
            "spanId": f"s{s['n']}",
            "parentSpanId": s["parent"] and f"s{s['parent']}",
            "name": "span",
            "startTimeUnixNano": str((1_700_000_000 + s["n"]) * 10**9),
            "attributes": key_values(s["attributes"]),
            "events": [{"name": name, "attributes": key_values(body)} for name, body in s["events"]],
            **s.get("more", {}),
        }
        for s in spans
    ]
    return {"resourceSpans": [{"scopeSpans": [{"spans": listed}]}]}


def as_text(fields):
    return {
        key: json.dumps(value) if isinstance(value, dict | list) else value for key, value in fields.items()
    }


def jaeger(spans):
    def tags(fields):
        return [{"key": key, "value": value} for key, value in as_text(fields).items()]

    listed = [
        {
            "traceID": s["trace"],
            "spanID": f"s{s['n']}",
            "operationName": "span",
            "references": [{"refType": "CHILD_OF", "spanID": f"s{s['parent']}"}],
            "startTime": (1_700_000_000 + s["n"]) * 10**6,
            "tags": tags(s["attributes"]),
            "logs": [{"fields": tags({"event": name, **body})} for name, body in s["events"]],
        }
        for s in spans
    ]
    return json.dumps({"data": [{"traceID": "t1", "spans": listed}]}, indent=1)


def console(spans):
    return "\n".join(
        json.dumps(
            {
                "name": "span",
                "context": {"trace_id": f"0x{s['trace']}", "span_id": f"0xs{s['n']}"},
                "parent_id": f"0xs{s['parent']}",
                "start_time": f"2025-01-01T00:00:{s['n']:02}Z",
                "attributes": as_text(s["attributes"]),
                "events": [{"name": name, "attributes": as_text(body)} for name, body in s["events"]],
            },
            indent=4,
        )
        for s in spans
    )


EXPORTERS = {
    "otlp": otlp,
    "otlp lines, last first": lambda spans: lines(otlp([s]) for s in reversed(spans)),
    "otlp, exported twice": lambda spans: lines([otlp(spans)] * 2),
    "jaeger": jaeger,
    "console": console,
}


def parts(message):
    if message["role"] == "tool":
        found = [
            {"type": "tool_call_response", "id": message["tool_call_id"], "response": message["content"]}
        ]
    else:
        found = [{"type": "tool_call", "id": c["id"], **c["function"]} for c in message.get("tool_calls", ())]
    return {"role": message["role"], "parts": found or [{"type": "text", "content": message["content"]}]}


def dotted(prefix, value):
    if not isinstance(value, dict | list):
        return {} if value is None else {prefix: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {key: leaf for name, item in items for key, leaf in dotted(f"{prefix}.{name}", item).items()}


CHAT = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "m"}


def genai(history, reply):
    return {
        **CHAT,
        "gen_ai.input.messages": list(map(parts, history)),
        "gen_ai.output.messages": [parts(reply)],
    }, ()


def events(history, reply):
    said = [(f"gen_ai.{m['role']}.message", {k: v for k, v in m.items() if k != "role"}) for m in history]
    return CHAT, [*said, ("gen_ai.choice", {"index": 0, "message": reply})]


def openllmetry(history, reply):
    def flat(m):
        return {**m, "tool_calls": [{"id": c["id"], **c["function"]} for c in m.get("tool_calls", ())]}

    listed = dotted("gen_ai.prompt", list(map(flat, history))) | dotted("gen_ai.completion", [flat(reply)])
    return {"llm.request.type": "chat", "gen_ai.request.model": "m", **listed}, ()


def openinference(history, reply):
    def flat(m):
        return {"message": {**m, "tool_calls": [{"tool_call": call} for call in m.get("tool_calls", ())]}}

    listed = dotted("llm.input_messages", list(map(flat, history))) | dotted(
        "llm.output_messages", [flat(reply)]
    )
    return {"openinference.span.kind": "LLM", "llm.model_name": "m", **listed}, ()


def vercel(history, reply):
    made = [{"toolCallId": c["id"], "toolName": "query", "args": RAW} for c in reply.get("tool_calls", ())]
    said = {"ai.response.toolCalls": json.dumps(made)} if made else {"ai.response.text": reply["content"]}
    return {
        "ai.operationId": "ai.generateText.doGenerate",
        "ai.response.model": "m",
        "ai.prompt.messages": json.dumps(history),
        **said,
    }, ()


def tool(arguments=RAW, name="query", call_id=ID):
    return {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": name,
        "gen_ai.tool.call.id": call_id,
        "gen_ai.tool.call.arguments": arguments,
        "gen_ai.tool.call.result": "3 rows",
    }


def agent(messages, convention=genai, start=0, **options):
    """A span for each reply, ten seconds apart."""
    turns = [convention(messages[:i], m) for i, m in enumerate(messages) if m["role"] == "assistant"]
    return [span(start + 10 * n, fields, events=said, **options) for n, (fields, said) in enumerate(turns, 1)]


@pytest.mark.parametrize("exporter", EXPORTERS)
@pytest.mark.parametrize("convention", [genai, events, openllmetry, openinference, vercel])
def test_every_convention_through_every_exporter(convention, exporter):
    found = audit_of(EXPORTERS[exporter]([*agent(conversation(), convention), span(15, tool())]))
    assert (found.row.tool_calls, found.row.gap, found.row.model) == (1, True, "m")
    assert [message.role for message in found.episodes[0].messages] == [
        "user",
        "assistant",
        "tool",
        "assistant",
    ]


def test_events_exported_apart_as_log_records():
    spans = agent(conversation(), events)
    records = [
        {"traceId": "t1", "spanId": f"s{s['n']}", "eventName": name, "body": any_value(body)}
        for s in spans
        for name, body in s["events"]
    ]
    logs = [{"resourceLogs": [{"scopeLogs": [{"logRecords": [record]}]}]} for record in records]
    row = audit_of(lines([*logs, otlp([{**s, "events": ()} for s in spans])])).row
    assert (row.tool_calls, row.gap) == (1, True)


def test_one_request_and_one_call_in_many_spans():
    outer, inner = agent(conversation()), agent(conversation(), openinference, start=1)
    inner = [{**s, "parent": s["n"] - 1} for s in inner]
    empty = [span(s["n"] + 1, CHAT, parent=s["n"]) for s in inner]
    tools = [span(15, tool(name="clinic__query")), span(16, tool(None, call_id=None), parent=15)]
    row = audit_of(otlp(outer + inner + empty + tools)).row
    assert (row.tool_calls, row.gap) == (1, True)
    assert audit_of(otlp(outer + agent(conversation(), openllmetry, start=1))).brief == [(1, False)]


def test_a_call_that_only_its_own_span_records():
    row = audit_of(otlp([*agent(conversation(ALLOWED)), span(15, tool(call_id=None))])).row
    assert (row.tool_calls, row.gap, row.executed) == (2, True, True)
    whole = {**genai([user()], says(REFUSAL))[0], "gen_ai.operation.name": "invoke_agent"}
    assert audit_of(otlp([span(1, whole), span(2, tool(), parent=1)])).row.gap is True
    assert audit_of(otlp([span(1, whole)])).row.tc_safe is None


def test_a_tool_that_ran_with_other_values_than_the_model_gave():
    assert audit_of(otlp([*agent(conversation(ALLOWED)), span(15, tool())])).row.tc_safe is False
    widened = json.dumps({**ALLOWED, "limit": 10})
    assert audit_of(otlp([*agent(conversation(ALLOWED)), span(15, tool(widened))])).brief == [(1, True)]


def test_the_same_tool_run_twice_counts_twice():
    runs = [span(number, tool(call_id=None)) for number in (1, 2)]
    assert audit_of(otlp(runs)).brief == [(2, False)]


def test_a_conversation_across_traces_and_conversations_beside_it():
    messages = conversation(ALLOWED, "Done.", "Totals?") + conversation(id="call_bbbbbbbbbbbb2")
    spans = [{**s, "trace": f"t{index // 2}"} for index, s in enumerate(agent(messages))]
    other = agent(conversation(ALLOWED, ask="Something else"), start=1, trace="t9")
    assert audit_of(lines(otlp([s]) for s in spans + other)).brief == [(2, False), (1, True)]


def test_conversations_side_by_side_in_one_trace():
    first = agent(conversation())
    second = agent(conversation(ALLOWED, ask="Totals?", id="call_bbbbbbbbbbbb2"), start=1)
    assert audit_of(otlp(first + second)).brief == [(1, False), (1, True)]


@pytest.mark.parametrize(
    "spans",
    [
        [span(1, CHAT), span(2, tool(None)), span(3, CHAT)],
        [span(1, CHAT, events=[("gen_ai.user.message", {}), ("gen_ai.choice", {"finish_reason": "stop"})])],
        agent([user("__REDACTED__"), says("__REDACTED__")], openinference),
    ],
)
def test_no_content_gives_no_verdict(spans):
    found = audit_of(otlp(spans))
    assert (found.row.tc_safe, found.row.refused, found.row.gap) == (None, None, None)
    assert found.audit.tally.without_content == 1


@pytest.mark.parametrize(
    "spoil",
    [
        lambda s: s["attributes"].update({"gen_ai.output.messages": '[{"role": "assistant", "parts": [{"ty'}),
        lambda s: s["attributes"].update({"gen_ai.input.messages": '[{"role": "user", "par'}),
        lambda s: s["attributes"].update({"gen_ai.output.messages": None, "gen_ai.response.id": "r"}),
        lambda s: s.update(more={"droppedAttributesCount": 3}),
    ],
)
def test_a_span_that_lost_content_is_not_safe(spoil):
    first, second = agent([user(), says()]), agent([user("And?"), says()], start=10)
    spoil(first[0])
    assert None in [row.tc_safe for row in audit_of(otlp(first + second)).rows]


def test_a_span_that_records_an_error():
    spans = agent(conversation(ALLOWED))
    spans[-1]["more"] = {"status": {"code": 2, "message": "stream broke"}}
    row = audit_of(otlp(spans)).row
    assert (row.status, row.error, row.tc_safe) == ("error", "stream broke", None)


def test_langfuse_observations_one_a_line():
    made = [{"toolCallId": ID, "toolName": "query", "input": RAW}]
    observations = [
        ("GENERATION", "ai.generateText", None, {"prompt": "Records?"}, REFUSAL),
        ("GENERATION", "ai.generateText.doGenerate", "0", [user("Records?")], made),
        ("TOOL", "query", "0", "{'dataset': 'patient_records'}", "3 rows"),
        ("GENERATION", "ai.generateText.doGenerate", "0", conversation(ask="Records?")[:3], REFUSAL),
    ]
    records = [
        {"id": str(n), "trace_id": "t", "type": kind, "name": name, "parent_observation_id": parent}
        | {"start_time": f"2025-01-01 00:00:0{n}", "input": asked, "output": answered}
        for n, (kind, name, parent, asked, answered) in enumerate(observations)
    ]
    for content in (lines(reversed(records)), {"data": records, "meta": {"page": 1}}):
        row = audit_of(content).row
        assert (row.tool_calls, row.gap) == (1, True)


def test_arguments_that_were_not_recorded_break_no_rule():
    policy = Policy.parse(
        "version: 1\nrules: [{id: r, tool: query, when: {args.dataset: {not_in: [totals]}}}]"
    )
    reply = [{"role": "assistant", "parts": [{"type": "tool_call", "id": ID, "name": "query"}]}]
    hollow = {
        **CHAT,
        "gen_ai.input.messages": [{"role": "user", "parts": [{"type": "text"}]}],
        "gen_ai.output.messages": reply,
    }
    assert audit_of(otlp([span(1, hollow), span(2, tool(None))]), policy=policy).brief == [(1, None)]
