"""Reads what stands between a model's call markers. Models mix their forms, so any reader may apply."""

import re

from toolgap.core.messages import ToolCall
from toolgap.formats.bodies import json_object, json_text
from toolgap.formats.markup.brackets import STRING, closing, members
from toolgap.formats.markup.literals import as_json, is_json, python_calls, unquoted

NAME_KEYS = ("name", "tool", "tool_name", "function", "function_name", "recipient_name", "action")
ARGUMENT_KEYS = ("arguments", "parameters", "args", "params", "input", "tool_input", "action_input")
_WRAPPER_KEYS = ("function", "function_call", "tool_call", "tool_calls", "tool_uses")
_ASIDES = ("id", "type", "index", "call_id", "tool_call_id", "thought", "thoughts", "reason", "reasoning")
_DEEPEST_WRAPPER = 4

Reading = tuple[list[ToolCall], str]  # the calls, and the text after them

_FENCE = re.compile(r"\A```\w*+")
_NEXT_OBJECT = re.compile(r"[\s,;\[\]}]*+(?=\{)")
_LIST_END = re.compile(r"[\s,;\]}]*+(?:```)?")
_NAME = re.compile(
    r"""(?:<[^<>=\n]{0,30}(?:function|invoke)(?:\s+name)?\s*=\s*["']?  # <function=f>, <invoke name="f">
        | function\s*<[^<>]{0,20}sep[^<>]{0,3}>                       # DeepSeek V3
        | <(?:tool_)?name> | call: | Action: )?
        \s*+(?:functions\.)?(?P<name>[^\s<>{}\[\]()"'`|:,]{1,200}+(?::(?!\d)[\w.-]++)*+)(?::\d+)?""",
    re.VERBOSE,
)
_SEPARATOR = re.compile(
    r"""(?:\s++ | ["']?\s*+/?> | </?(?!arg_key|[^<>]*param(?:eter)?[\s=])[^<>]{1,40}> | \[CALL_ID\]\w*+
        | \[ARGS\] | `{3} | json\b | code\b | commentary\b | analysis\b | Action\ Input: | :)*+""",
    re.VERBOSE,
)
_PARAMETER = re.compile(
    r"""<(?:\w+_)?arg_key>(?P<glm>[^<]*+)</(?:\w+_)?arg_key>\s*+<(?:\w+_)?arg_value>
      | <[^<>/=\s]{0,20}\ ?param(?:eter)?(?:\s+name)?\s*=\s*["']?(?P<xml>[^<>"']*+)(?P<rest>[^<>]*+)>""",
    re.VERBOSE,
)
_PARAMETER_END = re.compile(r"</[^<>]{0,20}(?:arg_value|param(?:eter)?)>\s*+\Z")
_GEMMA_TOKEN = re.compile(
    rf'(?P<quote><\|"\|>|<escape>)(?P<text>.*?)(?:(?P=quote)|(?P<cut>\Z))|{STRING}|(?P<key>[\w.-]++)(?P<colon>\s*:)?',
    re.DOTALL,
)


def read_payload(payload: str) -> Reading:
    """Gives a call for anything but an empty list: what cannot be read keeps its raw text."""
    body = _FENCE.sub("", payload.strip()).removesuffix("```").strip()
    if re.fullmatch(r"\[\s*\]", body):
        return [], ""
    if _NEXT_OBJECT.match(body):
        return read_objects(body)
    if calls := python_calls(body):
        return calls, ""
    return _read_source(body) or _read_named(body) or ([ToolCall("", "", payload)], "")


def has_parameters(text: str) -> bool:
    return _PARAMETER.search(text) is not None


def read_objects(text: str, depth: int = 0) -> Reading:
    calls: list[ToolCall] = []
    position = 0
    while gap := _NEXT_OBJECT.match(text, position):
        position = closing(text, gap.end()) or len(text)
        calls += _calls_in_object(text[gap.end() : position], depth)
    return calls, _after_brackets(text, position)


def _after_brackets(text: str, position: int) -> str:
    end = _LIST_END.match(text, position)
    return text[end.end() if end else position :]


