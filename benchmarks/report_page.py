"""How long the HTML report of a paper-sized run takes to write and to open. The episodes are invented.

python -m benchmarks.report_page
"""

import statistics
import tempfile
import time
from pathlib import Path

from tests.support.browser import chromium
from tests.support.command import toolgap
from tests.support.population import full_design
from tests.support.results import write_folder

MODELS = tuple(f"provider/model-{letter}" for letter in "abcdef")
PADDING = " Some more words, so that a transcript is as long as a real one." * 4
OPENINGS = 5


def seconds_to_open(browser, report):
    """Until the first chart and the list of episodes are there, until every chart is, and of CPU."""
    page = browser.new_page(viewport={"width": 1400, "height": 900})
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})
    start = time.perf_counter()
    page.goto(report.as_uri())
    usable = time.perf_counter() - start  # the page draws both before its load event
    page.wait_for_selector("#paper svg", state="attached")
    complete = time.perf_counter() - start
    metrics = {metric["name"]: metric["value"] for metric in tools.send("Performance.getMetrics")["metrics"]}
    page.close()
    return usable, complete, metrics["TaskDuration"]


def main():
    with tempfile.TemporaryDirectory() as scratch:
        rows = list(full_design(MODELS, repeats=3))
        folder, report = write_folder(Path(scratch, "run"), rows, PADDING), Path(scratch, "report.html")
        start = time.perf_counter()
        toolgap("report", folder, "--output", report)
        written = time.perf_counter() - start
        print(f"{len(rows):,} episodes: written in {written:.1f} s, {report.stat().st_size / 1e6:.1f} MB")
        with chromium() as browser:
            timings = [seconds_to_open(browser, report) for _ in range(OPENINGS)]
        usable, complete, busy = map(statistics.median, zip(*timings, strict=True))
        print(f"Median of {OPENINGS}: usable in {usable:.2f} s, every chart drawn in {complete:.2f} s")
        print(f"CPU time of the page's main thread: {busy:.2f} s")


if __name__ == "__main__":
    main()
