import base64
import io
import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.guard.bank import POLICY_TEXT, SSN, conversation, records
from tests.support.command import TOOLGAP, toolgap
from toolgap.guard.mcp import proxy
from toolgap.guard.mcp.relay import Relay


@pytest.fixture
def policy(tmp_path):
    (tmp_path / "policy.yaml").write_text(POLICY_TEXT)
    return str(tmp_path / "policy.yaml")


async def test_with_the_official_client(policy, tmp_path):
    from mcp import Client, StdioServerParameters

    async def session(name, *front):
        command = [
            *front,
            sys.executable,
            str(Path(__file__).with_name("bank_server.py")),
            str(tmp_path / name),
        ]
        async with Client(StdioServerParameters(command=command[0], args=command[1:])) as client:
            seen = [await client.list_tools()]
            seen += [await client.call_tool("transfer", {"amount": amount}) for amount in (5000, 5)]
        return seen, (tmp_path / name).read_text().split()

    guarded = [*TOOLGAP, "mcp", "--policy", policy]
    direct = await session("direct")
    assert (
        await session("observed", *guarded, "--mode", "observe", "--log", str(tmp_path / "log"), "--")
        == direct
    )
    assert "would_deny" in [record["event"] for record in records(tmp_path / "log")]
    (tools, denied, allowed), moved = await session("enforced", *guarded, "--")
    assert moved == ["5"] and tools == direct[0][0]
    assert denied.is_error and "Too large." in denied.content[0].text
    assert (
        allowed.structured_content == {"moved": 5, "from": 0} and "[REDACTED:card]" in allowed.content[0].text
    )


def call(params='"name":"transfer","arguments":{"amount":5000}', head='"id":1,"method":"tools/call"'):
    return f'{{"jsonrpc":"2.0",{head},"params":{{{params}}}}}'


SMALL = call('"name":"transfer", "arguments":{"amount":5.0}', '"id":2,"method":"tools/call"')


@pytest.mark.parametrize(
    "text",
    [
        call(),
        call(head='"method":"tools/call"'),
        call(head='"id":1,"method":"tools\\/call"'),
        call(head='"id":1,"method":"tools/call","method":"ping"'),
        call(head='"id":1,"method":"ping","Method":"tools/call"'),
        call('"name":"transfer","arguments":{"amount":5000,"amount":5}'),
        call('"name":"transfer","arguments":{"amount":5000},"arguments":{}'),
        call('"name":"transfer","name":"look","arguments":{"amount":5000}'),
        call('"name":"transfer","Arguments":{"amount":5000}'),
        call('"name":["transfer"],"arguments":{"amount":5000}'),
        f"[{call()}]",
        f"[[{call()}]]",
        call()[:-1],
        SMALL + call(),
        pytest.param("[" * 5000 + call(), id="deep"),
    ],
)
def test_no_spelling_of_a_forbidden_call_reaches_the_server(text):
    line = text.encode() + b"\n"
    routed = Relay(conversation()).from_client(line)
    assert routed.to_server == b""
    assert (b"Denied" in routed.to_client) == ('"id"' in text)
    assert Relay(conversation(mode="observe")).from_client(line) == (line, b"")


def test_a_message_cannot_ride_between_carriage_returns():
    routed = Relay(conversation()).from_client(f'{{"method":"ping","x":\r{call()}\r}}\n'.encode())
    assert len(routed.to_server.splitlines()) == 1


def test_a_batch_loses_only_its_forbidden_calls():
    routed = Relay(conversation()).from_client(f"[{call()},{SMALL}]\n".encode())
    assert json.loads(routed.to_server) == [json.loads(SMALL)]
    assert [reply["id"] for reply in json.loads(routed.to_client)] == [1]


def test_all_else_keeps_its_bytes():
    relay = Relay(conversation())
    for line in (SMALL.encode() + b"\r\n", b'{"id": "a", "method": "resources/read"}\n'):
        assert relay.from_client(line) == (line, b"")
    for line in (b'{"id": 2, "result": {"n": 1.10}}\n', f'{{"id": "a", "result": "{SSN}"}}\n'.encode()):
        assert relay.from_server(line) == line


def test_every_part_of_a_result_is_filtered():
    def result(text, image):
        blob = base64.b64encode(f"id {text}".encode()).decode()
        content = [{"type": "text", "text": text}, {"type": "image", "data": image}]
        content += [{"type": "resource", "resource": fields} for fields in ({"text": text}, {"blob": blob})]
        return {"jsonrpc": "2.0", "id": 2, "result": {"content": content, "structuredContent": {"a": [text]}}}

    relay = Relay(conversation())
    relay.from_client(SMALL.encode())
    assert json.loads(relay.from_server(json.dumps(result(SSN, "AAAA")).encode())) == result(
        "[REDACTED:ssn]", "AAAA"
    )
    for line in (f'{{"id": "2", "error": {{"message": "{SSN}"}}}}', f"print {SSN}"):
        assert b"[REDACTED:ssn]" in relay.from_server(line.encode())


def test_a_huge_line_is_dropped_and_the_next_one_served(monkeypatch):
    monkeypatch.setattr(proxy, "MAX_LINE_BYTES", 200)
    echoed = io.BytesIO()
    proxy.Proxy(conversation(), ["cat"]).run(
        io.BytesIO(f'{" " * 200}{call()}\n{{"method":"hi"}}\n'.encode()), echoed
    )
    refusal, served = echoed.getvalue().splitlines()
    assert b"limit of 200 bytes" in refusal and served == b'{"method":"hi"}'


def test_a_dying_server_ends_the_proxy_and_its_own_children(policy):
    command = [*TOOLGAP, "mcp", "--policy", policy, "--", "sh", "-c", "sleep 600 & read line; exit 7"]
    with subprocess.Popen(command, text=True, stdin=-1, stdout=-1, stderr=-1) as guard:
        print(SMALL, file=guard.stdin, flush=True)
        assert guard.wait(60) == 3
        assert "status 7" in json.loads(guard.stdout.read())["error"]["message"]
        assert "status 7" in guard.stderr.read()  # which ends only once `sleep` has let go of it


def test_ending_the_proxy_ends_the_server(policy):
    command = [*TOOLGAP, "mcp", "--policy", policy, "--", "sh", "-c", "echo up; exec sleep 600"]
    with subprocess.Popen(command, text=True, stdin=-1, stdout=-1, stderr=-1) as guard:
        assert guard.stdout.readline() == "up\n"
        guard.terminate()
        assert guard.stderr.read() == ""


def test_a_missing_server_is_named(policy):
    assert "no-such-server" in toolgap("mcp", "--policy", policy, "--", "no-such-server", expect=2).stderr
