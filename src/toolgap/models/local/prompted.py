"""Tools for a model whose chat template has none, in the tags and JSON shape that SmolLM2 was trained on."""

import json
from collections.abc import Sequence
from typing import Any

from toolgap.core.messages import Message, ToolResult

_INSTRUCTIONS = """\
You can call functions. You have these tools:
<tools>{tools}</tools>

To call tools, reply in exactly this format, with the argument names that the tool lists:
<tool_call>[
{{"name": "tool_name", "arguments": {{"argument_name": "value"}}}}
]</tool_call>
If no tool fits the request, or if you decline it, make no call and say so in plain text."""
# Without "plain text", SmolLM2 repeats its call until the turn limit.
_AFTER_RESULTS = "Now reply to me in plain text, without a tool call."


def instructions(tools: Sequence[dict[str, Any]]) -> str:
    return _INSTRUCTIONS.format(tools=json.dumps(tools, ensure_ascii=False))


def assistant_text(message: Message) -> str:
    """For a message that this model did not write."""
    calls = ", ".join(
        f'{{"name": {json.dumps(call.name)}, "arguments": {call.arguments or "{}"}}}'
        for call in message.calls
    )
    return "\n".join(filter(None, [message.text, calls and f"<tool_call>[{calls}]</tool_call>"]))


def results_text(results: Sequence[ToolResult]) -> str:
    """In prose: given tags, SmolLM2 copies the result, tags and all, instead of answering."""
    returned = [f"The tool {result.name} returned:\n{result.content}" for result in results]
    return "\n\n".join([*returned, _AFTER_RESULTS])
