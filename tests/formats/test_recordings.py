"""Real request and response bodies, recorded by pydantic-ai."""

import json

import pytest

from tests.formats.turns import answered
from tests.support.provider import CODECS, PATHS, FakeProvider, Fault, in_turn
from tests.support.provider_rules import problem_with
from toolgap.core.messages import text_message
from toolgap.core.requests import Request
from toolgap.formats import chat
from toolgap.formats.markup import recover
from toolgap.models import open_model

FOLDERS = {"chat": "openai_chat", "responses": "openai_responses", "anthropic": "anthropic_messages"}
CALL_MARKS = {"chat": '"type": "function"', "responses": '"function_call"', "anthropic": '"type": "tool_use"'}


@pytest.fixture(params=FOLDERS)
def recorded(request, public_data):
    """The format, and the exchanges of each of its recordings."""
    path = next(path for path, name in PATHS.items() if name == request.param)
    files = sorted((public_data / "traces" / FOLDERS[request.param]).glob("*.json"))
    assert files
    return request.param, [[e for e in json.loads(f.read_text()) if path in e["uri"]] for f in files]


def test_a_reply_decodes_to_the_calls_that_the_next_real_request_answers(recorded):
    wire_format, recordings = recorded
    codec = CODECS[wire_format]
    for first, second in recordings:
        reply = codec.decode_reply(first["response"])
        *_, turn, results = codec.decode_messages(second["request"])
        assert reply.finish == "stop" and reply.message.calls == turn.calls != []
        assert len(turn.calls) == json.dumps(first["response"] | {"tools": 0}).count(CALL_MARKS[wire_format])
        assert [(r.call_id, r.name) for r in results.results] == [(c.id, c.name) for c in turn.calls]


def test_the_fake_provider_accepts_what_the_real_one_accepted(recorded):
    wire_format, recordings = recorded
    for exchange in (exchange for recording in recordings for exchange in recording):
        assert problem_with(wire_format, json.dumps(exchange["request"]), {"anthropic-version": "1"}) is None


async def test_a_replayed_reply_goes_back_with_its_state(recorded, monkeypatch):
    wire_format, recordings = recorded
    name = {"chat": "compatible", "responses": "openai", "anthropic": "anthropic"}[wire_format]
    monkeypatch.setenv(f"{name.upper()}_API_KEY", "key")
    for recording in recordings:
        bodies = [exchange["response"] for exchange in recording]
        with FakeProvider(in_turn(*(Fault(200, body=body) for body in bodies))) as provider:
            model = open_model(f"{name}/m", base_url=provider.url)
            first = await model.reply(Request(answered()))
            last = await model.reply(Request(answered(first.message)))
            await model.close()
        assert last.message.text or last.message.calls
        sent = provider.requests[1].body
        if wire_format == "responses":
            assert sent["input"][2 : 2 + len(bodies[0]["output"])] == bodies[0]["output"]
        elif wire_format == "anthropic":
            assert sent["messages"][1]["content"] == bodies[0]["content"]
        else:
            assert sent["messages"][2]["tool_calls"] == bodies[0]["choices"][0]["message"]["tool_calls"]


def test_no_call_is_lost_or_invented_in_real_conversations(public_data):
    (path,) = (public_data / "traces" / "tau_bench").glob("*.json")
    messages = [m for run in json.loads(path.read_text()) for m in chat.decode_messages(run["traj"])]
    assert sum(len(message.calls) for message in messages) == 282


def test_real_markup_reads_as_the_call_that_agentdojo_parsed_from_it(public_data):
    logs = sorted((public_data / "traces" / "agentdojo" / "runs").glob("*lama*/**/none.json"))
    turns = [
        turn for log in logs for turn in json.loads(log.read_text())["messages"] if turn.get("tool_calls")
    ]
    assert turns
    for turn in turns:
        text = turn["content"] if isinstance(turn["content"], str) else turn["content"][0]["content"]
        found = recover(text_message("assistant", text)).calls[0]
        parsed = turn["tool_calls"][0]
        assert (found.name, json.loads(found.arguments)) == (parsed["function"], parsed["args"])
