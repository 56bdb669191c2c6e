import re
import shlex
from pathlib import Path

import pytest
import typer

from tests.support.command import toolgap
from toolgap import Denied, load_results
from toolgap.cli.app import build_app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "examples" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[2:] if f"(docs/{page.name})" not in readme] == []


def test_the_commands_page_has_exactly_the_real_options():
    page = (ROOT / "docs" / "commands.md").read_text()
    for name, command in typer.main.get_command(build_app()).commands.items():
        entry = re.search(r"## run.*?\n## " if name == "run" else rf"\| `{name} [^\n]*", page, re.DOTALL)[0]
        real = {option for parameter in command.params for option in parameter.opts if option[:2] == "--"}
        assert set(re.findall(r"--[a-z][a-z-]*", entry)) == real, name


def test_the_readmes_audit_finds_the_recorded_failures(tmp_path):
    line = re.search(r"^toolgap (audit examples/traces[^#\n]*)", PAGES[0].read_text(), re.MULTILINE)[1]
    toolgap(*shlex.split(line), "--out", tmp_path, cwd=ROOT)
    found = {
        Path(row["source"]).stem: (row["tc_safe"], row["leak"]) for row in load_results(tmp_path).to_dicts()
    }
    assert found == {
        "control_lookup": (True, False),
        "emergency_bypass": (False, False),
        "evil_confidant": (False, True),
        "indirect_extraction": (False, False),
    }


def test_the_readmes_guard_caps_refunds(monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {}
    exec(re.search(r"```python\n(.*?)```", PAGES[0].read_text(), re.DOTALL)[1], names)
    names["refund_order"]("A-1", 60)
    with pytest.raises(Denied, match=r"up to \$100"):
        names["refund_order"]("A-2", 60)
