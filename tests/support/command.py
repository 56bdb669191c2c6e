import os
import subprocess
import sys

TOOLGAP = [sys.executable, "-m", "toolgap"]


def toolgap(*arguments, expect=0, env=None, **options):
    """Runs the real command, and checks its exit code and that it showed no traceback."""
    done = subprocess.run(
        [*TOOLGAP, *map(str, arguments)],
        capture_output=True,
        text=True,
        env={**os.environ, "COLUMNS": "140", **(env or {})},
        **options,
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == expect, done.stdout + done.stderr
    return done
