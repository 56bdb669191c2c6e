import json
import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def launch():
    """launch(*arguments, **fault) gives the command's exit code and all that it printed."""
    command = [sys.executable, str(Path(__file__).with_name("launcher.py"))]
    environment = {**os.environ, "COLUMNS": "200", "PYTHONDONTWRITEBYTECODE": "1"}
    with subprocess.Popen(command, stdin=-1, stdout=-1, text=True, env=environment) as launcher:

        def launch(*arguments, **fault):
            print(
                json.dumps({"arguments": list(map(str, arguments)), **fault}), file=launcher.stdin, flush=True
            )
            code, shown = json.loads(launcher.stdout.readline())
            assert "Traceback" not in shown, shown
            return code, shown

        yield launch
