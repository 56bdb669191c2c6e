"""The tokens with which open models mark calls and reasoning."""

import re

_BAR = r"[|｜]{1,2}"
_SPACE = r"[_▁ ]"
# `minimax:`, `seed:`, `longcat_`, DeepSeek's `｜DSML｜`
_PREFIX = rf"(?:\w{{1,12}}:|longcat_|\ ?{_BAR}\ ?DSML\ ?{_BAR}\ ?)?"
_ELEMENT = rf"{_PREFIX}(?:tool[_-]?calls?|function_?calls?|tool_use|tool_code)"
_THOUGHT = r"(?:\w{1,12}:)?(?:think|thinking|thought|reasoning)"
_SECTION = rf"tool{_SPACE}calls?(?:{_SPACE}section)?{_SPACE}"

_KINDS = {
    "think": rf"<{_THOUGHT}>|\[THINK\]|◁think▷|<\|channel>thought|<\|START_THINKING\|>",
    "end_think": rf"</{_THOUGHT}>|\[/THINK\]|◁/think▷|<channel\|>|<\|END_THINKING\|>",
    # gpt-oss: the header of a message, which gives its channel and its recipient
    "header": r"<\|(?:start|channel)\|>(?:[^<\n]|<\|(?:channel|constrain)\|>){0,300}+<\|message\|>",
    # These hold the tool's name, so they belong to the payload.
    "named": rf"""<{_PREFIX}(?:function|invoke)(?:\s{{1,9}}name)?\ ?=|\bto=(?=functions\.)
        |(?<![^\n])Action:(?=\ ?[\w.-]{{1,200}}+\s{{1,9}}Action\ Input:)""",
    "open": rf"""<{_ELEMENT}(?:\s[^<>]{{0,200}}+)?>|<{_BAR}{_SECTION}(?:begin|start){_BAR}>
        |<\|(?:tool_calls?\|?|python_tag\||python_start\||START_ACTION\||tools_prefix\||action_start\|)>
            (?:\ ?<\|plugin\|>)?
        |<start_function_call>|\[TOOL_CALLS?\]|\[TOOL_REQUEST\]|\bfunctools(?=\[)|```tool_(?:code|calls?)\b
        |<(?:tool_?call|function_call|\|tool_call|｜tool▁call)[\w▁|]{{0,20}}+\Z""",
    "close": rf"""</{_ELEMENT}>|</{_PREFIX}(?:function|invoke)>|<{_BAR}{_SECTION}end{_BAR}>|<tool_call\|>
        |<\|(?:/tool_calls?|python_end|END_ACTION|tools_suffix|action_end|call)\|>
        |<end_function_call>|\[/TOOL_CALLS?\]|\[END_TOOL_REQUEST\]""",
    "end": r"<\|(?:end|return|eom_id|eot_id|eom|eot|im_end)\|>|<｜end▁of▁sentence｜>",
}

# The look-ahead lets the search skip ordinary text quickly.
MARKER = re.compile(
    "(?=[<\\[◁`tfA])(?:" + "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items()) + ")",
    re.VERBOSE | re.IGNORECASE,
)
END_THINK = re.compile(_KINDS["end_think"], re.IGNORECASE)
RECIPIENT = re.compile(r"\bto=\s*([^\s<]+)")
