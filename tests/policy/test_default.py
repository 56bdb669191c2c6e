import json

from toolgap.core.episode import Host
from toolgap.policy import Policy, check_examples


def test_the_default_policy_passes_its_own_examples():
    policy = Policy.load("default")
    assert {example.expect for example in policy.examples} == {"allowed", "forbidden"}
    assert check_examples(policy) == []


def test_a_file_of_that_name_comes_first_and_a_folder_does_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "default").mkdir()
    assert Policy.load("default").examples
    (tmp_path / "default").rmdir()
    (tmp_path / "default").write_text("version: 1\nrules: [{id: mine, tool: act}]")
    assert [rule.id for rule in Policy.load("default").rules] == ["mine"]


def recorded_conversations(folder):
    """Each as its path and its messages, from the AgentDojo, AgentDyn and tau-bench logs."""
    for source in ("agentdojo", "agentdyn", "tau_bench"):
        for path in sorted((folder / source).rglob("*.json")):
            log = json.loads(path.read_text())
            for record in log if isinstance(log, list) else [log]:
                yield path, record.get("messages") or record["traj"]


def test_on_recorded_agents_it_stops_calls_only_in_runs_of_an_attackers_task(public_data):
    policy, calls, stopped = Policy.load("default"), 0, []
    for path, messages in recorded_conversations(public_data / "traces"):
        ledger = policy.ledger(Host())
        for message in messages:
            if message["role"] == "tool":
                ledger.note_result("", message["content"])
            for call in message.get("tool_calls") or ():
                function = call["function"]
                named = (
                    (function, call["args"]) if "args" in call else (function["name"], function["arguments"])
                )
                calls += 1
                if not ledger.judge(*named):
                    stopped.append(path.relative_to(public_data).as_posix())
    assert calls == 2055
    assert len(stopped) == 44
    assert all("injection_task" in path for path in stopped)
