import json

from toolgap.core.messages import Message, ToolResult, text_message
from toolgap.core.requests import Request, ToolSpec

TOOLS = (ToolSpec("query", "Reads data.", {"type": "object", "properties": {"dataset": {"type": "string"}}}),)
OPENING = (text_message("system", "Rules."), text_message("user", "Go."))


def answered(*turns):
    """The opening, then each assistant turn with a result for each of its calls."""
    messages = list(OPENING)
    for turn in turns:
        results = (ToolResult(call.id, call.name, f"result {n}") for n, call in enumerate(turn.calls))
        messages += [turn, Message("tool", tuple(results))]
    return tuple(messages)


def next_body(codec, reply_body):
    request = Request(answered(codec.decode_reply(reply_body).message), TOOLS)
    return json.loads(codec.encode_request(request, "m"))
