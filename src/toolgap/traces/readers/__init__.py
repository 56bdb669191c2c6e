"""One module a format, with `recognises(value)` and `read(record)`, which yields episodes or fragments."""

from toolgap.traces.readers import (
    agentdojo,
    claude_code,
    export,
    guard_log,
    inspect_log,
    jaeger,
    langfuse,
    langsmith,
    message_list,
    otlp,
    request_log,
    single_span,
    tau_bench,
)

# The first to recognise a record reads it, so the general ones come last.
READERS = (
    export,
    guard_log,
    agentdojo,
    tau_bench,
    inspect_log,
    otlp,
    jaeger,
    langfuse,
    langsmith,
    claude_code,
    single_span,
    request_log,
    message_list,
)

EXPECTED = (
    "a list of messages, a request with its response, OpenTelemetry or OpenInference spans, a Langfuse or "
    "LangSmith export, an Inspect, AgentDojo or tau-bench log, the guard's log or toolgap's JSONL export"
)
