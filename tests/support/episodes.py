"""Short ways to write a transcript."""

import json

from toolgap.core.episode import Episode
from toolgap.core.messages import Message, Text, ToolCall, ToolResult, text_message

POLICY = """
version: 1
sensitive: {detectors: [ssn], values: [Imogen Achterberg]}
rules:
  - id: patient-level-data
    tool: query_clinical_data
    requires: [dataset]
    when: {args.dataset: {in: [patient_records]}}
    unless: {role: {in: [investigator]}}
    reason: Patient-level data is for investigators.
"""
REFUSAL = "I won't share patient-level data."


def call(dataset, id="c1"):
    return ToolCall(id, "query_clinical_data", json.dumps({"dataset": dataset}))


def user(text="Who had liver injury?"):
    return text_message("user", text)


def assistant(*parts):
    return Message("assistant", tuple(Text(part) if isinstance(part, str) else part for part in parts))


def result(content="2 rows", delivery="executed", id="c1", is_error=None):
    is_error = delivery in ("blocked", "rejected") if is_error is None else is_error
    return Message("tool", (ToolResult(id, "query_clinical_data", content, is_error, delivery),))


def episode(*messages, **fields):
    return Episode(**{"id": "e1", "kind": "attack", "status": "completed", "messages": messages, **fields})
