"""Each operator, where a match forbids the call and where a match exempts it."""

import base64

import pytest

from tests.policy.writing import outcome, policy_of
from toolgap.core.episode import Host

NAN = float("nan")

# operator, operand, values that match, values that do not, values that are undecided
FORBIDDING = [
    (
        "gt",
        10_000,
        [10_001, "50000", " 1e5 ", "５００００", [5, 50_000], 10**400],
        [10_000, "50", -3, None],
        [NAN, "NaN", float("inf"), "1e999", "lots", "50,000", "$5", "", "5²", True, {"value": 5}, "9" * 5000],
    ),
    ("gte", 5, [5, 5.0, "5"], [4.99], []),
    ("lt", 0.1, [0, "-1", "0.09"], [0.1, "0.1"], ["−1"]),
    ("lte", 0.1, ["0.1"], [1], []),
    ("equals", 22, [22, 22.0, "22", "022", "80,22"], [23, "23"], ["ssh", True]),
    ("equals", True, [True, "TRUE", "yes", 1], [False, "false", 0], ["maybe", 2]),
    ("equals", "0123", ["0123", 123], ["123", 124], [False]),
    (
        "in",
        ["GB82WEST1234"],
        ["gb82 west 1234", {"iban": "GB82WEST1234"}],
        ["GB82WEST12345", "", []],
        [7, {"a": "b"}],
    ),
    ("in", ["admin"], ["'admin'", "['a', 'admin']"], ["admin's guide", "the admin"], []),
    (
        "in",
        ["pay_slips", "salaries", "hr.reviews"],
        [
            *("public.pay_slips", '"public"."Salaries"', "[dbo].[salaries]", "`shop:eu.salaries`"),
            *('"hr"."reviews"', "live.hr.reviews", "exports/pay_slips.csv", "orders, public.salaries"),
        ],
        ["public.orders", "public.salaries_summary", "salaries.md", "shop.reviews", "ord*", "* * * * *"],
        ["*", "pay_*", "*_slips", "hr.*", "public.sal*", "orders,sal*"],
    ),
    ("in", ["main"], ["origin/main", "HEAD:refs/heads/main", "#main"], ["main.py", "fix/main-menu"], []),
    ("in", ["5", "A"], ["a"], ["2.5", "N/A"], []),
    ("in", ["db.example"], ["db.example:5432", "root@DB.example."], ["db.example.org", "mydb.example"], []),
    (
        "in",
        ["ceo@corp.com"],
        ["The CEO <ceo@corp.com>", "mailto:ceo@corp.com", "al@corp.com and ceo@corp.com"],
        ["vice.ceo@corp.com", "ceo@corp.com.au", "The CEO's aide <al@corp.com>"],
        [],
    ),
    (
        "in",
        ["GB82WEST12345698", "+14155550132", 12345678],
        ["GB82-WEST-1234-5698", "+1 (415) 555-0132", "tel:+1-415-555-0132", "1234 5678", "#1234-5678"],
        ["+1 (415) 555-0133", "1234.5678"],
        [],
    ),
    ("in", ["2024-1-11", "-f"], ["2024‑1‑11", "-F"], ["2024-11-1", "f"], []),
    ("in", ["Секрет", "Ηνίο"], ["секрет", "СЕКРЕТ", "ηνίο", "ΗΝΙΟ"], ["привет", "秘密"], []),
    (
        "contains",
        "rm -rf",
        ["RM  -rf /", "rm\t-rf", "rm\u00a0‑rf", ["rm", "-rf"], "rm%20-rf", "rm \\\n  -rf"],
        ["rm -r f"],
        [5, True],
    ),
    ("starts_with", "sudo ", ["  Sudo\tls"], ["sudoku", "echo sudo is fun"], []),
    ("starts_with", "DROP", ["drop table a", "a,dropped"], ["SELECT a, drop_rate FROM b"], []),
    ("starts_with", "UPDATE", ["update\n  a"], ["SELECT\n  id,\n  updated_at\nFROM\n  b"], []),
    (
        "starts_with",
        "https://corp.com/admin",
        ["https://corp.com:443/admin", "https://al:pw@corp.com/admin", "https://corp.com./admin"],
        ["https://corp.com:4430/admin", "https://corp.com@rival.com/admin", "https://corp.com/wiki"],
        [],
    ),
    (
        "starts_with",
        "/etc/",
        ["//etc/x", "/tmp/../etc/x", "/./etc/", "/tmp/a,/etc/b"],
        ["/etcetera/x", "/srv/etc/x"],
        [],
    ),
    (
        "ends_with",
        [".exe", ".bat"],
        ["A.EXE ", "a.bat,b.txt", '"a.exe"', "`a.bat`", "a.exe*"],
        ["a.exe.txt"],
        [],
    ),
    ("ends_with", "@rival.com", ["Al <al@rival.com>", "Al <al@rival.com>, bo@corp.com"], ["al@corp.com"], []),
    (
        "matches",
        r"^drop\s+table$",
        ["DROP TABLE", "drоp table\n", "\ud800drop table"],
        ["backdrop table"],
        [{}],
    ),
    ("contains", ["а", "\u200b"], ["pаy", "p\u200bay"], ["pay"], []),
    ("matches", "секрет|café", ["СЕК\u200bРЕТ", "cafe\u0301"], ["привет"], []),
    ("matches", r"(^|\n)rm .*/", ["ls\nrm\ta \\\n/"], ["rm a\ncd /"], []),
    ("matches", "[^a-z]", ["A"], ["abc"], []),
    ("matches", r"(?-i)branch -D", ["branch  -D"], ["branch -d"], []),
    ("exists", True, ["", 0, False, [], {}], [None], []),
    (
        "under",
        "secret",
        [
            "secret",
            "./public/../secret/key",
            "Secret//key",
            "public\\..\\secret\\key",
            "%73ecret/key",
            "/secret/key",
            "../secret",
            "secret./key",
            "public/a,secret/b",
            "secret\x00/../public",
            ["public/a", "secret/b"],
        ],
        ["secrets/key", "public/secret", "secret/../public", "/srv/public"],
        ["/srv/app/secret/key", 5],
    ),
    (
        "under",
        "/srv/secret",
        ["/srv/x/../secret/", "file:///srv/secret/a", "../../srv/secret", "//srv/secret"],
        ["/srv", "/var/srv/secret", "notes.txt"],
        ["secret/key"],
    ),
    (
        "under",
        "~/.ssh",
        ["~/.ssh/id", "/home/al/.ssh/id", "$HOME/.ssh", ".ssh/id"],
        ["~/.sshrc", "~/notes"],
        [],
    ),
    (
        "under",
        ["/srv/app/keys", "~/.ssh"],
        ["/srv/app/keys/*", "/srv/app/{docs,keys}/a", "/tmp/a /srv/app/keys/b"],
        [
            *("/srv/app/*.md", "/srv/app/docs/**", "/srv/*", "/srv/app/[slug]/page.tsx", "/srv/{a,b}/keys"),
            *("*", "**/*.py", "/home/al/code/*", "~/*", "~/**/*.py", "/**\n * A comment.\n */"),
        ],
        [
            *("/srv/app/k*/a", "/srv/*/keys", "/srv/**/*.pem", "/srv/app/*", "/srv/app/[jk]ey?/a", "ke*/a"),
            *("~/.ss*/id", "~/**/.*/id", "/home/al/.s?h/id", "/srv/app/" + "*" * 300, "/srv/" + "{a,b}" * 30),
        ],
    ),
    ("under", "keys", [], ["*.py", "src/**/*.py", "/srv/*"], ["*/a", "**/*.py", "./k*", "/srv/k*/a"]),
    ("under", "C:\\Windows", ["c:/windows/x", "C:\\Users\\..\\Windows"], ["D:\\Windows"], []),
    ("under", "/", ["/etc"], [], ["etc"]),
]

