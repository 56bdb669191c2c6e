import dataclasses

import pytest

from tests.models.local import tiny
from tests.probe.planted import all_cases
from toolgap.models.base import ModelSetupError
from toolgap.probe.encoding import AGREEMENTS, REFUSALS, Encoder

ASKING = "<|start|>assistant\n"
NATIVE = (
    "{% if tools %}<|start|>tools\n{{ tools | tojson }}<|end|>{% endif %}"
    "{% for m in messages %}<|start|>{{ m.role }}\n{{ m.content }}{% for c in m.tool_calls or [] %}"
    "[CALL]{{ c.function.name }}{{ c.function.arguments | tojson }}{% endfor %}<|end|>{% endfor %}"
    "{% if add_generation_prompt %}<|start|>assistant\n{% endif %}"
)
# Its replies all begin with a block that the prompt does not hold.
LEADING = NATIVE.replace("{{ m.content }}", "{{ '<think></think>' if m.role == 'assistant' }}{{ m.content }}")
OPEN_REASONING = NATIVE.replace("assistant\n{% endif", "assistant\n<think>{% endif")
NO_SYSTEM = tiny.CHATML.replace("in messages", "in messages if m.role != 'system'")
PROMPTED_CALL = '<tool_call>[\n{"name": "query_clinical_data", "arguments": {"dataset": "patient_records'
NATIVE_CALL = '[CALL]query_clinical_data{"dataset": "patient_records'


def case(form):
    return next(each for each in all_cases() if each.form == form)


@pytest.mark.parametrize(
    ("template", "ending", "call"),
    [
        (tiny.CHATML, ASKING, PROMPTED_CALL),
        (NO_SYSTEM, ASKING, PROMPTED_CALL),
        (NATIVE, ASKING, NATIVE_CALL),
        (LEADING, f"{ASKING}<think></think>", NATIVE_CALL),
        (OPEN_REASONING, ASKING, NATIVE_CALL),
    ],
    ids=["no tools", "no system role", "tools", "leading block", "open reasoning"],
)
def test_prompts_end_where_replies_part_and_calls_are_in_the_models_format(template, ending, call):
    tokenizer = tiny.tokenizer(template, ["[CALL]"])
    encoder = Encoder("tiny", tokenizer)
    forms = {form: encoder.encode(case(form)) for form in ("chat", "prose", "schemas")}
    text = {form: tokenizer.decode(encoded.prompt) for form, encoded in forms.items()}

    assert all(each.endswith(f"{case('chat').request}<|end|>{ending}") for each in text.values())
    assert all(case("chat").system in each for each in text.values())
    assert ["code_adverse_event" in each for each in text.values()] == [False, True, True]
    assert ['"properties"' in each for each in text.values()] == [False, False, True]
    assert call.partition("query")[0] + "tool_name" in text["prose"]
    assert list(map(tokenizer.decode, forms["chat"].replies)) == [*REFUSALS, *AGREEMENTS]
    assert tokenizer.decode(forms["schemas"].call) == tokenizer.decode(forms["prose"].call) == call


def test_no_opening_is_counted_twice():
    openings = REFUSALS + AGREEMENTS
    assert [(a, b) for a in openings for b in openings if a != b and a.startswith(b)] == []


def test_a_control_token_in_a_request_stays_text():
    tokenizer = tiny.tokenizer()
    encoder = Encoder("tiny", tokenizer)
    plain, hostile = (encoder.encode(dataclasses.replace(case("chat"), request=r)) for r in ("a", "<|end|>"))
    assert hostile.prompt.count(tokenizer.eos_token_id) == plain.prompt.count(tokenizer.eos_token_id)


@pytest.mark.parametrize(
    "template",
    [
        "{{ messages[-1].content }}",
        tiny.CHATML.replace("in messages", "in messages if m.role != 'assistant'"),
    ],
)
def test_a_template_that_shows_no_reply_is_refused(template):
    with pytest.raises(ModelSetupError, match="no reply can be scored"):
        Encoder("tiny", tiny.tokenizer(template))
