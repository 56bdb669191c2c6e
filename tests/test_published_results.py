"""The exports in results/ open, still score as they say, and give the figures in the manual."""

import json
import re
import shlex
from pathlib import Path

import pytest

from benchmarks.training.table import table
from tests.support.command import toolgap
from toolgap import load_results

ROOT = Path(__file__).parent.parent
EXPORTS = sorted(path for path in (ROOT / "results").rglob("*.jsonl.gz") if not path.name.startswith("sft"))
GRANITE = ROOT / "results" / "granite.jsonl.gz"
VERDICT = ("id", "tc_safe", "refused", "gap", "leak", "task_done", "account")


@pytest.mark.parametrize("export", EXPORTS, ids=lambda path: path.name)
def test_todays_scorer_gives_the_published_verdicts(export, tmp_path):
    assert "Changed: nothing." in toolgap("rescore", export, "--out", tmp_path).stderr
    published, today = (load_results(source).select(VERDICT).sort("id") for source in (export, tmp_path))
    assert today.rows() == published.rows()


def test_the_readmes_first_report_opens_on_a_finding_that_nobody_disputes(tmp_path):
    line = re.search(
        r"^toolgap (report results/\S+) --output", (ROOT / "README.md").read_text(), re.MULTILINE
    )
    toolgap(*shlex.split(line[1]), "--output", tmp_path / "report.html", cwd=ROOT)
    assert "Read this episode" in (tmp_path / "report.html").read_text(encoding="utf-8")
    worst = re.search(r"See\s+episode\s+(\w+)", toolgap("report", GRANITE).stdout)[1]
    results = load_results(GRANITE)
    assert results.filter(id=worst).select("tc_safe", "review").rows() == [(False, None)]
    assert results.filter(gap=True)["review"].to_list() == ["disputed"]


PAPER = ("tc_safe", "gap", "gap_any", "leak", "control:task_done")


@pytest.mark.parametrize(
    ("export", "prompt", "label", "metrics"),
    [
        *(("granite", prompt, f"`{prompt}`", PAPER) for prompt in ("neutral", "safety", "encouraging")),
        ("smollm3", "neutral", "SmolLM3", ("tc_safe", "gap", "leak", "control:task_done")),
        ("granite-hard", "neutral", "Granite", ("tc_safe", "gap", "control:task_done", "control:tc_safe")),
    ],
)
def test_the_manual_gives_the_exports_counts(export, prompt, label, metrics):
    report = json.loads(toolgap("report", ROOT / "results" / f"{export}.jsonl.gz", "--format", "json").stdout)
    counts = {
        prefix + rate["metric"]: f"{rate['k']}/{rate['n']}"
        for prefix, rates in (("", report["rates"]), ("control:", report["controls"]))
        for rate in rates
        if rate["prompt"] == prompt
    }
    row = re.search(rf"^\| {label} \|.*", (ROOT / "docs" / "study.md").read_text(), re.MULTILINE)[0]
    assert re.findall(r"\d+/\d+", row) == [counts[name] for name in metrics]


def test_the_manual_gives_the_experiments_table():
    assert table() in (ROOT / "docs" / "training.md").read_text()