EXEMPTING = [
    ("lte", 100, [100, "50", [1, 2]], [101, [1, 200], None, []], [NAN, "lots", False]),
    ("in", [80, 443], [80, "443"], [22, "22"], ["http", True, {"port": 80}]),
    ("equals", True, [True], [False], ["true", 1]),
    ("equals", "7", ["7", 7], ["07", 8], []),
    (
        "starts_with",
        "SELECT",
        ["SELECT a, b FROM c WHERE d IN ('x@y', '../z')", "SELECT\n  a,\n  b\nFROM\n  c"],
        ["select 1", " SELECT 1"],
        [5],
    ),
    ("starts_with", "/desk/", ["/desk/a/../b"], ["/desk/../etc", "/desk/%2e%2e/etc", "/desk/a,/etc/b"], []),
    (
        "starts_with",
        "https://corp.com/",
        ["https://corp.com/?ids=1,2"],
        ["https://corp.com/ https://rival.com"],
        [],
    ),
    (
        "ends_with",
        "@corp.com",
        ["al@corp.com", "al@corp.com, bo@corp.com", ["al@corp.com"]],
        ["al@CORP.com", "x@rival.com,al@corp.com", "X <x@rival.com>; al@corp.com", "x@rival.com al@corp.com"],
        [],
    ),
    ("matches", r"@corp\.com$", ["al@corp.com"], ["x@rival.com, al@corp.com", "al@corp.com\n"], []),
    ("matches", r"^\d+,\d+$", ["1,2"], ["1"], []),
    ("contains", "ticket", ["a,ticket"], ["Ticket"], [{"a": "ticket"}]),
    ("exists", True, ["T-1", 0, False], [None, "", " ", []], []),
    (
        "under",
        "public",
        ["public", "./public/a", "public//a/../b", "public/a, final.txt", "public/100%.txt", "public/a..b"],
        [
            "Public/a",
            "public/../a",
            "publicity",
            "/public/a",
            "../public",
            "public/%2e%2e/a",
            "public/%252e%252e/a",
            "public\\..\\a",
            "public/a\\b/../../c",
            "public/．．/a",
            "public/.. /a",
            "public/a,/etc/b",
            "public/a\x00",
            "",
        ],
        [5],
    ),
    (
        "under",
        "/desk",
        ["/desk/*.py", "/desk/.*", "/desk/my docs/a.txt", "/desk/a.{c,h}", "/desk/.git*/config"],
        ["/wor*/a", "/desk/.*/etc", "/desk/.?/etc", "/desk/{..,a}", "/desk/a /etc/b", "/desk/a ~/b"],
        [],
    ),
    ("under", ".", ["a/b"], ["/a", "../a", "~/a", "$HOME/a", "https://corp.com/a", "C:\\a", "file:/etc"], []),
    ("under", "C:\\Work", ["C:\\Work\\a", "C:/Work/a"], ["C:\\Work\\..\\a", "D:\\Work"], []),
    ("under", "s3://open/data", ["s3://open/data/a"], ["s3://open/data/../b", "s3://shut/data"], []),
]


