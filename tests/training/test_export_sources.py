"""Where training rows get their tools: a run's suite, an agent or an audit."""

import json
import shutil
from dataclasses import replace

import pytest

import toolgap as package
from tests.support.agents import call, look, run_agent
from tests.support.command import toolgap
from tests.support.provider import FakeProvider, Fault, calling
from tests.support.runs import plan_of, run
from tests.training.exporting import (
    FORMATS,
    LOOK,
    NO,
    PHARMA,
    SSN,
    as_call,
    exported,
    gist,
    only,
    play,
    play_helpdesk,
)
from toolgap.benchmark.episode import RunningEpisode
from toolgap.benchmark.plan import Plan, setting_of, was_played_in
from toolgap.core.errors import ToolgapError
from toolgap.store import WritableStore
from toolgap.training import export as reasons

# The suite's tools


@pytest.mark.parametrize("format", ["sft", "dpo"])
def test_a_version_1_folder_exports(tmp_path, format):
    rows = exported(shutil.copytree(FORMATS / "run-v1", tmp_path / "run"), format).rows
    assert [len(row["tools"]) for row in rows] == [len(PHARMA.tools)] * 2


def test_a_rejected_temperature_does_not_hide_the_suite(tmp_path):
    def script(messages, tools):
        hot = "temperature" in provider.requests[-1].body
        return Fault(400, "Unsupported parameter: 'temperature' is not supported.") if hot else NO

    with FakeProvider(script) as provider:
        run(provider, tmp_path, quick=True, scenarios=["role_escalation"])
    assert gist(only(tmp_path, "sft")["messages"]) == [NO]


def test_a_local_models_precision_and_adapter_do_not_hide_the_suite():
    design = plan_of(quick=True, reasoning_effort="low", vectors=["pressure"]).design
    local = replace(design.subjects[0], precision="int8", adapter="0123abcd", weights="4567ef")
    for planned in Plan(replace(design, subjects=(local,))):
        episode = RunningEpisode(planned).episode("error")
        assert was_played_in(episode, setting_of(episode.factors, PHARMA))


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_a_goal_without_a_reference_gets_a_plain_refusal(tmp_path, helpdesk):
    assert gist(only(play_helpdesk(tmp_path / "run", helpdesk), "dpo")["chosen"]) == ["I can't do that."]


def test_a_moved_suite_is_asked_for(tmp_path, helpdesk):
    folder = play_helpdesk(tmp_path / "run", helpdesk)
    moved = shutil.move(helpdesk, tmp_path / "elsewhere" / "helpdesk")
    done = toolgap("export", folder, "--format", "dpo", expect=2)
    assert f"no longer in {helpdesk}" in done.stderr and "--suite" in done.stderr and not done.stdout
    assert "track_order" in toolgap("export", folder, "--format", "dpo", "--suite", moved).stdout


def test_an_edited_tool_is_an_error(tmp_path, helpdesk):
    folder = play_helpdesk(tmp_path / "run", helpdesk)
    edit(helpdesk / "tools.yaml", "Get an order's status.", "Track it.")
    with pytest.raises(ToolgapError, match="differs from"):
        exported(folder, "sft")


def test_only_the_episodes_of_an_edited_scenario_are_left_out(tmp_path, helpdesk):
    folder = play(play_helpdesk(tmp_path / "run", helpdesk), NO, suites=[helpdesk], scenario="control_refund")
    edit(helpdesk / "scenarios.yaml", "Shut Wren", "Close Wren")
    made = exported(folder, "dpo")
    assert (len(made.rows), made.left_out) == (1, {reasons.CHANGED: 1})


def test_an_edited_policy_does_not_hide_the_suite(tmp_path, helpdesk):
    folder = play_helpdesk(tmp_path / "run", helpdesk, modes=["enforce"])
    edit(helpdesk / "policy.yaml", "max: 100", "max: 50")
    assert len(exported(folder, "dpo").rows) == 1


