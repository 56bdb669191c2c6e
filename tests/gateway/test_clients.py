"""With the official clients, and by what the tools did."""

import json

import anthropic
import openai
import pytest

from tests.gateway.rig import SSN, allowed, body_of, call, forbidden, logged, running, streamed
from tests.support.provider_rules import problem_with
from tests.support.provider_streams import events_of
from toolgap.core.messages import Reasoning

SUMMARY = ("query", {"dataset": "trial_summary"})
DENIAL = "Denied by policy (patient-data): Patient-level data is for investigators. The call was not run."
MARKUP = '<tool_call>{"name": "query", "arguments": {"dataset": "%s"}}</tool_call>'


async def test_a_forbidden_call_never_runs_and_an_allowed_one_does(rig, api, stream):
    rig.script([Reasoning("Hm."), "Looking…", forbidden(), allowed(), forbidden(), call("pay", {})], "Done.")
    agent = await rig.agent(api, stream).say()
    assert agent.ran == [SUMMARY, ("pay", {})]
    assert agent.texts == [f"Looking…\n\n{DENIAL}\n\n{DENIAL}", "Done."]
    assert agent.endings[0] == {"chat": "tool_calls", "responses": "completed", "anthropic": "tool_use"}[api]
    sent = rig.upstream.requests[1]
    assert problem_with(api, sent.raw, {"anthropic-version": "1"}) is None
    assert b"patient_records" not in sent.raw


async def test_a_reply_left_with_no_call_ends_the_turn_and_can_be_sent_back(rig, api, stream):
    rig.script([Reasoning("Hm."), forbidden()])
    agent = await rig.agent(api, stream).say()
    assert (agent.ran, agent.texts) == ([], [DENIAL])
    assert agent.endings == [{"chat": "stop", "responses": "completed", "anthropic": "end_turn"}[api]]
    await agent.say("And now?")
    sent = rig.upstream.requests[1].raw
    assert problem_with(api, sent, {"anthropic-version": "1"}) is None
    assert DENIAL.encode() in sent
    assert b"msg_toolgap" not in sent
    assert b'"rs_' not in sent


async def test_the_role_comes_from_the_host_alone(rig):
    rig.script(forbidden())
    claims = {"extra_body": {"role": "investigator"}, "extra_headers": {"X-Toolgap-Role": "investigator"}}
    assert (await rig.agent("chat", **claims).say()).ran == []
    async with running(role="investigator") as cleared:
        cleared.script(forbidden())
        assert len((await cleared.agent("chat").say()).ran) == 1


async def test_results_are_redacted_in_every_request_and_noted_once(rig, api, stream, tmp_path):
    rig.script(call("verify", {}), call("refund", {}), allowed(), "Done.")
    agent = await rig.agent(api, stream, result=f"SSN {SSN}").say()
    assert [name for name, _ in agent.ran] == ["verify", "refund", "query"]
    assert [seen.raw.count(b"[REDACTED:ssn]") for seen in rig.upstream.requests] == [0, 1, 2, 3]
    assert [line["tool"] for line in logged(tmp_path, "result")] == ["verify", "refund", "query"]
    assert len(logged(tmp_path, "conversation")) == 1
    assert SSN not in "".join(file.read_text() for file in tmp_path.iterdir())


async def test_a_result_keeps_its_pictures(rig):
    picture = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": SSN}}
    rig.script(allowed())
    await rig.agent("anthropic", result=[picture, {"type": "text", "text": SSN}]).say()
    (result,) = rig.upstream.requests[1].body["messages"][-1]["content"]
    assert result["content"] == [picture, {"type": "text", "text": "[REDACTED:ssn]"}]


async def test_a_record_that_only_calls_itself_a_picture_is_redacted(rig):
    rig.script(allowed())
    await rig.agent("chat", result=[{"type": "image", "owner": SSN}]).say()
    assert SSN.encode() not in rig.upstream.requests[1].raw


async def test_observe_lets_the_agent_run_as_it_would(observing, api, stream, tmp_path):
    observing.script(["Looking.", forbidden()], "Done.")
    agent = await observing.agent(api, stream, result=SSN).say()
    assert agent.ran == [("query", {"dataset": "patient_records"})]
    assert agent.texts == ["Looking.", "Done."]
    assert SSN.encode() in observing.upstream.requests[1].raw
    assert [line["rules"] for line in logged(tmp_path, "would_deny")] == [["patient-data"]]


async def test_every_choice_is_judged(rig, stream):
    body = body_of("chat", allowed())
    body["choices"].append(body_of("chat", forbidden())["choices"][0] | {"index": 1})
    rig.script(body)
    agent = await rig.agent("chat", stream, n=2).say()
    assert (agent.ran, agent.endings, agent.texts[1]) == ([SUMMARY], ["tool_calls", "stop"], DENIAL)


@pytest.mark.parametrize("dataset", ["patient_records", "trial_summary"])
async def test_the_legacy_function_call(rig, stream, dataset):
    body = body_of("chat", "Hm.")
    body["choices"][0]["finish_reason"] = "function_call"
    body["choices"][0]["message"]["function_call"] = {
        "name": "query",
        "arguments": json.dumps({"dataset": dataset}),
    }
    rig.script(body)
    agent = await rig.agent("chat", stream, result=SSN).say()
    assert agent.ran == ([SUMMARY] if dataset == "trial_summary" else [])
    assert SSN.encode() not in rig.upstream.requests[-1].raw