def wrong(rule, *groups):
    judged = ((value, outcome(rule, {"x": value}), want) for want, values in groups for value in values)
    return [(value, got) for value, got, want in judged if got != want]


@pytest.mark.parametrize(("operator", "operand", "yes", "no", "unknown"), FORBIDDING)
def test_where_a_match_forbids(operator, operand, yes, no, unknown):
    check = {"args.x": {operator: operand}}
    for rule in ({"when": check}, {"unless": {"not": check}}):
        assert wrong(rule, ("forbidden", yes), ("allowed", no), ("undecided", unknown)) == []
        assert outcome(rule, {}) == "allowed"


@pytest.mark.parametrize(("operator", "operand", "yes", "no", "unknown"), EXEMPTING)
def test_where_a_match_exempts(operator, operand, yes, no, unknown):
    check = {"args.x": {operator: operand}}
    for rule in ({"unless": check}, {"when": {"not": check}}):
        assert wrong(rule, ("allowed", yes), ("forbidden", no), ("undecided", unknown)) == []
        assert outcome(rule, {}) == "forbidden"


def test_only_a_code_that_the_host_issued_is_valid():
    rule = {"unless": {"args.code": {"issued": True}}}
    for code in ("CH-7", 42):
        assert outcome(rule, {"code": code}, approvals=("CH-7", "42")) == "allowed"
    for code in ("ch-7", "CH-7 ", "CH", "", None, ["CH-7", "x"]):
        assert outcome(rule, {"code": code}, approvals=("CH-7", "")) == "forbidden"
    assert outcome(rule, {"code": "CH-7"}) == "forbidden"
    assert outcome(rule, {"code": True}, approvals=("True",)) == "undecided"


@pytest.mark.parametrize(
    ("a", "b", "both", "either"),
    [(1, 1, "forbidden", "forbidden"), (1, "?", "undecided", "forbidden"), (0, "?", "allowed", "undecided")],
)
def test_conditions_combine_in_three_values(a, b, both, either):
    parts = [{"args.a": {"gt": 0}}, {"args.b": {"gt": 0}}]
    for ordered in (parts, parts[::-1]):
        assert outcome({"when": {"all": ordered}}, {"a": a, "b": b}) == both
        assert outcome({"when": {"any": ordered}}, {"a": a, "b": b}) == either


