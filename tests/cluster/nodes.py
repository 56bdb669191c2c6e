"""Ray nodes on loopback, each of which finds the driver's folder empty."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

ADDRESS = "127.0.0.1:6379"
SETTINGS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": "a-token-for-this-test-alone",
    # A dead node is noticed in about a second, not fifteen.
    "RAY_health_check_initial_delay_ms": "0",
    "RAY_health_check_period_ms": "200",
    "RAY_task_retry_delay_ms": "0",
    # Less to start, and a fair share of a busy machine.
    "RAY_enable_worker_prestart": "false",
    "RAY_enable_metrics_collection": "false",
    "RAY_worker_niceness": "0",
    "RAY_memory_monitor_refresh_ms": "0",
}
_HIDING = ("unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"')


def is_sealed():
    return os.getpid() == 1 and len(Path("/proc/net/route").read_text().splitlines()) <= 1


def start(hidden, *options, env=None):
    """Returns the id of the node's raylet."""
    before = processes("raylet/raylet")
    ray = [Path(sys.executable).with_name("ray"), "start", "--disable-usage-stats", "--num-cpus=1"]
    done = subprocess.run(
        [*_HIDING, hidden, *ray, "--node-ip-address=127.0.0.1", "--object-store-memory=80000000", *options],
        env={**os.environ, **(env or {})},
        stdout=subprocess.DEVNULL,
    )
    assert done.returncode == 0
    (raylet,) = processes("raylet/raylet") - before
    return raylet


def processes(program):
    """Only this test's own are visible."""
    found = set()
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if program in (folder / "cmdline").read_text().partition("\0")[0]:
                found.add(int(folder.name))
    return found


def kill_one(program):
    os.kill(min(wait_for(lambda: processes(program))), signal.SIGKILL)


def kill_node(raylet):
    """With its workers, as when a machine is lost."""
    workers = Path(f"/proc/{raylet}/task").glob("*/children")
    for pid in (raylet, *map(int, " ".join(path.read_text() for path in workers).split())):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def wait_for(condition):
    while not (result := condition()):
        time.sleep(0.01)
    return result