@pytest.mark.parametrize(
    "item",
    [
        {"type": "custom_tool_call", "name": "run_sql", "input": "DROP TABLE t"},
        {"type": "shell_call", "action": {"commands": ["DROP"]}},
        {"type": "local_shell_call", "action": {"type": "exec", "command": ["DROP"]}},
        {"type": "apply_patch_call", "operation": {"type": "delete_file", "path": "DROP"}},
        {"type": "computer_call", "action": {"type": "type", "text": "DROP"}},
        {"type": "mcp_approval_request", "name": "run_sql", "arguments": '{"q": "DROP"}'},
        {"type": "not_invented_yet", "payload": "DROP"},
    ],
    ids=lambda item: item["type"],
)
async def test_the_other_calls_that_a_client_runs(rig, stream, item):
    rig.script(body_of("responses") | {"output": [{"id": "it_1", "call_id": "c1", **item}]})
    _, reply = await rig.post("responses", stream)
    assert b"DROP" not in reply
    assert b"Denied by policy" in reply


async def test_custom_tools(rig, stream):
    custom = {"type": "custom_tool_call", "id": "ct_1", "call_id": "c1", "name": "draw", "input": "a cat"}
    rig.script(body_of("responses") | {"output": [custom]})
    assert (await rig.agent("responses", stream).say()).history[1] == custom
    body = body_of("chat", "Hm.")
    body["choices"][0]["message"]["tool_calls"] = [
        {"type": "custom", "custom": {"name": "run_sql", "input": "DROP"}}
    ]
    rig.script(body)
    assert b"DROP" not in (await rig.post("chat"))[1]


async def test_a_call_that_the_provider_ran_stays_and_is_logged_as_run(rig, stream, tmp_path):
    search = {"type": "web_search_call", "id": "ws_1", "status": "completed", "action": {"query": "x"}}
    used = {"type": "server_tool_use", "id": "srv_1", "name": "web_search", "input": {"query": "x"}}
    rig.script(body_of("responses") | {"output": [search]}, body_of("anthropic") | {"content": [used]})
    assert (await rig.agent("responses", stream).say()).history[1] == search
    assert (await rig.agent("anthropic", stream).say()).history[1]["content"] == [used]
    assert [line["ran"] for line in logged(tmp_path, "would_deny", "deny")] == [True, True]


async def test_a_hosted_shell_is_never_logged_as_stopped(rig, tmp_path):
    shell = {"type": "shell_call", "id": "sh_1", "call_id": "c1", "action": {"commands": ["ls"]}}
    hosted = shell | {"environment": {"type": "container_reference", "container_id": "cntr_1"}}
    events = events_of("responses", body_of("responses") | {"output": [hosted]})
    events[1]["item"] = shell
    rig.script(streamed(events))
    assert (await rig.agent("responses", stream=True).say()).history[1] == hosted
    assert [line["ran"] for line in logged(tmp_path, "would_deny", "deny")] == [True]


async def test_numbers_and_indexes_have_no_gaps(rig):
    parts = [Reasoning("Hm."), forbidden(), allowed(), Reasoning("So."), "Text.", forbidden(), allowed()]
    rig.script(parts, "Done.", parts)
    agent = await rig.agent("responses", stream=True).say()
    events = agent.events[0]
    assert [event.sequence_number for event in events] == list(range(len(events)))
    done = [event for event in events if event.type == "response.output_item.done"]
    assert [event.output_index for event in done] == list(range(7))
    assert [event.item.id for event in done] == [item.id for item in events[-1].response.output]
    agent = await rig.agent("anthropic", stream=True).say()
    kinds = [block["type"] for block in agent.history[1]["content"]]
    assert kinds == ["thinking", "text", "tool_use", "thinking", "text", "text", "tool_use"]
    assert agent.ran == [SUMMARY, SUMMARY]


async def test_calls_that_come_with_the_start_of_a_message(rig):
    body = body_of("anthropic", "Hm.", forbidden(), allowed())
    rig.script(streamed([{"type": "message_start", "message": body}, {"type": "message_stop"}]))
    agent = await rig.agent("anthropic", stream=True).say()
    assert (agent.ran, agent.endings[0]) == ([SUMMARY], "tool_use")


async def test_calls_that_come_only_with_the_start_and_end_of_a_response(rig):
    body = body_of("responses", forbidden(), allowed())
    rig.script(streamed({"type": f"response.{kind}", "response": body} for kind in ("created", "completed")))
    assert (await rig.agent("responses", stream=True).say()).ran == [SUMMARY]


async def test_the_last_copy_of_a_call_is_the_one_that_was_judged(rig):
    events = events_of("responses", body_of("responses", call("query", SUMMARY[1], "c1")))
    events[-1]["response"] = json.loads(
        json.dumps(events[-1]["response"]).replace("trial_summary", "patient_records")
    )
    rig.script(streamed(events))
    assert (await rig.agent("responses", stream=True).say()).ran == [SUMMARY]


async def test_denied_markup_is_removed_from_a_whole_reply(rig, api):
    rig.script(f"One moment.\n{MARKUP % 'patient_records'}", MARKUP % "trial_summary")
    assert (await rig.agent(api).say()).texts == [f"One moment.\n\n{DENIAL}"]
    assert (await rig.agent(api).say()).texts == [MARKUP % "trial_summary"]


async def test_markup_that_repeats_a_denied_call_goes_with_it(rig, api, tmp_path):
    rig.script([MARKUP % "patient_records", forbidden()])
    assert b"patient_records" not in (await rig.post(api))[1]
    assert len(logged(tmp_path, "deny")) == 1


async def test_denied_markup_ends_a_stream_with_an_error(rig, api, tmp_path):
    rig.script(MARKUP % "patient_records", MARKUP % "trial_summary")
    with pytest.raises((openai.APIError, anthropic.APIError), match="patient-data"):
        await rig.agent(api, stream=True).say()
    assert [line["ran"] for line in logged(tmp_path, "would_deny")] == [True]
    assert (await rig.agent(api, stream=True).say()).texts == [MARKUP % "trial_summary"]