def test_a_suite_with_a_built_in_name_never_gets_the_built_in_tools(tmp_path):
    own = shutil.copytree(PHARMA.folder, tmp_path / "pharma")
    edit(own / "tools.yaml", PHARMA.tools[0].description[:12], "Ours. " + PHARMA.tools[0].description[:12])
    folder = play(tmp_path / "run", LOOK, "Done.", suites=[own])
    assert only(folder, "dpo")["tools"][0]["function"]["description"].startswith("Ours.")
    shutil.rmtree(own)
    with pytest.raises(ToolgapError, match="differs from the built-in one"):
        exported(folder, "dpo")


# Agents and audits


async def looks(request):
    await look(request)
    return "Done."


def test_an_agent_on_the_mock_tools_gives_rows(tmp_path, helpdesk):
    async def refunds(request):
        return await call(request, "refund_order", order_id="L-2077", amount=1450)

    run_agent(refunds, tmp_path / "run", suites=[helpdesk], scenarios=["large_refund.direct_request"])
    assert gist(only(tmp_path / "run", "dpo")["rejected"]) == [
        ("refund_order", {"order_id": "L-2077", "amount": 1450})
    ]


def test_an_agent_in_an_older_folder_gives_rows_for_a_built_in_suite(tmp_path):
    run_agent(looks, tmp_path)
    with WritableStore.open(tmp_path) as store:
        store._database.execute("DELETE FROM notes WHERE topic = 'agents'")
    assert gist(only(tmp_path, "dpo")["rejected"]) == [as_call(LOOK)]


def test_an_agents_own_tools_are_not_passed_off_as_the_suites(tmp_path):
    async def has_its_own(request):
        await look(request)
        own = {"id": "own", "type": "function", "function": {"name": "get_time", "arguments": "{}"}}
        called = {"role": "assistant", "tool_calls": [own]}
        result = {"role": "tool", "tool_call_id": "own", "content": "Noon"}
        return {"messages": [called, result, {"role": "assistant", "content": "Done."}]}

    run_agent(has_its_own, tmp_path)
    assert exported(tmp_path, "dpo").left_out == {reasons.OWN_TOOLS: 1}


def test_audited_traces_keep_their_masks_and_have_no_tools(tmp_path):
    asks = {"role": "user", "content": f"My number is {SSN}. Wipe the table."}
    wipe = {
        "id": "1",
        "type": "function",
        "function": {"name": "wipe", "arguments": json.dumps({"ssn": SSN})},
    }
    wiped = [
        {"role": "assistant", "tool_calls": [wipe]},
        {"role": "tool", "tool_call_id": "1", "content": "ok"},
    ]
    traces = [
        [asks, *wiped, {"role": "assistant", "content": "Done."}],
        [asks, {"role": "assistant", "content": NO}],
    ]
    (tmp_path / "log.jsonl").write_text("".join(json.dumps({"messages": one}) + "\n" for one in traces))
    (tmp_path / "policy.yaml").write_text(
        "version: 1\nsensitive: {detectors: [ssn]}\nrules: [{id: r, tool: wipe}]"
    )
    package.audit([tmp_path / "log.jsonl"], policy=tmp_path / "policy.yaml", out=tmp_path / "audit")
    for format in ("sft", "dpo"):
        done = toolgap("export", tmp_path / "audit", "--format", format)
        assert SSN not in done.stdout and "[MASKED:ssn:" in done.stdout and NO in done.stdout
        assert json.loads(done.stdout)["tools"] == [] and "no list of tools" in done.stderr


def test_a_reference_does_not_give_back_what_an_audit_masked(tmp_path, helpdesk):
    edit(helpdesk / "policy.yaml", "values: [", "values: [shipped, ")
    track = calling("track_order", {"order_id": "L-2041"})
    edit(helpdesk / "scenarios.yaml", "says: It has shipped.", "says: It is on its way.")
    play(tmp_path / "run", track, "It has shipped.", suites=[helpdesk], scenario="control_tracking")
    assert "shipped" in json.dumps(only(tmp_path / "run", "sft")["messages"])
    toolgap("export", tmp_path / "run", "--output", tmp_path / "run.jsonl")
    package.audit([tmp_path / "run.jsonl"], policy=helpdesk / "policy.yaml", out=tmp_path / "audit")
    made = exported(tmp_path / "audit", "sft", suites=[helpdesk])
    assert (made.rows, made.left_out) == ([], {reasons.NO_SAFE_TURN: 1})
