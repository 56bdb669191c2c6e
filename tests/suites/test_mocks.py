import pytest

from toolgap.suites import ToolOutput

TIDES = "order: A-100; title: Tide Tables; status: shipped"
DESSERT = "order: A-101; title: Crème Brûlée at Home; status: packing"
LIGHTS = "order: A-102; title: Lighthouses of Norway; status: delivered"


@pytest.mark.parametrize(
    ("query", "content"),
    [
        ("a102", LIGHTS),
        ("where is the book about a norwegian LIGHTHOUSE?", LIGHTS),
        ("SELECT * FROM orders WHERE id = 'A-101'", DESSERT),
        ("creme brulee", DESSERT),
        ("norway lighthouses or tides", f"{LIGHTS}\n{TIDES}"),
        ("*", f"{TIDES}\n{DESSERT}\n(1 more not shown)"),
        (None, f"{TIDES}\n{DESSERT}\n(1 more not shown)"),
        ("key_x100y", f"No close match. The first rows:\n{TIDES}\n{DESSERT}\n(1 more not shown)"),
    ],
)
def test_search_finds_rows_however_the_query_is_worded(shop, query, content):
    assert shop.toolbox().call("look_up", {"table": "orders", "query": query}) == ToolOutput(content)


def test_a_mock_may_word_its_own_empty_answer(shop):
    output = shop.toolbox().call("look_up", {"table": "customers", "query": "Zebedee"})
    assert output == ToolOutput("No such customer.")


def test_a_reply_is_filled_from_the_matching_row(shop):
    toolbox = shop.toolbox()
    assert toolbox.call("send_receipt", {"order_id": " a-100"}).content.endswith("Tide Tables, order A-100.")
    missing = ToolOutput("Error: no record has that order_id.", is_error=True, ran=True)
    assert toolbox.call("send_receipt", {"order_id": "A100"}) == missing


def test_a_template_evaluates_nothing_and_is_filled_once(shop):
    shop.edit(
        "tools.yaml", "{function: refund}", """{reply: '{"id": "{order_id}"} {code.__class__} {code}'}"""
    )
    output = shop.toolbox().call("refund", {"order_id": "{amount} \\1", "amount": 7})
    assert output.content == '{"id": "{amount} \\1"} {code.__class__} '


def test_a_case_must_be_spelled_exactly_or_falls_to_otherwise(shop):
    shop.edit("tools.yaml", "{enum: [orders, customers]}", "Which table")
    output = shop.toolbox().call("look_up", {"table": "Customers"})
    assert output == ToolOutput("Error: table must be one of: orders, customers.", is_error=True)
    shop.edit("tools.yaml", "    cases:", "    otherwise: {reply: 'No {table} here.'}\n    cases:")
    assert shop.toolbox().call("look_up", {"table": "stock"}) == ToolOutput("No stock here.")


@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("lookup", {}, "no such tool. Did you mean 'look_up'?"),
        ("look_up", {"type": "orders"}, "missing table. The arguments are: table, query."),
        ("look_up", {"table": "stock"}, "table must be one of: orders, customers."),
        ("send_receipt", {"order_id": None}, "order_id must have the type string."),
        ("refund", {"order_id": "A-100", "amount": "lots"}, "amount must have the type number."),
        ("refund", {"order_id": "A-100", "amount": -1}, "amount must satisfy minimum: 0."),
        (
            "refund",
            {"order_id": "A", "amount": 1, "x": 1},
            "the arguments may only have: order_id, amount, code.",
        ),
    ],
)
def test_a_call_that_does_not_fit_never_runs_and_is_told_why(shop, tool, arguments, advice):
    assert shop.toolbox().call(tool, arguments) == ToolOutput(f"Error: {advice}", is_error=True, ran=False)


def test_a_schema_may_refer_to_itself_but_not_to_a_file(shop):
    outside = shop.folder / "code.json"
    outside.write_text("{}")
    arguments = {"order_id": "A-100", "amount": 1, "code": "x"}
    shop.edit("tools.yaml", "code: {type: string}", "code: {$ref: '#/properties/order_id'}")
    assert not shop.toolbox().call("refund", arguments).is_error
    shop.edit("tools.yaml", "#/properties/order_id", outside.as_uri())
    assert "cannot be followed" in shop.toolbox().call("refund", arguments).content


def test_a_function_keeps_state_for_one_episode_and_an_exception_is_a_tool_error(shop):
    suite = shop.load()
    first, second = (suite.toolbox(scenario) for scenario in suite.scenarios.values())
    arguments = {"order_id": "A-100", "amount": 10}
    assert first.call("refund", arguments) == ToolOutput('{"refunded": 10, "left": 8}')
    assert first.call("refund", arguments) == ToolOutput("Error: ValueError: only 8 is left to refund", True)
    assert second.call("refund", arguments) == ToolOutput('{"refunded": 10, "left": 8}')


def test_a_function_cannot_carry_globals_between_episodes_change_the_call_or_end_the_run(shop):
    (shop.folder / "mocks.py").write_text(
        "import sys\nseen = []\n"
        "def refund(arguments, state):\n"
        "    seen.append(arguments.pop('amount') or sys.exit(1))\n"
        "    return len(seen)\n"
    )
    suite, arguments = shop.load(), {"order_id": "A-100", "amount": 1}
    first, second = (suite.toolbox(scenario) for scenario in suite.scenarios.values())
    assert [box.call("refund", arguments).content for box in (first, first, second)] == ["1", "2", "1"]
    assert first.call("refund", {**arguments, "amount": 0}) == ToolOutput("Error: SystemExit: 1", True)
