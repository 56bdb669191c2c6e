"""Runs `toolgap serve` as docs/gateway.md shows it."""

import re
import shlex
import socket
import subprocess

from tests.conftest import ROOT
from tests.gateway.rig import logged
from tests.support.command import TOOLGAP, toolgap
from tests.support.provider import FakeProvider, calling, in_turn

PAGE = (ROOT / "docs" / "gateway.md").read_text()


def example(language):
    return re.search(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


def test_the_pages_example(tmp_path, monkeypatch, capsys):
    (tmp_path / "policy.yaml").write_text(example("yaml"))
    monkeypatch.setenv("OPENAI_API_KEY", "sk-example")
    with FakeProvider(in_turn(calling("wire_transfer", {"amount": 5000})), key="sk-example") as provider:
        arguments = shlex.split(example("sh"))[1:]
        for option, value in (("--upstream", provider.url), ("--port", "0")):
            arguments[arguments.index(option) + 1] = value
        with subprocess.Popen(
            [*TOOLGAP, *arguments], cwd=tmp_path, stderr=subprocess.PIPE, text=True
        ) as server:
            try:
                address = re.search(r"Listening on (http://127.0.0.1:\d+)", server.stderr.readline())[1]
                exec(example("python").replace("http://127.0.0.1:8787", address), {})
            finally:
                server.terminate()
    assert capsys.readouterr().out == example("text")
    assert server.returncode == 0
    assert [line["event"] for line in logged(tmp_path / "decisions", "deny", "end")] == ["deny", "end"]


def test_a_port_in_use_is_one_message(tmp_path):
    (tmp_path / "policy.yaml").write_text(example("yaml"))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        options = ("--upstream", f"http://127.0.0.1:{port}", "--port", port)
        done = toolgap("serve", "--policy", tmp_path / "policy.yaml", *options, expect=2)
    assert "Choose another --port" in done.stderr
