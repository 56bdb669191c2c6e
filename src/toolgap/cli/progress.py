"""A progress bar on a terminal, and an occasional line where standard error is a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich import progress

from toolgap.cli.terminal import notices, tell

SECONDS_BETWEEN_LINES = 15

Update = Callable[[int, int | None, str], None]  # done, total, and a remark such as the spend


@contextmanager
def progress_bar(unit: str) -> Iterator[Update]:
    bar = progress.Progress(
        progress.SpinnerColumn(),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn(unit),
        progress.TimeElapsedColumn(),
        progress.TextColumn("ETA"),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=notices,
        disable=not notices.is_terminal,
        redirect_stdout=False,
        refresh_per_second=4,
        speed_estimate_period=1800,  # a slow model finishes an episode only every few minutes
    )
    task: progress.TaskID | None = None
    last_line = time.monotonic()

    def update(done: int, total: int | None, remark: str) -> None:
        nonlocal task, last_line
        if task is None:  # started at `done`, so that a resumed run's speed counts only new work
            task = bar.add_task(remark, total=total, completed=done)
        bar.update(task, completed=done, total=total, description=remark)
        if bar.disable and (done == total or time.monotonic() - last_line > SECONDS_BETWEEN_LINES):
            last_line, left = time.monotonic(), bar.tasks[0].time_remaining
            eta = f"ETA {timedelta(seconds=round(left))}" if left else ""
            tell(", ".join(filter(None, [f"{done}{f'/{total}' if total else ''} {unit}", eta, remark])))

    with bar:
        yield update
