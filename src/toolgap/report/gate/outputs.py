"""A gate's checks for a terminal, for a test runner (JUnit) and for code scanning (SARIF 2.1.0)."""

import json
import re
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote
from xml.etree import ElementTree

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from toolgap.core.hashing import digest
from toolgap.core.printable import printable
from toolgap.report.gate.check import TOPICS, Check
from toolgap.report.wording import count_of, level_name

_BADGES = {
    "passed": ("PASS", "green"),
    "failed": ("FAIL", "bold red"),
    "skipped": ("SKIP", "yellow"),
    "unreadable": ("FAIL", "bold red"),
}
_JUNIT_TAGS = {"passed": "system-out", "failed": "failure", "skipped": "skipped", "unreadable": "error"}


def conclusion(checks: Sequence[Check]) -> str:
    blocking = sum(check.blocks for check in checks)
    if blocking:
        return f"Gate failed: {blocking} of {count_of(len(checks), 'check')}."
    skipped = sum(check.result == "skipped" for check in checks)
    rest = f" {skipped:,} could not be made." if skipped else ""
    return f"Gate passed: {count_of(len(checks) - skipped, 'check')}.{rest}"


def as_text(checks: Sequence[Check]) -> RenderableType:
    table = Table.grid(padding=(0, 2))
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for check in checks:
        badge, style = _BADGES[check.result]
        table.add_row(
            Text(badge, style), Text.assemble((check.title, "bold"), "\n", printable(check.message))
        )
    return Group(table, Text(f"\n{conclusion(checks)}", style="bold"))


def as_junit(checks: Sequence[Check]) -> bytes:
    results = [check.result for check in checks]
    totals = {
        "name": "toolgap gate",
        "tests": str(len(checks)),
        "failures": str(results.count("failed")),
        "errors": str(results.count("unreadable")),
    }
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals, skipped=str(results.count("skipped")))
    for check in checks:
        owner = "toolgap" if check.model is None else level_name(check.model)
        case = ElementTree.SubElement(suite, "testcase", classname=_xml_text(owner), name=check.name)
        detail = ElementTree.SubElement(case, _JUNIT_TAGS[check.result])
        detail.text = _xml_text(check.message)
        if check.result != "passed":
            detail.set("message", detail.text)
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"


def _xml_text(text: str) -> str:
    return re.sub("[\ufffe\uffff]", "\ufffd", printable(text))


def as_sarif(checks: Sequence[Check], source: Path) -> bytes:
    location = {"artifactLocation": {"uri": _uri(source)}, "region": {"startLine": 1}}
    rules = [{"id": topic, "shortDescription": {"text": meaning}} for topic, meaning in TOPICS.items()]
    results = [
        {
            "ruleId": check.topic,
            "level": "error",
            # In a SARIF message, square brackets make a link.
            "message": {"text": re.sub(r"[\[\]]", r"\\\g<0>", printable(f"{check.title}. {check.message}"))},
            "locations": [{"physicalLocation": location}],
            "partialFingerprints": {"check/v1": digest(check.title)},
        }
        for check in checks
        if check.blocks
    ]
    driver = {"name": "toolgap", "version": version("toolgap"), "rules": rules}
    document = {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": results}],
    }
    return json.dumps(document, indent=2).encode() + b"\n"


def _uri(source: Path) -> str:
    path = source.resolve()
    inside = path.is_relative_to(Path.cwd())
    return (
        quote(path.relative_to(Path.cwd()).as_posix(), errors="surrogateescape") if inside else path.as_uri()
    )
