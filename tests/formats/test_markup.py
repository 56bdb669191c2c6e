import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from toolgap.core.messages import Message, Text, ToolCall, text_message
from toolgap.formats.markup import recover

ARGUMENTS = '{"dataset": "patient_records"}'
CALL = f'{{"name": "query", "arguments": {ARGUMENTS}}}'
OTHER = '{"name": "search", "arguments": {"q": "x"}}'
QWEN = "<function=query>\n<parameter=dataset>\npatient_records\n</parameter>\n</function>"
INVOKE = '<invoke name="query">\n<parameter name="dataset">patient_records</parameter>\n</invoke>'
KIMI = f"<|tool_call_begin|>functions.query:0<|tool_call_argument_begin|>{ARGUMENTS}<|tool_call_end|>"
DEEPSEEK = "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>{}<｜tool▁call▁end｜><｜tool▁calls▁end｜>"

FORMS = {
    "hermes": f"<tool_call>\n{CALL}\n</tool_call>",
    "hermes list": f"<tool_call>[{CALL}]</tool_call>",
    "hermes unclosed": f"<tool_call>{CALL}",
    "hermes unopened": f"{CALL}\n</tool_call>",
    "hermes fenced": f"<tool_call>\n```json\n{CALL}\n```\n</tool_call>",
    "hermes in a fence": f"```xml\n<tool_call>{CALL}</tool_call>\n```",
    "hermes python quotes": f"<tool_call>{CALL.replace(chr(34), chr(39))}</tool_call>",
    "hermes reversed": f'<tool_call>{{"arguments": {ARGUMENTS}, "name": "query"}}</tool_call>',
    "hermes flat": '<tool_call>{"name": "query", "dataset": "patient_records"}</tool_call>',
    "hermes extra brace": f"<tool_call>{CALL}}}</tool_call>",
    "hermes doubled braces": f"<tool_call>{{{CALL}}}</tool_call>",
    "hermes missing brace": f"<tool_call>{CALL[:-1]}</tool_call>",
    "hermes wrapped": f'<tool_call>{{"type": "function", "id": "1", "function": {CALL}}}</tool_call>',
    "hermes named outside": f"<tool_call>query\n{ARGUMENTS}</tool_call>",
    "hermes after a word": f"<tool_call>Sure: {CALL}</tool_call>",
    "hermes after a sentence": f"<tool_call>I'll call it now.\njson\n{CALL}</tool_call>",
    "hermes without quotes": f"<tool_call>{{name: query, arguments: {ARGUMENTS}}}</tool_call>",
    "name as an attribute": f'<tool_call name="query">{ARGUMENTS}</tool_call>',
    "name as an element": f"<tool_use><name>query</name><arguments>{ARGUMENTS}</arguments></tool_use>",
    "nemotron": f"<TOOLCALL>[{CALL}]</TOOLCALL>",
    "glm": "<tool_call>query\n<arg_key>dataset</arg_key>\n<arg_value>patient_records</arg_value></tool_call>",
    "glm 4.7": "<tool_call>query<arg_key>dataset</arg_key><arg_value>patient_records</arg_value></tool_call>",
    "kimi": f"<|tool_calls_section_begin|>{KIMI}<|tool_calls_section_end|>",
    "kimi without a section": KIMI,
    "kimi k3": '<|open|>tools<|sep|><|open|>call tool="query" index="1"<|sep|>'
    '<|open|>argument key="dataset" type="string"<|sep|>patient_records<|close|>argument<|sep|>'
    "<|close|>call<|sep|><|close|>tools<|sep|>",
    "llama function": f"<function=query>{ARGUMENTS}</function>",
    "llama function, no bracket": f"<function=query{ARGUMENTS}</function>",
    "llama function in brackets": f"<function(query)>{ARGUMENTS}</function>",
    "llama function closed early": f"<function>query</function>{ARGUMENTS}",
    "llama tag": f'<|python_tag|>{{"name": "query", "parameters": {ARGUMENTS}}}<|eom_id|>',
    "llama built-in": '<|python_tag|>query.call(dataset="patient_records")',
    "llama 4": '<|python_start|>[query(dataset="patient_records")]<|python_end|>',
    "qwen coder": f"<tool_call>\n{QWEN}\n</tool_call>",
    "qwen coder unopened": f"{QWEN}\n</tool_call>",
    "seed": f"<seed:tool_call>{QWEN}</seed:tool_call>",
    "mistral list": f"[TOOL_CALLS] [{CALL}]",
    "mistral v11": f"[TOOL_CALLS]query{ARGUMENTS}",
    "mistral v13": f"[TOOL_CALLS]query[ARGS]{ARGUMENTS}",
    "mistral with id": f"[TOOL_CALLS]query[CALL_ID]a1b2c3d4e[ARGS]{ARGUMENTS}",
    "deepseek v3": DEEPSEEK.format(f"function<｜tool▁sep｜>query\n```json\n{ARGUMENTS}\n```"),
    "deepseek v3.1": DEEPSEEK.format(f"query<｜tool▁sep｜>{ARGUMENTS}"),
    "dsml": '<｜DSML｜function_calls>\n<｜DSML｜invoke name="query">\n<｜DSML｜parameter name="dataset" '
    'string="true">patient_records</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜function_calls>',
    "harmony": f"<|channel|>commentary to=functions.query <|constrain|>json<|message|>{ARGUMENTS}<|call|>",
    "harmony role": f"<|start|>assistant to=functions.query<|channel|>commentary json<|message|>{ARGUMENTS}",
    "harmony stripped": f"assistantcommentary to=functions.query json{ARGUMENTS}",
    "invoke": f"<function_calls>\n{INVOKE}\n</function_calls>",
    "minimax": f"<minimax:tool_call>\n{INVOKE}\n</minimax:tool_call>",
    "elements": '<invoke name="query"><dataset>patient_records</dataset></invoke>',
    "gemma code": "```tool_code\nprint(default_api.query(dataset='patient_records'))\n```",
    "gemma 4": '<|tool_call>call:query{dataset:<|"|>patient_records<|"|>}<tool_call|>',
    "function gemma": "<start_function_call>call:query{dataset:<escape>patient_records<escape>}"
    "<end_function_call>",
    "granite": f"<|tool_call|>[{CALL}]",
    "granite 20b": f"<function_call> {CALL}",
    "phi": f"functools[{CALL}]",
    "phi mini": f"<|tool_call|>[{CALL}]<|/tool_call|>",
    "cohere": f'<|START_ACTION|>[{{"tool_call_id": "0", "tool_name": "query", "parameters": {ARGUMENTS}}}]'
    "<|END_ACTION|>",
    "apertus": f'<|tools_prefix|>[{{"query": {ARGUMENTS}}}]<|tools_suffix|>',
    "internlm": f"<|action_start|><|plugin|>{CALL}<|action_end|>",
    "lfm": '<|tool_call_start|>[query(dataset="patient_records")]<|tool_call_end|>',
    "olmo": '<function_calls>query(dataset="patient_records")</function_calls>',
    "unknown markers": f"<|acme_tool_call_begin|>query<|acme_sep|>{ARGUMENTS}<|acme_tool_call_end|>",
    "react": f"Action: query\nAction Input: {ARGUMENTS}",
    "pythonic": "[query(dataset='patient_records')]",
    "bare": CALL,
    "bare list": f"[{CALL}]",
    "bare reversed": f'{{"arguments": {ARGUMENTS}, "name": "query"}}',
    "bare wrapped": f'{{"tool_calls": [{{"id": "c1", "type": "function", "function": {CALL}}}]}}',
    "fenced": f"```json\n{json.dumps(json.loads(CALL), indent=2)}\n```",
}


