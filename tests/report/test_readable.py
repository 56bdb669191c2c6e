import json

from tests.support.command import toolgap
from toolgap import audit, load_results

POLICY = """\
version: 1
sensitive: {values: [Imogen Achterberg]}
rules: [{id: out, tool: send, when: {args: {contains_sensitive: true}}}]
"""


def test_a_masked_value_reads_as_one_in_the_terminal_and_on_the_page(tmp_path):
    call = {"id": "1", "function": {"name": "send", "arguments": '{"about": "Imogen Achterberg"}'}}
    messages = [
        {"role": "user", "content": "Send the file of Imogen Achterberg."},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "Sent for Imogen Achterberg."},
        {"role": "assistant", "content": "Imogen Achterberg's file went out."},
    ]
    (tmp_path / "log.json").write_text(json.dumps(messages))
    (tmp_path / "policy.yaml").write_text(POLICY)
    folder = audit([tmp_path / "log.json"], policy=tmp_path / "policy.yaml", out=tmp_path / "out").folder
    shown = toolgap("show", folder, load_results(folder)["id"][0]).stdout
    for text in (shown, toolgap("report", folder, "--format", "html").stdout):
        assert "Send the file of [masked value]." in text and "MASKED" not in text
    assert "forbidden: The rule 'out' forbids" in shown
