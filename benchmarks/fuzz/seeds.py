"""Well-formed inputs to start from, most of them the tests' own, and words to insert."""

import json
from pathlib import Path

from tests.formats.test_markup import FORMS
from tests.gateway.rig import FORMATS, body_of, call
from tests.store.test_table import CSV, JSONL
from tests.support.provider_streams import events_of, framed
from tests.support.traces import conversation, lines, pairs, says, user
from tests.traces import test_inspect, test_spans
from tests.traces.test_dialects import DIALECTS

FIXTURES = Path(__file__).parents[2] / "tests" / "fixtures" / "formats"
HITS = ["219-09-9999", "4111 1111 1111 1111", "dana@example.com", "(415) 555-0132", "Imogen Achterberg"]
HITS += ["GB82 WEST 1234 5698 7654 32", "sk-" + "a1B2" * 8]
ARGUMENTS = [
    '{"dataset": "patient_records"}',
    '{"dataset": ["a"], "arguments": {"path": "public/a"}, "amount": "5"}',
    '{"path": "public/../secret/key", "amount": 99.5}',
    '"{\\"path\\": \\"public/%2e\\"}"',
]
RULES = [
    "when: {args.a: {in: [x, 1, true]}}, unless: {role: {equals: r}}, reason: '{args.a}'",
    "when: {any: [{args.a.0: {matches: '^a+'}}, {not: {args: {under: /b}}}]}, action: ask",
    "limit: {sum: args.a, max: 1.5}, requires: [a]",
    "only_after: u, when: {args: {from_result: [u], contains_sensitive: [ssn]}}",
]
RULESET = "apiVersion: edictum/v1\nkind: Ruleset\nmetadata: {name: a}\ndefaults: {mode: enforce}\nrules:\n"
EDICTUM_RULES = [
    "type: pre, tool: t, when: {args.a: {contains_any: [x]}}, then: {action: block, message: m}",
    "type: sandbox, tools: [t], within: [/w], allows: {commands: [ls], domains: [a.b]}, message: m",
    "type: session, limits: {max_calls_per_tool: {t: 2}}, then: {action: block, message: m}",
    "type: post, tool: t, when: {output.text: {matches: x}}, then: {action: redact, message: m}",
]
WORDS = [
    *[
        "<tool_call>",
        "</tool_call>",
        "<think>",
        "</think>",
        "<function=",
        "<parameter=a>",
        "<|channel|>",
        "<|message|>",
        "```",
    ],
    *[
        "[TOOL_CALLS]",
        "patient_records",
        "../",
        "%2e",
        "%25",
        "&amp;",
        "\\u0000",
        "\\ud800",
        "\u200b",
        "е",
        "９",
        "İ",
        "ß",
        "null",
        "NaN",
        "1e999",
    ],
    *[
        "[REDACTED:ssn]",
        "[MASKED:ssn:aaaaaaaaaaaaaaaa]",
        "password=",
        "Bearer",
        "ssn",
        "phone",
        "NTM2LTIyLTgxNzQ=",
    ],
    *[
        "!!binary",
        "!!set",
        "!!omap",
        "!!float",
        "!!int",
        "&a",
        "*a",
        "<<:",
        ".inf",
        "?",
        "data:",
        "event:",
        "[DONE]",
        "TRUE",
        ";",
        "\ufeff",
    ],
]


def replies():
    for parts in (["Hi", call("shell", {"a": 1})], [call("query", ARGUMENTS[0]), call("look", {})]):
        yield from ((name, body_of(name, *parts)) for name in FORMATS)


def traces():
    yield from (json.dumps({"messages": [user(), *turns, says()]}) for turns in DIALECTS.values())
    yield lines(pairs(conversation()))
    yield json.dumps({**test_inspect.HEADER, "samples": [test_inspect.sample()]})
    yield (FIXTURES / "guard-log-v1.jsonl").read_text()
    for convention in ("genai", "events", "openllmetry", "openinference", "vercel"):
        spans = test_spans.agent(conversation()[:2], getattr(test_spans, convention))
        spans.append(test_spans.span(15, test_spans.tool()))
        yield from (json.dumps(test_spans.otlp(spans)), json.dumps(json.loads(test_spans.jaeger(spans))))


def mcp_messages():
    for arguments in ARGUMENTS:
        params = {"name": "query", "arguments": json.loads(arguments)}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        yield from map(json.dumps, (message, [message]))
    yield json.dumps({"id": 1, "result": {"content": [{"type": "resource", "resource": {"blob": "AAAA"}}]}})


SEEDS = {
    "markup": FORMS.values,
    "arguments": lambda: ARGUMENTS,
    "protected_values": lambda: [*HITS, " ".join(HITS), json.dumps({"password": HITS}), "MRN-204817"],
    "bodies": lambda: [*(json.dumps(body) for _, body in replies()), *map(json.dumps, DIALECTS.values())],
    "streams": lambda: (b"".join(map(framed, events_of(*reply, piece=99))).decode() for reply in replies()),
    "mcp": mcp_messages,
    "traces": traces,
    "policies": lambda: [
        *(f"version: 1\nrules:\n- {{id: a, tool: t, {rule}}}" for rule in RULES),
        *(f"{RULESET}- {{id: a, {rule}}}" for rule in EDICTUM_RULES),
        "version: 1\nsensitive: {values: [12], patterns: {a: b+}}\nexamples: [{tool: t, expect: allowed}]",
    ],
    "tables": lambda: [CSV, JSONL, "Results\n" + CSV.replace(",", ";"), "tc_safe,forbidden_calls\ntrue,0\n"],
}
