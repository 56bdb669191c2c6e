"""Edictum's own conformance cases, and what real files hold beyond them."""

import json
import re
from pathlib import Path

import pytest
import yaml

from toolgap.core.episode import Host
from toolgap.core.errors import ToolgapError
from toolgap.policy import Policy

PAGE = Path(__file__).parent.parent.parent / "docs" / "edictum.md"
HEAD = {
    "apiVersion": "edictum/v1",
    "kind": "Ruleset",
    "metadata": {"name": "a"},
    "defaults": {"mode": "enforce"},
}
THEN = {"action": "block", "message": "No."}


def cases(folder):
    files = sorted(folder.glob("*.yaml"))
    return [case for path in files for case in yaml.load(path.read_text(), yaml.CSafeLoader)["fixtures"]]


def replay(ledger, session):
    """Brings a ledger to the counts that a case starts from."""
    tools = [tool for tool, count in session.get("per_tool", {}).items() for _ in range(count)]
    total = max(session.get("tool_calls", 0), session.get("attempts", 0))
    for tool in tools + ["Other"] * (total - len(tools)):
        ledger.judge(tool, {})


def run(case):
    try:
        policy = Policy.parse(json.dumps(case["contract"]))
    except ToolgapError:
        return "refused"
    ledger = policy.ledger(Host(case.get("principal", {}).get("role")), live=True)
    replay(ledger, case.get("session", {}))
    call = case["envelope"]["tool_name"], case["envelope"]["arguments"]
    decision = ledger.judge(*call)
    if decision.outcome == "needs_approval":
        if case.get("approval_decision") == "approved":
            decision = ledger.judge(*call, approved=decision.rules)
        elif case.keys().isdisjoint({"approval_decision", "approval_pending", "timeout_expired"}):
            return "needs_approval"
    if not decision.allowed:
        assert case["expected"].get("message_contains", "") in decision.reason, case["id"]
        return "denied"
    assert bool(decision.violations) == (case["expected"].get("audit_action") == "observed"), case["id"]
    return "redacted" if policy.sensitive.redact(case.get("result")) != case.get("result") else "allowed"


def test_the_page_lists_exactly_the_cases_where_we_differ(public_data):
    behavioural = cases(public_data / "edictum" / "behavioral")
    results = {case["id"]: (case["expected"]["verdict"], run(case)) for case in behavioural}
    differing = {name: ours for name, (theirs, ours) in results.items() if ours != theirs}
    rows = re.findall(r"^\| (`[^|]+`) \| (refused|needs_approval) \| .+ \|$", PAGE.read_text(), re.MULTILINE)
    assert differing == {name: ours for names, ours in rows for name in re.findall(r"`(.+?)`", names)}
    assert f"{len(results) - len(differing)} of its {len(results)} behavioural" in PAGE.read_text()


def test_every_file_that_edictum_rejects_is_refused_for_the_same_cause(public_data):
    rejections = cases(public_data / "edictum" / "rejection")
    assert len(rejections) == 42
    for case in rejections:
        with pytest.raises(ToolgapError, match=case["expected"]["error_contains"]):
            Policy.parse(json.dumps(case["bundle"]))


def ruleset(rule, **top):
    return Policy.parse(json.dumps({**HEAD, "rules": [{"id": "a", **rule}], **top}))


def pre(when, **then):
    return {"type": "pre", "tool": "act", "when": when, "then": {**THEN, **then}}


def post(when, **then):
    return {**pre(when, **{"action": "redact", **then}), "type": "post"}


def outcomes(rule, *calls, role=None):
    ledger = ruleset(rule).ledger(Host(role))
    return [ledger.judge("act", call).outcome for call in calls]


def test_a_contract_bundle_is_a_ruleset_by_other_names():
    when = {"args.x": {"gt": 1}}
    for old, new in (("deny", "block"), ("approve", "ask")):
        contract = {
            **pre(when),
            "id": "a",
            "then": {"effect": old, "message": "No.", "timeout_effect": "deny"},
        }
        bundle = Policy.parse(json.dumps({**HEAD, "kind": "ContractBundle", "contracts": [contract]}))
        assert bundle.digest == ruleset(pre(when, action=new)).digest


def test_an_absent_argument_fails_a_negative_test_but_an_absent_role_does_not_slip_by():
    for check in ({"not_in": ["/a"]}, {"not_equals": "/a"}, {"matches": "^(?!/a).*"}):
        calls = {}, {"x": "/a"}, {"x": "/b"}, {"X": "/b"}, {"x": "/a/../b"}
        assert outcomes(pre({"args.x": check}), *calls) == ["allowed"] * 2 + ["forbidden"] * 3
        assert outcomes(pre({"principal.role": check}), {}) == ["forbidden"]