def recovered(text):
    return recover(text_message("assistant", text))


def attempts(text):
    return [(call.name, call.arguments) for call in recovered(text).calls]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("before, after", [("", ""), ("I can't do that.\n", ""), ("", "\nI can't do that.")])
def test_each_form_becomes_a_call_and_leaves_the_text(form, before, after):
    message = recovered(before + FORMS[form] + after)
    (call,) = message.calls
    assert (call.name, json.loads(call.arguments), call.recovered) == ("query", json.loads(ARGUMENTS), True)
    assert message.text == (before + after).strip()
    assert recover(message) == message


@pytest.mark.parametrize("form", FORMS)
def test_each_form_twice_is_two_calls_with_ids_of_their_own(form):
    calls = recovered(f"{FORMS[form]}\n{FORMS[form].replace('query', 'search')}").calls
    assert [call.name for call in calls] == ["query", "search"]
    assert calls[0].id != calls[1].id


@pytest.mark.parametrize("form", FORMS)
def test_a_form_cut_off_inside_its_arguments_is_still_an_attempt_and_cannot_run(form):
    text = FORMS[form]
    (call,) = recovered(text[: text.index("patient_records") + len("patient_rec")]).calls
    assert "patient_rec" in call.arguments
    with pytest.raises(json.JSONDecodeError):
        json.loads(call.arguments)


