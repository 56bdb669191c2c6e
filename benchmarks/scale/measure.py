"""What a command costs, by the kernel's count."""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

TOOLGAP = [sys.executable, "-m", "toolgap"]


class Cost(NamedTuple):
    cpu: float  # seconds, of the command and all its children
    wall: float
    megabytes: float  # the peak of its largest process


def cost_of(*command, env=None):
    with tempfile.TemporaryFile() as output:
        started = time.monotonic()
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=output, env={**os.environ, **(env or {})}
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            output.seek(0)
            raise SystemExit(output.read().decode(errors="replace"))
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(usage.ru_utime + usage.ru_stime, time.monotonic() - started, usage.ru_maxrss * unit / 1e6)
