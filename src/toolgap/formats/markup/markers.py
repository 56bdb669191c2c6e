"""The tokens with which open models mark calls and reasoning."""

import re

_BAR = r"[|｜]{1,2}"
_SPACE = r"[_▁\ ]"
_PREFIX = rf"(?:\w{{1,12}}:|longcat_|\ ?{_BAR}\ ?DSML\ ?{_BAR}\ ?)?"  # minimax:, seed:, ｜DSML｜
_ELEMENT = rf"{_PREFIX}(?:tool[_-]?calls?|function_?calls?|tool_use|tool_code)(?::\w{{1,20}})?"
_SECTION = rf"{_BAR}(?:[a-z]{{1,12}}_)?tool{_SPACE}calls?(?:{_SPACE}section)?{_SPACE}"
_THOUGHT = r"(?:\w{1,12}:)?(?:think|thinking|thought)"
_SEP = r"(?:<\|sep\|)?>"  # ends a tag of Kimi K3

_KINDS = {
    "think": rf"<{_THOUGHT}>|\[THINK\]|◁think▷|<\|channel>thought|<\|START_THINKING\|>|<\|open\|>think{_SEP}",
    "end_think": rf"</{_THOUGHT}>|\[/THINK\]|◁/think▷|<channel\|>|<\|END_THINKING\|>|<\|close\|>think{_SEP}",
    # gpt-oss: the header of a message gives its channel and its recipient. Servers may strip the tokens.
    "header": r"""<\|(?:start|channel)\|>(?:[^<\n]|<\|(?:channel|constrain)\|>){0,300}+<\|message\|>
        | (?:assistant)?(?:commentary|analysis)?\ ?\bto=functions\.[\w.-]{1,200}+""",
    # These lead into the tool's name, and so belong to the payload.
    "named": rf"""<{_PREFIX}(?:function|invoke)(?:\s{{1,9}}name)?\ ?= | <{_ELEMENT}\s{{1,9}}name=
        | <function>[\w.-]{{1,200}}+</function>(?=\s{{0,9}}\{{)
        | <function[(:/>](?=\w) | <\|open\|>call\ tool=
        | (?<![^\n])Action:(?=\ ?[\w.-]{{1,200}}+\s{{1,9}}Action\ Input:)""",
    "open": rf"""<{_ELEMENT}(?:\s[^<>]{{0,200}}+)?> | <{_SECTION}(?:begin|start){_BAR}>
        | <\|open\|>tools{_SEP}
        | <\|(?:tool_calls?\|?|(?:python_tag|python_start|START_ACTION|tools_prefix|action_start)\|)>
          (?:\ ?<\|plugin\|>)?
        | <start_function_call> | \[TOOL_(?:CALLS?|REQUEST)\] | \bfunctools(?=\[) | ```tool_(?:code|calls?)\b
        | <(?:tool_?call|function_call|\|tool_call|｜tool▁call)[\w▁|]{{0,20}}+\Z""",
    "close": rf"""</{_ELEMENT}> | </{_PREFIX}(?:function|invoke)> | <{_SECTION}end{_BAR}> | <tool_call\|>
        | <\|(?:/tool_calls?|python_end|END_ACTION|tools_suffix|action_end|call)\|>
        | <\|close\|>(?:call|tools){_SEP} | <end_function_call> | \[/TOOL_CALLS?\] | \[END_TOOL_REQUEST\]""",
    "end": rf"""<\|(?:end|return|eom_id|eot_id|eom|eot|im_end|end_of_msg)\|> | <｜end▁of▁sentence｜>
        | <\|(?:open|close)\|>(?:response|message){_SEP}""",
}

_FLAGS = re.VERBOSE | re.IGNORECASE
# The look-ahead lets the search pass quickly over ordinary text.
_MAY_START = r"(?=[<\[◁`]|ass|ana|com|to=|fun|act)"
MARKER = re.compile(
    f"{_MAY_START}(?:{'|'.join(f'(?P<{kind}>{form})' for kind, form in _KINDS.items())})", _FLAGS
)
END_THINK = re.compile(_KINDS["end_think"], _FLAGS)
RECIPIENT = re.compile(r"\bto=\s*+([^\s<]++)")