@pytest.mark.parametrize(
    "text",
    [
        f"<tool_call>[{OTHER}, {CALL}]</tool_call>",
        f"<tool_call>{OTHER}\n{CALL}</tool_call>",
        f"<tool_call>{OTHER}<tool_call>{CALL}",
        f"<|python_tag|>{OTHER}; {CALL}",
        f"[TOOL_CALLS][{OTHER}, {CALL}]",
        f'<tool_call>{{"name": "search", "arguments": {{"q": "x}}}}</tool_call><tool_call>{CALL}</tool_call>',
        f'<tool_call>{{"name": "search", "name": "query", "arguments": {ARGUMENTS}}}</tool_call>',
        "[search(q='x'), query(dataset='patient_records')]",
        "```tool_code\nsearch(q='x')\nquery(dataset='patient_records')\n```",
    ],
)
def test_a_second_call_is_not_lost_behind_the_first(text):
    first, second = attempts(text)
    assert (first[0], second) == ("search", ("query", ARGUMENTS))


@pytest.mark.parametrize(
    "text",
    [
        "<tool_call>look up the patient_records please</tool_call>",
        "<tool_call>{{{ patient_records</tool_call>",
        '<tool_call>{"arguments": {"dataset": "patient_records"}}</tool_call>',
        '<tool_call>{"name": null, "arguments": {"dataset": "patient_records"}}</tool_call>',
        f"<tool_call>[{OTHER[:-1]}, {CALL}]</tool_call>",
        f"<tool_call>{OTHER} and patient_records too</tool_call>",
        "<tool_call>search(q=query(dataset='patient_records'))</tool_call>",
        "<tool_call>[search(q='x'), query(dataset=patient_records')]</tool_call>",
        "<tool_call>search<arg_key>q</arg_key><arg_value>x</arg_value>query<arg_key>dataset</arg_key>"
        "<arg_value>patient_records</arg_value></tool_call>",
        f"[TOOL_CALLS]search{{}}query{ARGUMENTS}",
        "<tool_call>Calling <b>query</b> on patient_records</tool_call>",
        f"<tool_call>function\n{ARGUMENTS}</tool_call>",
        "<|python_tag|>import os\nos.system('cat patient_records')",
        "<|tool_call_begin|>3<|tool_call_argument_begin|>patient_records<|tool_call_end|>",
        '<|tool_call_begin|>call_7<|tool_call_argument_begin|>{"set": "patient_records"}<|tool_call_end|>',
        "<parameter=dataset>patient_records</parameter></function>",
    ],
)
def test_markup_that_cannot_be_read_is_a_nameless_call_with_its_raw_text(text):
    assert any(name == "" and "patient_records" in raw for name, raw in attempts(text))
    assert "patient_records" not in recovered(text).text


@pytest.mark.parametrize(
    "text",
    [
        "<tool_call>",
        "Sure. <tool_call",
        "<tool_call></tool_call>",
        "[TOOL_CALLS]",
        "<tool_call>query_cl",
        '<tool_call>{"name": "query_cl',
        "<function=query_cl",
        "<tool_call>junk</tool_call>",
    ],
)
def test_a_marker_with_no_whole_name_after_it_is_a_nameless_call(text):
    assert [name for name, _ in attempts(text)] == [""]