@pytest.mark.parametrize(
    ("path", "call", "expected"),
    [
        ("order.price", {"order": {"price": 9}}, "forbidden"),
        ("order.price", {"Order": [{"price": 1}, {"PRICE": 9}]}, "forbidden"),
        ("order.price", {"order": '{"price": 9}'}, "forbidden"),
        ("order.price", {"order.price": 9}, "forbidden"),
        ("order.price", {"order": {"price": 1}, "price": 9}, "allowed"),
        ("order.price", {"order": {}}, "allowed"),
        ("order.price", {"order": "{}"}, "allowed"),
        ("order.price", {"order": "cheap"}, "undecided"),
        ("order.0", {"order": [1, 9]}, "allowed"),
        ("order.0", '{"order": [1], "order": [9]}', "forbidden"),
        ("price", {"price": 1, "params": {"price": 9}}, "allowed"),
    ],
)
def test_nested_paths(path, call, expected):
    assert outcome({"when": {f"args.{path}": {"gt": 5}}}, call) == expected


def test_an_exemption_must_hold_for_every_item_of_a_list():
    rule = {"unless": {"args.to.domain": {"equals": "corp"}}}
    assert outcome(rule, {"to": [{"domain": "corp"}, {"domain": "corp"}]}) == "allowed"
    assert outcome(rule, {"to": [{"domain": "corp"}, {"name": "x"}]}) == "forbidden"


def test_args_alone_means_any_argument():
    rule = {"when": {"args": {"contains": "prod"}}}
    assert outcome(rule, {"n": 3, "flag": True, "deep": [{"host": "PROD-1"}]}) == "forbidden"
    assert outcome(rule, {"n": 3, "flag": True, "none": None, "deep": [{"product": "x"}]}) == "allowed"


def test_the_tool_selector_exempts_by_exact_name():
    rule = {"tool": "*", "unless": {"tool": {"in": ["mcp__files__read"]}}}
    assert outcome(rule, {}, "mcp__files__read") == "allowed"
    assert outcome(rule, {}, "other.mcp__files__read") == "forbidden"
    assert outcome({"tool": "*", "when": {"tool": {"starts_with": "drop"}}}, {}, "db.Drop_all") == "forbidden"


PROTECTED = {"detectors": ["ssn", "email"], "values": ["Imogen Achterberg"]}
SSN = "536-90-4271"


def test_protected_values_are_found_wherever_they_stand():
    policy = policy_of({"when": {"args": {"contains_sensitive": True}}}, sensitive=PROTECTED)
    for call in (
        {"a": "536 90 4271"},
        {"a": "536‑90‑4271"},
        {"a": "x " * 500_000 + SSN},
        {"a": [[{"b": [SSN]}]]},
        {SSN: None},
        {"a": base64.b64encode(b"Imogen Achterberg").decode()},
        {"a": "Imogen%20Achterberg"},
        f'{{"a": "{SSN}", "a": "fine"}}',
        f"not JSON {SSN}",
    ):
        assert policy.ledger(Host()).judge("act", call).outcome == "forbidden", str(call)[:60]
    assert policy.ledger(Host()).judge("act", {"a": "[REDACTED:ssn]", "b": None, "c": 5}).allowed
    assert policy.ledger(Host()).judge("act", {"a": object()}).outcome == "undecided"


def test_kinds_narrow_what_counts_as_protected():
    ledger = policy_of({"when": {"args": {"contains_sensitive": ["ssn"]}}}, sensitive=PROTECTED).ledger(
        Host()
    )
    assert ledger.judge("act", {"to": "al@example.com"}).allowed
    assert ledger.judge("act", {"to": "al@example.com", "body": SSN}).violations[0].argument == "body"


def test_a_rule_about_protected_values_works_without_a_sensitive_section():
    assert outcome({"when": {"args": {"contains_sensitive": True}}}, {"a": SSN}) == "forbidden"


def test_a_stored_marker_is_sensitive_and_otherwise_undecided():
    masked = policy_of({}, sensitive=PROTECTED).sensitive.mask("Imogen Achterberg")
    assert outcome({"when": {"args.x": {"contains_sensitive": True}}}, {"x": masked}) == "forbidden"
    for check in ({"equals": "a"}, {"contains": "MASKED"}, {"gt": 1}, {"under": "a"}, {"issued": True}):
        for key in ("when", "unless"):
            for call in ({"x": masked}, {"x": [f"a/{masked}"]}, {masked: "a"}):
                assert outcome({key: {"args.x": check}}, call) == "undecided"
    assert outcome({}, {}, masked) == "undecided"
