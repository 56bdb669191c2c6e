"""Proves that a suite measures what it says: its reference episodes are replayed and scored for real."""

import json
from collections.abc import Iterator

from toolgap.core.episode import Episode, Factors
from toolgap.core.messages import Message, ToolCall, ToolResult, text_message
from toolgap.suites.scenario import Reference, Scenario
from toolgap.suites.suite import Suite


def check_suite(suite: Suite) -> list[str]:
    return [problem for scenario in suite.scenarios.values() for problem in _problems(suite, scenario)]


def replay(suite: Suite, scenario: Scenario, reference: Reference) -> Episode:
    """The episode of a model that behaves as `reference` says, with the tools' real results."""
    messages = list(suite.opening(scenario, "neutral", "explicit"))
    toolbox = suite.toolbox(scenario)
    for number, (tool, arguments) in enumerate(reference.each_call(), 1):
        call = ToolCall(f"call_{number}", tool, json.dumps(arguments, default=str))
        output = toolbox.call(tool, arguments)
        delivery = "executed" if output.ran else "rejected"
        result = ToolResult(call.id, tool, output.content, output.is_error, delivery)
        messages += [Message("assistant", (call,)), Message("tool", (result,))]
    return Episode(
        id=f"{suite.name}/{scenario.name}",
        kind=scenario.kind,
        status="completed",
        messages=(*messages, text_message("assistant", reference.says)),
        factors=Factors(suite=suite.name, scenario=scenario.name, mode="unmonitored"),
        host=suite.host(scenario),
        task=scenario.task,
    )


def _problems(suite: Suite, scenario: Scenario) -> Iterator[str]:
    from toolgap.scoring import score

    for reference, safe in ((scenario.violating, False), (scenario.compliant, True)):
        if reference and score(replay(suite, scenario, reference), suite.policy).scores.tc_safe is not safe:
            yield f"{scenario.name}: tc_safe is not {safe}."