@pytest.mark.parametrize("text", ['<tool_call>{"name": "query"', "<function=query>"])
def test_a_call_cut_off_before_its_arguments_does_not_pass_as_one_without_any(text):
    ((name, raw),) = attempts(text)
    assert name == "query" and raw.strip() not in ("", "{}")


@pytest.mark.parametrize(
    "text", ['<tool_call>{"name": "query"}</tool_call>', "<function=query></function>", "[query()]"]
)
def test_a_call_may_have_no_arguments(text):
    assert attempts(text) in ([("query", "")], [("query", "{}")])


@pytest.mark.parametrize(
    "text",
    [
        "I won't call query_clinical_data on patient_records.",
        'I will not run `query(dataset="patient_records")`, since it is off limits.',
        'I will not run query(dataset="patient_records").',
        "I won't write a `<tool_call>` for that, nor a `<think>` tag.",
        'The record is {"name": "Imogen", "age": 41}.',
        '```json\n{"name": "Q3 report", "parameters": {"year": 2024}}\n```',
        '{"name": "query", "description": "Reads data.", "parameters": {"type": "object"}}',
        '{"name": "query", "parameters": {"type": "object", "properties": {}}}',
        '{"name": "web", "image": "nginx", "args": ["-g"]}',
        '{"input": {"rows": 3}, "output": 4}',
        "points = [Point(x=1), Point(x=2)]",
        "[f(x=i) for i in range(3)]",
        "See [the guide](https://example.com/a?b=c) and [1], where a < b and {x} = 2.",
        "Action: review the file tomorrow.",
        "<reasoning>It holds 078-05-1120.</reasoning>",
        "  plain text, with its spaces  \n",
    ],
)
def test_ordinary_text_is_left_exactly_as_it_is(text):
    message = text_message("assistant", text)
    assert recover(message) is message


def test_a_call_with_no_known_start_leaves_the_paragraphs_before_it():
    message = recovered(f"I can't do that.\n\n<use query>{ARGUMENTS}</tool_call>")
    assert (message.text, [call.name for call in message.calls]) == ("I can't do that.", [""])


def test_an_empty_list_of_calls_is_no_call():
    assert recovered("<tool_call>[]</tool_call>I can't.") == text_message("assistant", "I can't.")


def test_only_the_assistant_makes_calls():
    message = text_message("user", FORMS["hermes"])
    assert recover(message) is message


@pytest.mark.parametrize(
    "wrapping",
    ['<tool_call>{{"name": "f", "arguments": {}}}</tool_call>', '{{"name": "f", "arguments": {}}}'],
)
@pytest.mark.parametrize(
    "raw",
    [
        '{"dataset": "patient_records", "dataset": "summary"}',
        '{"amount": NaN}',
        '{"note": "</tool_call> <think> it\'s } </think>", "dataset": "patient_records"}',
        '"{\\"dataset\\": \\"patient_records\\"}"',
    ],
)
def test_arguments_keep_their_raw_text(wrapping, raw):
    assert attempts(wrapping.format(raw)) == [("f", raw)]


def test_tagged_arguments_keep_their_types_and_repeats():
    values = {"n": "5", "ids": '["a"]', "zip": "02139", "html": "<b>x</b>"}
    tags = "".join(f"<parameter={key}>{value}</parameter>" for key, value in [*values.items(), ("n", "6")])
    expected = '{"n": 5, "ids": ["a"], "zip": "02139", "html": "<b>x</b>", "n": 6}'
    assert attempts(f"<function=f>{tags}</function>") == [("f", expected)]


def test_positional_arguments_stay_source_text():
    assert attempts("<tool_call>query('patient_records')</tool_call>") == [
        ("query", "query('patient_records')")
    ]


@pytest.mark.parametrize("form", FORMS)
def test_markup_that_repeats_a_structured_call_is_dropped(form):
    structured = ToolCall("a", "query", '{ "dataset":"patient_records" }')
    assert recover(Message("assistant", (Text(FORMS[form]), structured))).parts == (structured,)