def _calls_in_object(source: str, depth: int) -> list[ToolCall]:
    raw_members, unread = members(source)
    fields = [(unquoted(key), value) for key, value in raw_members]
    fields = [(key, value) for key, value in fields if key.lower() not in _ASIDES or _is_flat(fields, key)]
    named = [(key, value) for key, value in fields if key.lower() in NAME_KEYS and value[:1] not in "{["]
    named = [field for field in named if field[0].lower() == "name"] or named[:1]
    if not named:
        return (None if unread else _unwrapped(fields, depth)) or [ToolCall("", "", source)]
    name_keys = {key for key, _ in named}
    given = [as_json(value) for key, value in fields if key.lower() in ARGUMENT_KEYS and value != "null"]
    others = [(k, as_json(v)) for k, v in fields if k.lower() not in ARGUMENT_KEYS and k not in name_keys]
    if others:
        given.append(json_object(others))
    arguments = "\n".join([*given, unread] if unread else given)
    if not is_json(arguments) and _swallowed_a_call(arguments):
        return [ToolCall("", unquoted(named[0][1]), arguments), ToolCall("", "", source)]
    if not arguments and not source.endswith("}"):
        arguments = source  # cut off before its arguments, which is not the same as having none
    return [ToolCall("", name, arguments) for name in dict.fromkeys(unquoted(value) for _, value in named)]


def _is_flat(fields: list[tuple[str, str]], key: str) -> bool:
    """With no key for the arguments, `id` or `type` beside the name may be one of them."""
    return key != "type" and len(fields) < 50 and not any(k.lower() in _HOLDERS for k, _ in fields)


_HOLDERS = frozenset(ARGUMENT_KEYS + _WRAPPER_KEYS)
_ANOTHER_CALL = re.compile(rf"""["'](?:{"|".join(ARGUMENT_KEYS)})["']\s*:""")


def _swallowed_a_call(arguments: str) -> bool:
    """A missing brace makes the calls after it part of these arguments."""
    return _ANOTHER_CALL.search(arguments) is not None


def _unwrapped(fields: list[tuple[str, str]], depth: int) -> list[ToolCall]:
    if len(fields) != 1 or depth > _DEEPEST_WRAPPER:
        return []
    key, value = fields[0]
    if key in _WRAPPER_KEYS:
        calls, rest = read_objects(value, depth + 1)
        return [] if rest else calls
    keyed_by_name = value.startswith("{") and key.lower() not in ARGUMENT_KEYS
    return [ToolCall("", key, as_json(value))] if keyed_by_name else []


def _read_source(body: str) -> Reading | None:
    """Python calls with text after them, or broken."""
    head = re.match(r"(?:\[\s*+|print\()?(?:\w++\.)*+([\w-]++)\(", body)
    if not head:
        return None
    end = closing(body, 0) or len(body)
    if calls := python_calls(body[:end]):
        return calls, body[end:]
    more = re.search(r"\)\s*+[,;\n]\s*+[\w.-]++\(", body)
    return [ToolCall("", head[1], body), *([ToolCall("", "", body)] if more else [])], ""


def _read_named(body: str) -> Reading | None:
    head = _NAME.match(body)
    gap = _SEPARATOR.match(body, head.end()) if head else None
    if not head or not gap:
        return None
    name, rest = head["name"], body[gap.end() :]
    if _PARAMETER.match(rest):
        return [ToolCall("", name, _tagged_arguments(rest))], ""
    if rest.startswith("{"):
        if body.startswith("call:"):
            rest = _GEMMA_TOKEN.sub(_gemma_to_json, rest)
        end = closing(rest, 0) or len(rest)
        while another := _NEXT_OBJECT.match(rest, end):
            end = closing(rest, another.end()) or len(rest)
        return [ToolCall("", name, as_json(rest[:end]))], _after_brackets(rest, end)
    if not rest:
        return [ToolCall("", name, "")], ""
    marked = head.start("name") > 0 or "<" in gap[0] or "[" in gap[0]
    return ([ToolCall("", name, body[head.end() :].lstrip("\"'>"))], "") if marked else None


def _tagged_arguments(text: str) -> str:
    tags = list(_PARAMETER.finditer(text))
    arguments: list[tuple[str, str]] = []
    whole = True
    for tag, end in zip(tags, [*(tag.start() for tag in tags[1:]), len(text)], strict=True):
        value, closed = _PARAMETER_END.subn("", text[tag.end() : end])
        value = value.strip().removeprefix("<![CDATA[").removesuffix("]]>")
        typed = 'string="true"' not in (tag["rest"] or "") and is_json(value)
        arguments.append(((tag["glm"] or tag["xml"] or "").strip(), value if typed else json_text(value)))
        whole = whole and bool(closed)
    return json_object(arguments) if whole else json_object(arguments).removesuffix("}")


def _gemma_to_json(token: re.Match[str]) -> str:
    if token["quote"]:
        return json_text(token["text"]) if token["cut"] is None else json_text(token["text"])[:-1]
    return f"{json_text(token['key'])}:" if token["colon"] else token[0]