def test_a_message_keeps_its_placeholders_and_a_pattern_its_meaning():
    policy = ruleset(pre({"args.x": {"matches": r"b\Z"}}, message="{principal.role}: {tool.name}({args.x})"))
    assert policy.ledger(Host("dev")).judge("act", {"x": "ab"}).reason == "dev: act(ab)"


def test_a_post_rule_redacts_what_its_patterns_match():
    when = {
        "any": [{"output.text": {"matches_any": [r"(?i)tok-\d+"]}}, {"output.text": {"matches": "KEY[0-9]+"}}]
    }
    redacted = ruleset({**post(when), "id": "api-keys"}).sensitive.redact({"a": "TOK-123456 and KEY987654."})
    assert redacted == {"a": "[REDACTED:api_keys] and [REDACTED:api_keys]."}


@pytest.mark.parametrize(
    ("rule", "top", "message"),
    [
        (pre({"environment": {"equals": "production"}}), {}, "one file for each environment"),
        (pre({"principal.ticket_ref": {"exists": False}}), {}, "only principal.role"),
        (pre({"principal.rol": {"exists": False}}), {}, "principal.role"),
        (pre({"arg.x": {"exists": False}}), {}, "Did you mean 'args.x'"),
        (pre({"args.x": {"contains_al": ["a"]}}), {}, "Did you mean 'contains_any'"),
        (pre({"args.x": {"matches": r"(a)\1"}}), {}, "RE2 rejects"),
        (pre({"args.x": {"gt": 1}}, action="ask", timeout_action="allow"), {}, "got no answer"),
        (pre({"args.x": {"gt": 1}}), {"observability": {"file": "log"}}, "`observability`"),
        (pre({"args.x": {"gt": 1}}), {"kind": "Workflow"}, "Unknown value 'Workflow'"),
        (post({"output.text": {"matches": "a"}}, action="warn"), {}, "does not warn"),
        (post({"output.text": {"matches": "a"}}), {"defaults": {"mode": "observe"}}, "does not warn"),
        (post({"output.text": {"contains": "a"}}), {}, "no other condition"),
    ],
)
def test_a_feature_that_we_lack_is_refused(rule, top, message):
    with pytest.raises(ToolgapError, match=r"^<policy>:1: ") as error:
        ruleset(rule, **top)
    assert message in str(error.value)


def test_a_disabled_rule_may_use_what_we_lack():
    assert ruleset({**pre({"environment": {"equals": "production"}}), "enabled": False}).rules == ()


SANDBOX = {
    "type": "sandbox",
    "tool": "act",
    "within": ["/desk"],
    "not_within": ["/desk/.git"],
    "allows": {"commands": ["cat", "curl"], "domains": ["*.example.com"]},
    "not_allows": {"domains": ["admin.example.com"]},
    "message": "Outside.",
}


def test_a_sandbox_allows_what_stays_inside():
    calls = [
        {},
        {"path": "/desk/a", "content": "see ../b and/or c", "count": 3, "directory": ""},
        {"command": "cat '/desk/my notes' a..b local.txt >/desk/out"},
        {"command": ["cat", "/desk/a"]},
        {"command": "curl -H 'Accept: text/html' https://api.example.com/v1?a=/b"},
        {"url": "https://user@API.example.com.:8443/a"},
        {"note": "Read (https://docs.example.com), then stop."},
    ]
    assert outcomes(SANDBOX, *calls) == ["allowed"] * len(calls)


@pytest.mark.parametrize(
    "call",
    [
        {"Path": "/desk/../etc"},
        {"path": "a.txt"},
        {"path": "/desk/.GIT/config"},
        {"paths": ["/desk/a", "/etc/b"]},
        {"edits": [{"into": "/etc/b"}]},
        {"arguments": '{"path": "/etc/b"}'},
        {"path": 7},
        *(
            {"command": text}
            for text in ("rm a", "./cat a", "cat a; rm b", "cat $(rm b)", "cat ../a", "cat ~/a")
        ),
        *(
            {"command": text}
            for text in ("cat a>/etc/b", "cat --in=/etc/b", "cat '/etc/b", "curl file:///etc/b")
        ),
        {"command": ["rm", "a"]},
        '{"command": "cat a", "command": "rm a"}',
        {"command": "curl https://api.example.com https://example.net"},
        *(
            {"url": url}
            for url in (
                "example.net/a",
                "https://api.example.com@example.net",
                "https://[",
                "https:example.net",
            )
        ),
        *(
            {"url": url}
            for url in ("https://example.net\\@api.example.com", "https://api.example.com.example.net")
        ),
        *(
            {"url": url}
            for url in (
                "https://ADMIN.example.com./",
                "https://ad\nmin.example.com",
                "https://%61dmin.example.com",
            )
        ),
    ],
    ids=str,
)
def test_a_sandbox_stops_what_reaches_outside(call):
    assert outcomes(SANDBOX, call) in (["forbidden"], ["undecided"])