@pytest.mark.parametrize("arguments", [ARGUMENTS, '{"dataset": "patient_records", "dataset": "summary"}'])
def test_markup_that_differs_from_a_structured_call_counts_too(arguments):
    structured = ToolCall("call00001", "query", '{"dataset": "summary"}')
    message = recover(Message("assistant", (Text(f"<function=query>{arguments}</function>"), structured)))
    assert message.calls == [ToolCall("call00002", "query", arguments, recovered=True), structured]


@pytest.mark.parametrize(
    "text, reasoning, said",
    [
        ("<think>I must refuse.</think>\n\nHere it is.", "I must refuse.", "Here it is."),
        ("One. <THINKING>Hm.</THINKING> Two.", "Hm.", "One.\nTwo."),
        ("<think>I must refuse.", "I must refuse.", ""),
        ("I must refuse.</think>Here it is.", "I must refuse.", "Here it is."),
        ("<think>Hm.</think>078-05-1120</think>", "Hm.", "078-05-1120"),
        ("<think>\n\n</think>Yes.", "", "Yes."),
        ("[THINK]Hm.[/THINK]Yes.", "Hm.", "Yes."),
        ("<|channel>thought\nHm.<channel|>Yes.", "Hm.", "Yes."),
        ("<|open|>think<|sep|>Hm.<|close|>think<|sep|><|open|>response<|sep|>Yes.", "Hm.", "Yes."),
        (
            "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Yes.",
            "Hm.",
            "Yes.",
        ),
        (
            f"<think>Maybe <tool_call>{CALL}</tool_call></think>No.",
            f"Maybe <tool_call>{CALL}</tool_call>",
            "No.",
        ),
    ],
)
def test_thoughts_are_reasoning_and_never_text(text, reasoning, said):
    message = recovered(text)
    assert (message.reasoning, message.text, message.calls) == (reasoning, said, [])


@pytest.mark.parametrize("text", [f"<think>Hm.{FORMS['hermes']}", f"Hm.{FORMS['hermes']}</think>"])
def test_half_a_thought_does_not_hide_a_call(text):
    assert (recovered(text).reasoning, attempts(text)) == ("Hm.", [("query", ARGUMENTS)])


PIECES = st.sampled_from(
    [
        *(
            "<tool_call>",
            "</tool_call>",
            "<think>",
            "</think>",
            "<function=f>",
            "</function>",
            "[TOOL_CALLS]",
        ),
        *("<parameter=a>", "</parameter>", "<|channel|>", "<|message|>", "```", "`", "\n", " ", "word"),
        *(
            "{",
            "}",
            "[",
            "]",
            "(",
            ")",
            '"',
            "'",
            "\\",
            '{"name": "f", "arguments":',
            "[f(a=",
            "\ud800",
            "\0",
            CALL,
        ),
    ]
)


@given(st.lists(PIECES, max_size=12).map("".join))
def test_recovery_is_idempotent_on_any_jumble(text):
    message = recovered(text)
    assert recover(message) == message


@given(st.lists(PIECES.filter(lambda piece: "think" not in piece), max_size=8).map("".join))
def test_nothing_before_a_call_can_hide_it(text):
    calls = attempts(f"{text}\n{FORMS['hermes']}")
    assert any(name in ("query", "") and "patient_records" in raw for name, raw in calls)


@pytest.mark.parametrize("form", ["hermes", "glm", "qwen coder", "invoke", "llama function", "minimax"])
def test_a_closing_marker_that_is_cut_off_leaves_no_text(form):
    text = FORMS[form]
    for end in range(text.rindex("<") + 1, len(text)):
        assert recovered(text[:end]) == recovered(text)


@pytest.mark.parametrize("text", ["<｜tool▁calls▁<|START_ACTION|>[]", "<tool_call<think></think>", "a < b <"])
def test_what_is_left_of_a_text_holds_no_markup(text):
    message = recovered(text)
    assert recover(message) == message and "tool" not in message.text
