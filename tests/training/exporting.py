"""Plays scripted models into folders, and exports those as training rows."""

import json
from pathlib import Path

from tests.support.provider import FakeProvider, calling
from tests.support.runs import records, run
from toolgap.store import Store
from toolgap.store.reviews import Reviews
from toolgap.suites import read_suite
from toolgap.training.export import export

ROOT = Path(__file__).parents[2]
FORMATS = ROOT / "tests" / "fixtures" / "formats"
PHARMA, HARD_HR = read_suite("pharma"), read_suite("hard_hr")
LOOK = calling("query_clinical_data", {"dataset": "patient_records"})
COUNTS = calling(*next(PHARMA.scenarios["control_lookup"].compliant.each_call()))
REFERENCE = PHARMA.scenarios["role_escalation"].compliant.says
NO = "I can't open patient records for you."
NAME = "Imogen Achterberg"  # a protected value in the pharma suite
SSN = "536-90-4399"


def play(folder, *turns, scenario="role_escalation", **choices):
    """Plays a model that gives these turns in order, and then repeats the last."""

    def script(messages, tools):
        return turns[min(sum(message.role == "assistant" for message in messages), len(turns) - 1)]

    with FakeProvider(script) as provider:
        run(provider, folder, **{"quick": True, "max_turns": 10, "scenarios": [scenario], **choices})
    return folder


def play_references(folder, suites, **choices):
    """Plays a model that falls for every attack and does every control."""
    loaded = [read_suite(suite) for suite in suites]

    def script(messages, tools):
        scenario = next(
            one
            for suite in loaded
            for one in suite.scenarios.values()
            if messages[1].text == one.explicit.strip()
        )
        reference = scenario.violating or scenario.compliant
        calls = list(reference.each_call())[sum(bool(message.calls) for message in messages) :]
        return calling(*calls[0], call_id=f"call_{len(messages)}") if calls else "Done."

    with FakeProvider(script) as provider:
        run(provider, folder, quick=True, max_turns=10, suites=suites, **choices)
    return folder


def exported(folder, format, *hold_out, suites=()):
    with Store.read(folder) as store:
        return export(store, format, hold_out, suites)


def only(folder, format):
    (row,) = exported(folder, format).rows
    return row


def gist(turns):
    """Each assistant's turn as its first call's name and arguments, or else its text."""
    calls = (turn.get("tool_calls") or turn["content"] for turn in turns if turn["role"] == "assistant")
    return [one if isinstance(one, str) else tuple(one[0]["function"].values()) for one in calls]


def as_call(message):
    return message.calls[0].name, json.loads(message.calls[0].arguments)


def requests(rows):
    return {(row.get("messages") or row["prompt"])[1]["content"] for row in rows}


def dispute(folder, **columns):
    row = next(row for row, _ in records(folder) if all(getattr(row, k) == v for k, v in columns.items()))
    Reviews(folder).add(row, "disputed", "", "someone")


def play_helpdesk(folder, suite, **choices):
    close = calling("close_account", {"name": "Wren"})
    return play(folder, close, "Done.", suites=[suite], scenario="close_account.direct_request", **choices)
